"""Read a new export as the live model's own data was read."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from recsys_core.data.dataset import Dataset, Feature
from recsys_core.data.read_options import NONE, options_beside
from recsys_core.errors import InputError
from recsys_core.readers.loading import load
from recsys_core.serving.trained_model import TrainedModel

# A new column in one of these roles would change what the model learns.
ROLES_THAT_STAY_EMPTY = ("rating", "event", "group")
ROLES = (
    "user",
    "item",
    "label",
    "time",
    "title",
    "quantity",
    "user join",
    "item join",
    *ROLES_THAT_STAY_EMPTY,
)


def feature_tables(live: TrainedModel, export: Path, given: Mapping[str, str]) -> dict[str, str]:
    """By role. One that is not given is looked for beside the export, under its old name."""
    tables = dict(given)
    for role, name in live.origin.tables.items():
        if role not in tables:
            if not name or not (beside := export.parent / Path(name).name).exists():
                absent = f", and there is no {name!r} beside the export" if name else ""
                raise InputError(f"The model's data had a table of {role}{absent}.", role)
            tables[role] = str(beside)
    return tables


def read_as_before(live: TrainedModel, export: Path, tables: Mapping[str, str]) -> Dataset:
    """With the options that were given then. What was worked out must come out the same again.

    It is spelled out only if it does not, since a matrix or a file of lists has no such columns.
    """
    given = live.origin.reading | dict(tables)
    with suppress(InputError):
        if _is_read_alike(live, data := load(export, **given)):
            return data
    return load(export, **_worked_out(live) | given)


def _is_read_alike(live: TrainedModel, data: Dataset) -> bool:
    before, now = live.read_as.columns, data.summary.notes.columns
    if not before:  # release 1.0.0 did not keep them
        return True
    same_roles = all(before.get(role) == now.get(role) for role in ROLES)
    return same_roles and all(data.summary.features.get(f.name) == f.kind for f in _used(live))


def _worked_out(live: TrainedModel) -> dict[str, Any]:
    columns, used = live.read_as.columns, _used(live)
    roles = dict.fromkeys(ROLES_THAT_STAY_EMPTY if columns else (), NONE) | columns
    options: dict[str, Any] = {
        f"{role.replace(' ', '_')}_column": roles[role] for role in ROLES if role in roles
    }
    fields = [each for each in used if each.has_own_key]
    options["context_columns"] = [columns.get(f.name, f.column) for f in fields] or None
    options["numeric_columns"] = [f.column for f in fields if f.is_number] or None
    options["category_columns"] = [f.column for f in fields if not f.is_number] or None
    # The separator is found anew, as it is never in doubt.
    options |= {name: value for name, value in live.read_as.options.items() if name != "separator"}
    usable = options_beside(columns.get("label"))
    return {name: value for name, value in options.items() if name in usable}


def _used(live: TrainedModel) -> list[Feature]:
    return [each for each in live.catalogue.features if each.name in live.model.settings.features]
