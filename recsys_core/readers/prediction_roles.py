"""Which column of a table of predictions is the user, the item, the score or the rank."""

import numpy as np
import pyarrow as pa

from recsys_core.cells.column_names import best_named, plain, suits
from recsys_core.cells.numbers import with_each_mark
from recsys_core.data.dataset import Catalogue, Summary
from recsys_core.data.notes import Notes
from recsys_core.errors import InputError
from recsys_core.readers.headers import has_header, index_column
from recsys_core.tasks import Task
from recsys_core.text.phrases import listed
from recsys_core.text.reading import RoleNote

SAMPLE_ROWS = 1000
# What `split`, `predict` and `recommend` write beside the columns that are read.
OWN_COLUMNS = (
    *("rating", "time", "like", "title", "fallback"),
    *("known_user", "known_item", "known_context"),
)


def prediction_roles(
    table: pa.Table, data: Summary, catalogue: Catalogue, task: Task, notes: Notes
) -> dict[str, str]:
    """The user and the item, and any of the score or the rank, the part and context features."""
    if not has_header(table):
        return _by_position(table.column_names, task, notes)
    index = index_column(table)
    free = [name for name in table.column_names if name != index]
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
