"""Scores or top lists that were made elsewhere, read into the codes of a data set."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import best_named, column_called, plain, suits
from recsys_core.cells.columns import describe_rows, distinct, first_cell
from recsys_core.cells.ids import MISSING, folded, read_ids
from recsys_core.cells.numbers import read_numbers, with_each_mark
from recsys_core.data.dataset import PURCHASE_HEADINGS, Catalogue, Feature, Summary
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.files import expanded
from recsys_core.readers.fields import UNUSED
from recsys_core.readers.formats import read_table
from recsys_core.readers.headers import has_header, index_column
from recsys_core.readers.rows import Rows
from recsys_core.readers.values import MAX_UNREADABLE_SHARE
from recsys_core.splits.holdout import TEST, TRAIN, VALID
from recsys_core.splits.parts import row_column
from recsys_core.splits.split import UNKNOWN
from recsys_core.tasks import Task
from recsys_core.text.finding import Finding
from recsys_core.text.phrases import listed
from recsys_core.text.reading import Dropped, FileNote, RoleNote

PredictionSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame

PART_WORDS = dict.fromkeys(("train", "training"), TRAIN) | {"test": TEST}
PART_WORDS |= dict.fromkeys(("valid", "validation", "val", "dev"), VALID)
SAMPLE_ROWS = 1000
# What `split`, `predict` and `recommend` write beside the columns that are read.
OWN_COLUMNS = (
    *("rating", "time", "like", "title", "fallback"),
    *("known_user", "known_item", "known_context"),
)


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row for each key, in the order of the keys. A higher score is better."""

    keys: pd.DataFrame  # codes: user, item, and any of part and the context features; or row
    scores: np.ndarray
    warnings: list[Finding]

    @property
    def digest(self) -> str:
        """The same however the file was saved."""
        digest = hashlib.sha256(",".join(self.keys).encode())
        for values in self.keys.to_numpy(np.int32), self.scores + 0.0:  # which makes -0.0 into 0.0
            digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()


def read_predictions(
    source: PredictionSource, data: Summary, catalogue: Catalogue, task: Task
) -> Predictions:
    options, notes = ReadOptions(), Notes()
    rows = Rows(read_table(_checked(source), options, notes), options, notes)
    if task.resampled:  # its rows are numbered
        _read_row_numbers(rows, data)
    else:
        rows.roles |= _find_roles(rows, data, catalogue, task)
        _read_side(rows, "user", catalogue.user_ids)
        _read_side(rows, "item", catalogue.item_ids)
    for feature in catalogue.features:
        if feature.side == "context" and feature.name in rows.roles:
            _read_context(rows, feature)
    if "part" in rows.roles:
        _read_part(rows)
    scores = _read_scores(rows)
    kept = _merge_repeats(rows, scores, catalogue)
    keys = pd.DataFrame({name: codes[kept] for name, codes in rows.columns.items()})
    findings = notes.warnings + notes.left_out(FileNote.SCORES_LEFT_OUT)
    return Predictions(keys, scores[kept], findings)


def context_codes(feature: Feature) -> np.ndarray:
    """For each code, the first with the same value. Two spellings of a number have a code each."""
    texts = [*map(_context_text, feature.values)]
    return _find(pd.Index(texts, dtype="str"), texts)


def _checked(source: Any) -> Path | pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give a path or a DataFrame, not {type(source).__name__}.")
    path = expanded(source)
    if not os.path.exists(path) or os.path.isdir(path):  # noqa: PTH110, PTH112 (Path's can raise)
        raise InputError(f"There is no file {source}.")
    return path


