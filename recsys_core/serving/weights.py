"""A finished run's file in the store: its weights, and what it takes to use them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from recsys_core.errors import StoreError
from recsys_core.serving.file_format import Contents, Format
from recsys_core.splits.encoding import Encoding, Field
from recsys_core.splits.texts import Texts
from recsys_core.tasks import stored_task
from recsys_core.tasks.task import Scale
from recsys_core.training.records import Arrays, Outcome

# A finished run is never trained again, so it has to go first.
RETRAIN = "Delete the run, on Runs or with `recsys runs --delete {folder}`, and train it again."
WEIGHTS_FILE = Format("recsys-arena/weights", 3, "weights file", RETRAIN, StoreError)
# Spelled out, so that a change to the classes cannot change the format unnoticed.
SCALE_KEYS = ("squashed", "origin", "unit", "low", "high", "few_picks")
FIELD_KEYS = ("name", "key_column", "first_row", "row_count")


@dataclass(frozen=True, eq=False)
class Fitted:
    """What training settled."""

    weights: Arrays
    encoding: Encoding
    scale: Scale

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        fields, task = self.encoding.fields, self.scale.task
        about: dict[str, Any] = {
            "scale": {key: getattr(self.scale, key) for key in SCALE_KEYS}
            | {"task": task.key, "threshold": task.threshold, "repeat_items": task.repeat_items}
            | {"dislikes": task.dislikes}
            | ({"resampled": task.resampled} if task.resampled else {}),
            "fields": [{key: getattr(field, key) for key in FIELD_KEYS} for field in fields],
            "texts": {},
        }
        arrays = {f"weights/{name}": array for name, array in self.weights.items()}
        for n, field in enumerate(fields):
            arrays |= {f"fields/{n}/index": field.index, f"fields/{n}/weight": field.weight}
            if texts := field.texts:
                about["texts"][field.name] = {"values": texts.values, "encoder": texts.encoder}
                arrays[f"texts/{n}/known"] = texts.known
                arrays |= {} if texts.embedded is None else {f"texts/{n}/embedded": texts.embedded}
        return about, arrays

    @classmethod
    def unpack(cls, about: dict[str, Any], contents: Contents) -> "Fitted":
        fields = []
        for n, field in enumerate(about["fields"]):
            of_texts = contents.under(f"texts/{n}/")
            texts = Texts(**about["texts"][field["name"]] | of_texts) if of_texts else None
            fields.append(Field(**field | contents.under(f"fields/{n}/"), texts=texts))
        stored = about["scale"]
        options = {k: stored[k] for k in ("threshold", "repeat_items", "resampled") if k in stored}
        task = stored_task(stored["task"], dislikes=tuple(stored.get("dislikes", ())), **options)
        scale = Scale(task, **{k: stored[k] for k in SCALE_KEYS if k in stored})
        return cls(contents.under("weights/"), Encoding(fields), scale)


def save_weights(path: Path, outcome: Outcome) -> None:
    about, arrays = Fitted(outcome.weights, outcome.encoding, outcome.scale).pack()
    WEIGHTS_FILE.write(Path(path), about, arrays | {"test_outcomes": outcome.test_outcomes})


def read_weights(path: Path) -> Fitted:
    with WEIGHTS_FILE.open(Path(path)) as contents:
        return Fitted.unpack(contents.about(), contents)


def read_test_outcomes(path: Path) -> np.ndarray:
    """For each test row: the prediction, or the chance that its item is in the top k."""
    with WEIGHTS_FILE.open(Path(path)) as contents:
        return contents["test_outcomes"]
