"""The JSON files beside an ONNX model: from ids and values to codes, and what a list needs."""

import json
import math
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Feature
from recsys_core.readers.features import MOST_LEVELS_OF_GUESSED_CONTEXT
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.encoding import Field
from recsys_core.splits.split import ITEM, UNKNOWN

LIST_LENGTH = 10


def write_ids(trained: TrainedModel, path: Path) -> None:
    catalogue = trained.catalogue
    tables: dict[str, Any] = {} if catalogue.is_table else _users_and_items(trained)
    features = {feature.name: feature for feature in catalogue.features}
    fields = [field for field in trained.model.encoding.fields if field.key_column > ITEM]
    tables["columns"] = [
        _column(features[field.name], field, catalogue.is_table)
        for field in sorted(fields, key=lambda field: field.key_column)
    ]
    path.write_text(_json(tables), "ascii")


def write_seen(trained: TrainedModel, path: Path) -> None:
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
                file.write("," * (user > 0) + _json(had.indices[start:end].tolist()))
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
        "listed": trained.listable(LIST_LENGTH).tolist(),
        "training_users": trained.item_counts.tolist(),
        "fallback": [s if math.isfinite(s) else None for s in trained.logits_for_anyone.tolist()],
    }
    exclude = "nothing" if trained.exclusions.lists_repeats else "seen"
    return {"users": users, "items": items, "exclude": exclude}


def _column(feature: Feature, field: Field, is_table: bool) -> dict[str, Any]:
    """Only in a click table is a blank a value of its own."""
    values = feature.values
    blank = len(values) - 1 if is_table and values[-1] is None else UNKNOWN
    about = {"name": feature.column, "blank": blank}
    if feature.kind == "numeric":
        return about | {"kind": "number"} | _intervals(feature, field, is_table)
    return about | {
        "kind": "category",
        "any_case": is_table and len(values) <= MOST_LEVELS_OF_GUESSED_CONTEXT,
        "codes": {value: code for code, value in enumerate(values) if value is not None},
    }


def _intervals(feature: Feature, field: Field, is_table: bool) -> dict[str, list[Any]]:
    """A number's code is `codes[bisect_right(edges, number)]`."""
    known = pd.Series(feature.values, dtype=float).dropna().drop_duplicates().sort_values()
    if known.empty:
        return {"edges": [], "codes": [UNKNOWN]}
    numbers, codes = known.to_numpy(), known.index.to_numpy()
    # A bin starts at a value of the data. In context the nearest stands in, and of two the lower.
    edges = numbers[1:] if is_table else np.nextafter((numbers[1:] + numbers[:-1]) / 2, np.inf)
    slots = np.hstack([field.index[codes], field.weight[codes]])
    differs = (slots[1:] != slots[:-1]).any(1)
    return {"edges": edges[differs].tolist(), "codes": codes[np.append(True, differs)].tolist()}