def _find_roles(rows: Rows, data: Summary, catalogue: Catalogue, task: Task) -> dict[str, str]:
    """The user and the item, and any of the score or the rank, the part and context features."""
    table, notes = rows.table, rows.notes
    if not has_header(table):
        return _by_position(table.column_names, task, notes)
    index = index_column(table)
    # What `split` wrote about the purchases may well come back with the scores.
    passed_over = [index, *(PURCHASE_HEADINGS[name] for name in data.purchase_columns)]
    free = [name for name in table.column_names if name not in passed_over]
    roles: dict[str, str] = {}

    def assign(role: str, candidates: list[str]) -> None:
        if len(candidates) > 1:
            raise InputError(f"Any of {_listed(candidates)} could be the {role}. Keep one.")
        if candidates:
            roles[role] = free.pop(free.index(candidates[0]))

    def called(*names: str) -> list[str]:
        return [name for name in free if plain(name) in map(plain, names)]

    for side in ("user", "item"):
        as_in_data = called(data.notes.columns.get(side, side))
        assign(side, called(side) or as_in_data or best_named(free, side))
        if side not in roles:
            raise InputError(
                f"No {side} column was found among {_listed(table.column_names)}. Call it {side}."
            )
    for feature in catalogue.features:
        if feature.side == "context":
            assign(feature.name, called(feature.name) or called(feature.column))
    assign("part", best_named(free, "part"))
    if task.ranks:  # a rank comes before a score: it is the order in which the list was shown
        assign("rank", best_named(free, "rank"))
    if "rank" not in roles:
        assign("score", best_named(free, "prediction"))
    if not {"score", "rank"} & roles.keys():
        _refuse_unnamed_scores(table, free)
        assign("score", best_named(free, "rating"))
        if "score" in roles:
            notes.warn(RoleNote.RATING_AS_SCORE(column=roles["score"]))
        elif task.ranks:
            notes.warn(RoleNote.RANKED_BY_ROWS())
        else:
            raise InputError(
                f"The {task.key} task needs a score column, and there is none among "
                f"{_listed(table.column_names)}. Top lists can be judged in the ranking task."
            )
    if unused := [name for name in free if name not in called(*OWN_COLUMNS)]:
        notes.warn(RoleNote.UNUSED(columns=[name[:40] for name in unused]))
    return roles


def _by_position(names: list[str], task: Task, notes: Notes) -> dict[str, str]:
    """Beside a list's items, a bare number could be a score or a rank, which sort opposite ways."""
    roles = ["user", "item"] if task.ranks else ["user", "item", "score"]
    if len(names) != len(roles):
        wanted = "user, item, and score or rank" if task.ranks else "user, item and score"
        raise InputError(f"There is no header. Add one that names the columns {wanted}.")
    notes.warn(RoleNote.BY_POSITION(roles=roles))
    return dict(zip(roles, names, strict=True))


def _refuse_unnamed_scores(table: pa.Table, free: list[str]) -> None:
    """Going by the rating or the rows' order would pass over the column that was meant."""

    def is_numeric(name: str) -> bool:
        readings = with_each_mark(table[name].slice(0, SAMPLE_ROWS))
        return any(np.isfinite(numbers).mean() > 0.5 for numbers, _ in readings)

    others = [name for name in free if not suits(name, "rating", "time", "title", "rank")]
    if numeric := [name for name in others if plain(name) != "like" and is_numeric(name)]:
        raise InputError(
            f"No column is called score. If it is among {_listed(numeric)}, rename it; "
            "if not, leave those out."
        )


def _listed(names: list[str]) -> str:
    return listed([repr(name[:40]) for name in names])


def _find(texts: pd.Index | pd.Series, known: list[str]) -> np.ndarray:
    """Each text's first place among `known`, as it is or after the apostrophe that guards it."""
    guarded = (f"'{text}" for text in known)
    spellings = pd.Series(np.tile(np.arange(len(known)), 2), [*known, *guarded])
    places = spellings[~spellings.index.duplicated()]
    return places.reindex(texts, fill_value=UNKNOWN).to_numpy(np.int32)


