"""A model's answers as whole tables and their files: everyone's lists, or scores for new rows."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from recsys_core.data.feature_choice import column_of
from recsys_core.outputs import OutputKind
from recsys_core.readers.new_rows import NewRows, read_new_rows
from recsys_core.readers.sources import Source
from recsys_core.scoring.scorers import score
from recsys_core.serving.lists import ListRules, user_lists
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.table_files import first_rows, write_table
from recsys_core.text.finding import Finding
from recsys_core.text.serving import ListNote

ROWS_PER_BLOCK = 200_000
LIST_COLUMNS = ["user", "rank", "item", "title", "score", "fallback"]
FEWEST_ROWS_TO_DOUBT = 20


def top_n_blocks(rules: ListRules) -> Iterator[pd.DataFrame]:
    """What `recommend` gives for every user."""
    users, size = rules.trained.catalogue.user_ids, max(1, ROWS_PER_BLOCK // rules.k)
    return (user_lists(rules, users[n : n + size]) for n in range(0, len(users), size))


def write_top_n(rules: ListRules, path: Path) -> list[Finding]:
    """Every user's list, as .csv or .parquet. Returns any warnings."""
    LISTS.check(path)
    return write_table(top_n_blocks(rules), path)


def score_table(trained: TrainedModel, source: Source) -> tuple[NewRows, pd.DataFrame]:
    """The rows as they were read, and for each its `score` and its count of `unseen` values."""
    fields = trained.for_rows().model.encoding.inputs
    used = [field.name for field in fields]
    rows = read_new_rows(source, trained.catalogue, used, trained.read_as)
    unseen = np.zeros(len(rows.keys), int)
    for field in fields:
        is_unseen = field.weight[rows.keys[:, field.key_column], 0] == 0
        unseen += is_unseen
        if is_unseen.all() and len(unseen) >= FEWEST_ROWS_TO_DOUBT:
            rows.warnings.append(ListNote.NEW_VALUES(column=column_of(field.name)))
    chances = trained.scale.predictions(score(trained.model, rows.keys)).astype(float)
    return rows, pd.DataFrame({"score": chances, "unseen": unseen})


def with_scores(rows: NewRows, scores: pd.DataFrame) -> pd.DataFrame:
    """The table's own columns, then the new ones."""
    frame = rows.table.to_pandas(integer_object_nulls=True)
    for name in scores.columns.intersection(frame.columns):
        scores = scores.rename(columns={name: f"model_{name}"})
    return frame.assign(**scores)


def write_scores(trained: TrainedModel, table: Source, path: Path) -> list[Finding]:
    """A click table with its scores, as .csv or .parquet. Returns any warnings."""
    rows, scores = score_table(trained, table)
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
