"""The JSON files beside an ONNX model: from ids and values to codes, and what a list needs."""

import json
import math
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Feature
from recsys_core.data.schema import FIELD, FieldType
from recsys_core.readers.features import MOST_LEVELS_OF_GUESSED_CONTEXT
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.encoding import Field
from recsys_core.splits.split import ITEM, UNKNOWN


def table_path(model: Path, name: str) -> Path:
    return model.with_suffix(f".{name}.json")


def write_tables(trained: TrainedModel, model: Path) -> dict[str, Path]:
    """Returns the files, by name."""
    files, tables = {"ids": table_path(model, "ids")}, {}
    if trained.catalogue.schema.has(FieldType.ID):
        files["seen"], tables = table_path(model, "seen"), _users_and_items(trained)
        _write_seen(trained, files["seen"])
    features = {feature.name: feature for feature in trained.catalogue.features}
    fields = [field for field in trained.model.encoding.fields if field.key_column > ITEM]
    fields.sort(key=lambda field: field.key_column)
    tables["columns"] = [_column(features[field.name], field) for field in fields]
    files["ids"].write_text(_json(tables), "ascii")
    return files


def _write_seen(trained: TrainedModel, path: Path) -> None:
    """A user at a time: as Python lists, all the rows would take ten times their memory."""
    own = trained.exclusions
    # A refit holds nothing out.
    training = own.matrix("seen") if trained.refit_of else own.training
    parts = {"training": training, "held_out": own.held_out}
    parts |= {"judged": own.matrix("judged"), "disliked": own.disliked}
    with path.open("w", encoding="ascii") as file:
        for n, (name, had) in enumerate(parts.items()):
            file.write(f'{"]," if n else "{"}"{name}":[')
            for user, (start, end) in enumerate(pairwise(had.indptr)):
                file.write(("," if user else "") + _json(had.indices[start:end].tolist()))
        file.write("]}")


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _users_and_items(trained: TrainedModel) -> dict[str, Any]:
    catalogue = trained.catalogue
    users = {
        "id": catalogue.user_ids,
        "scored": trained.can_score_users(np.arange(len(catalogue.user_ids))).tolist(),
    }
    items = {
        "id": catalogue.item_ids,
        "title": catalogue.titles,
        "listed": trained.listable().tolist(),
        "training_users": trained.item_counts.tolist(),
        "fallback": [s if math.isfinite(s) else None for s in trained.logits_for_anyone.tolist()],
    }
    exclude = "nothing" if trained.exclusions.lists_repeats else "seen"
    return {"users": users, "items": items, "exclude": exclude}


def _column(feature: Feature, field: Field) -> dict[str, Any]:
    """Only in a click table is a blank a value of its own."""
    values, is_own = feature.values, feature.side == FIELD
    blank = len(values) - 1 if is_own and values[-1] is None else UNKNOWN
    about = {"name": feature.column, "blank": blank}
    if feature.is_number:
        return about | {"kind": "number"} | _intervals(feature, field)
    return about | {
        "kind": "category",
        "any_case": is_own and len(values) <= MOST_LEVELS_OF_GUESSED_CONTEXT,
        "codes": {value: code for code, value in enumerate(values) if value is not None},
    }


def _intervals(feature: Feature, field: Field) -> dict[str, list[Any]]:
    """A number's code is `codes[bisect_right(edges, number)]`."""
    known = pd.Series(feature.values, dtype=float).dropna().drop_duplicates().sort_values()
    if known.empty:
        return {"edges": [], "codes": [UNKNOWN]}
    numbers, codes = known.to_numpy(), known.index.to_numpy()
    # A bin starts at a value of the data. In context the nearest stands in, and of two the lower.
    middles = np.nextafter((numbers[1:] + numbers[:-1]) / 2, np.inf)
    edges = numbers[1:] if feature.side == FIELD else middles
    slots = np.hstack([field.index[codes], field.weight[codes]])
    differs = (slots[1:] != slots[:-1]).any(1)
    return {"edges": edges[differs].tolist(), "codes": codes[np.append(True, differs)].tolist()}