def _codes(column: pa.ChunkedArray, known: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's place among `known`, and whether it is blank."""
    codes, ids = read_ids(column)
    found = np.append(_find(ids, known), np.int32(UNKNOWN))[codes]
    # Whether 1.0 means 1 depends on the other ids of a column, and this one may have only a few.
    cells, texts = distinct(column)
    exact = _find(texts, known)[cells]
    return np.where(exact == UNKNOWN, found, exact), codes == MISSING


def _read_side(rows: Rows, side: str, ids: list[str]) -> None:
    column = rows.table[rows.roles[side]]
    codes, blank = _codes(column, ids)
    if (codes == UNKNOWN).all():
        example = str(column[int(blank.argmin())].as_py() or "")[:40]
        raise InputError(
            f"No {side} id is in the data. The column {rows.roles[side]!r} has {example!r}, and "
            f"the data has ids such as {ids[0][:40]!r}. Write one {side} to a row, by its own id."
        )
    rows.drop(Dropped.BLANK(role=side), blank)
    rows.drop(Dropped.UNKNOWN(role=side), codes == UNKNOWN)
    rows.columns[side] = codes


def _context_text(value: Any) -> str:
    """A number's last digits may not survive a text file."""
    if pd.isna(value):
        return ""
    return value if isinstance(value, str) else f"{value + 0.0:.14g}"


def _read_context(rows: Rows, feature: Feature) -> None:
    name, known = rows.roles[feature.name], [*map(_context_text, feature.values)]
    column = rows.table[name]
    if feature.is_number:
        cells, numbers = pd.factorize(read_numbers(column, name, None)[0], use_na_sentinel=False)
        codes = _find(pd.Index(map(_context_text, numbers), dtype="str"), known)[cells]
    else:
        codes, _ = _codes(column, known)
        cells, texts = distinct(column)
        # Loading takes Rain and RAIN for one value.
        loosely = _find(folded(texts), folded(pd.Series(known, dtype="str")).tolist())[cells]
        codes = np.where(codes == UNKNOWN, loosely, codes)
    rows.drop(Dropped.UNKNOWN(role=feature.column), codes == UNKNOWN)
    rows.columns[feature.name] = codes


def _read_part(rows: Rows) -> None:
    name = rows.roles["part"]
    cells, texts = distinct(rows.table[name])
    parts = folded(texts).map(PART_WORDS)
    if parts.isna().any():
        raise InputError(
            f"The column {name!r} holds {texts[parts.isna()].iloc[0][:40]!r}. Write valid or test "
            "in every row, or leave the column out."
        )
    rows.columns["part"] = parts.to_numpy(np.int32)[cells]
    rows.drop(Dropped.TRAINING_ROW(), rows.columns["part"] == TRAIN)


def _read_scores(rows: Rows) -> np.ndarray:
    role = next((role for role in ("score", "rank") if role in rows.roles), None)
    if role is None:
        lists = pd.DataFrame(rows.columns).drop(columns="item")
        return -1.0 - lists.groupby(list(lists)).cumcount().to_numpy()
    name = rows.roles[role]
    numbers, unreadable = read_numbers(rows.table[name], name, None)
    if unreadable.mean() > MAX_UNREADABLE_SHARE:
        example = first_cell(rows.table[name], unreadable)
        raise InputError(
            f"{unreadable.sum():,} cells of the column {name!r} are not finite numbers, such as "
            f"{example!r}."
        )
    rows.drop(Dropped.NOT_A_SCORE(role=role), unreadable)
    rows.drop(Dropped.BLANK(role=role), np.isnan(numbers))
    return numbers if role == "score" else -numbers


def _merge_repeats(rows: Rows, scores: np.ndarray, catalogue: Catalogue) -> np.ndarray:
    """The kept rows, in the order of their keys. An item that a list repeats has its best place."""
    order = rows.kept.nonzero()[0]
    keys = [codes[order] for codes in rows.columns.values()]
    order = order[np.lexsort([-scores[order], *keys[::-1]])]
    again = np.logical_and.reduce([np.diff(codes[order]) == 0 for codes in rows.columns.values()])
    conflicts = (again & (np.diff(scores[order]) != 0)).nonzero()[0]
    if "score" in rows.roles and len(conflicts):
        one, other = describe_rows(rows.table, order[conflicts[0] : conflicts[0] + 2])
        absent = [name for name in catalogue.key_columns if name not in rows.roles]
        advice = f", or add the data's context columns: {', '.join(absent)}" if absent else ""
        repeat = "1 row repeats" if len(conflicts) == 1 else f"{len(conflicts):,} rows repeat"
        raise InputError(
            f"{repeat} a user and an item with another score, such as {one!r} and "
            f"{other!r}. Keep one score for each pair{advice}."
        )
    repeated = np.zeros(len(scores), bool)
    repeated[order[1:][again]] = True
    rows.drop(Dropped.REPEATED_PAIR(), repeated)
    return order[~repeated[order]]


def _read_row_numbers(rows: Rows, data: Summary) -> None:
    """Where rows have no ids, their scores go by their numbers."""
    table = rows.table
    own = [name for name, about in data.fields.items() if about["kind"] != UNUSED]
    own += data.notes.columns.values()
    wanted, others = row_column(own), [name for name in table.column_names if name not in own]
    row = column_called(others, wanted)
    scores = best_named(others, "prediction") or best_named(table.column_names, "prediction")
    if row is None or len(scores) != 1:
        raise InputError(
            f"For a click table they need the column {wanted!r}, as the split's parts have it, and "
            f"one column called score. They have: {listed(table.column_names)}."
        )
    rows.roles |= {"row": row, "score": scores[0]}
    numbers = read_numbers(table[row], row, "point")[0]
    is_known = (numbers >= 1) & (numbers <= data.rows) & (numbers % 1 == 0)
    rows.drop(Dropped.UNKNOWN(role="row"), ~is_known)
    rows.columns["row"] = np.where(is_known, numbers, 0).astype(np.int32)
    if len(again := numbers[is_known & pd.Series(numbers).duplicated().to_numpy()]):
        raise InputError(f"Row {again[0]:.0f} comes more than once. Give each row one score.")
