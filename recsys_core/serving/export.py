"""Taking a model away: its file, and everyone's recommendations or a table's scores as a table."""

import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import pandas as pd

from recsys_core.outputs import OutputKind
from recsys_core.readers.sources import Source
from recsys_core.serving.lists import ListRules, user_lists
from recsys_core.serving.model_file import read_model
from recsys_core.serving.recommender import Recommender
from recsys_core.serving.table_scores import score_table, with_scores
from recsys_core.table_files import first_rows, write_table
from recsys_core.text.finding import Finding

ROWS_PER_BLOCK = 200_000
LIST_COLUMNS = ["user", "rank", "item", "title", "score", "fallback"]


def load_model(path: str | os.PathLike[str]) -> Recommender:
    """Open an exported model. It needs no store.

    Args:
        path: A file that `save` or `recsys export` wrote.

    >>> (path,) = model.save("model.safetensors")
    >>> top = rc.load_model(path).recommend("C1")
    """
    return Recommender(read_model(Path(path).expanduser()))


def top_n_blocks(rules: ListRules) -> Iterator[pd.DataFrame]:
    """What `recommend` gives for every user."""
    users, size = rules.trained.catalogue.user_ids, max(1, ROWS_PER_BLOCK // rules.k)
    return (user_lists(rules, users[n : n + size]) for n in range(0, len(users), size))


def write_top_n(rules: ListRules, path: Path) -> list[Finding]:
    """Every user's list, as .csv or .parquet. Returns any warnings."""
    LISTS.check(path)
    return write_table(top_n_blocks(rules), path)


def write_scores(recommender: Recommender, table: Source, path: Path) -> list[Finding]:
    """A click table with its scores, as .csv or .parquet. Returns any warnings."""
    rows, scores = score_table(recommender._trained, table)
    SCORES.check(path)
    return rows.warnings + write_table([with_scores(rows, scores)], path)


def _holds_lists(path: Path) -> bool:
    rows = first_rows(path)
    is_named = [*rows] in (LIST_COLUMNS, [*LIST_COLUMNS, "new_item"])
    if not is_named or not _has_kinds(rows[["rank", "score", "fallback"]], "ifb"):
        return False
    return all(rank in (1, above + 1) for above, rank in pairwise([0, *rows["rank"]]))


def _holds_scores(path: Path) -> bool:
    added = first_rows(path).iloc[:, -2:]
    is_named = [str(name).removeprefix("model_") for name in added] == ["score", "unseen"]
    return is_named and _has_kinds(added, "fi") and added.iloc[:, 0].between(0, 1).all()


def _has_kinds(rows: pd.DataFrame, kinds: str) -> bool:
    """Of dtype. A CSV file with no rows shows none."""
    return rows.empty or "".join(dtype.kind for dtype in rows.dtypes) == kinds


LISTS = OutputKind("a table of lists", _holds_lists)
SCORES = OutputKind("a table of scores", _holds_scores)
