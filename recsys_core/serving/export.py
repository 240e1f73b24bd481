"""Taking a model away: its file, and everyone's recommendations or a table's scores as a table."""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from recsys_core.data.reading.sources import Source
from recsys_core.errors import InputError
from recsys_core.files import atomically
from recsys_core.serving.lists import ListRules, user_lists
from recsys_core.serving.model_file import read_model
from recsys_core.serving.recommender import Recommender
from recsys_core.serving.table_scores import score_table, with_scores
from recsys_core.spreadsheets import to_csv

ROWS_PER_BLOCK = 200_000


def load_model(path: str | os.PathLike[str]) -> Recommender:
    """Open a file written by `Recommender.save` or `recsys export`. It needs no store."""
    return Recommender(read_model(Path(path).expanduser()))


def write_top_n(rules: ListRules, path: Path) -> None:
    """What `recommend` gives for every user, as .csv or .parquet."""
    users, size = rules.trained.catalogue.user_ids, max(1, ROWS_PER_BLOCK // rules.k)
    blocks = (user_lists(rules, users[n : n + size]) for n in range(0, len(users), size))
    _write(blocks, path.expanduser())


def write_scores(recommender: Recommender, table: Source, path: Path) -> list[str]:
    """A click table with its scores, as .csv or .parquet. Returns any warnings."""
    rows, scores = score_table(recommender._trained, table)
    _write(iter([with_scores(rows, scores)]), path.expanduser())
    return rows.warnings


def _write(blocks: Iterator[pd.DataFrame], path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise InputError(f"The file's name must end in .csv or .parquet; got {path.name!r}.")
    with atomically(path) as scratch, scratch.open("wb") as file:
        if suffix == ".csv":
            file.writelines(to_csv(block, header=n == 0) for n, block in enumerate(blocks))
        else:
            tables = (pa.Table.from_pandas(block, preserve_index=False) for block in blocks)
            first = next(tables)
            with pq.ParquetWriter(file, first.schema) as writer:
                writer.write_table(first)
                for table in tables:
                    writer.write_table(table)
