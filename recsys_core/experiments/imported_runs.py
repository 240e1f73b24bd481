"""Predictions that were made elsewhere, stored as finished runs that have no weights."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError
from recsys_core.evaluation.figures import stored_figures
from recsys_core.evaluation.imported_scores import score_predictions
from recsys_core.readers.predictions import PredictionSource, read_predictions
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import check_split
from recsys_core.store.runs import PREDICTIONS, Plan, Run, digest
from recsys_core.store.store import Store

# Raise this when the same predictions would get other figures.
SCORING_VERSION = 1
LONGEST_NAME = 80
# The reading options speak of the data, so a file of predictions has to settle these itself.
REMEDIES = {
    "decimal": "Write its numbers with a decimal point and four decimals or more.",
    "encoding": "Save it as UTF-8.",
    "sheet": "Save that sheet as a file of its own.",
}


@dataclass(frozen=True, eq=False)
class Judged:
    plan: Plan
    result: dict[str, Any]
    influence: dict[str, np.ndarray]

    def from_file(self, file: str) -> "Judged":
        """With the file to name in the command that repeats this run."""
        return replace(self, plan=replace(self.plan, changed={"file": file}))

    def add_to(self, store: Store) -> Run:
        return store.add_finished(self.plan, self.result, self.influence)


def add_predictions(
    store: Store, data: Summary, protocol: Protocol, sources: Mapping[str, PredictionSource]
) -> list[Run]:
    """None is stored unless all can be used."""
    if not isinstance(sources, Mapping):
        raise InputError('Give predictions by name, as in predictions={"mine": frame}.')
    judged = [judge_predictions(store, data, protocol, *named) for named in sources.items()]
    return [each.add_to(store) for each in judged]


def judge_predictions(
    store: Store, data: Summary, protocol: Protocol, name: str, source: PredictionSource
) -> Judged:
    name, split = _checked_name(name), store.datasets.split(data.key, protocol)
    check_split(split, protocol)
    try:
        predictions = read_predictions(source, data, split.catalogue, protocol.task)
        scored = score_predictions(predictions, split, protocol.task)
    except InputError as error:
        remedy = REMEDIES.get(error.option or "", "")
        reason = f"The predictions {name!r} cannot be used. {error.reason} {remedy}"
        raise InputError(reason.strip()) from error
    version = digest(SCORING_VERSION, name, predictions.digest)
    result, influence = stored_figures(scored.valid, scored.test)
    result |= dict.fromkeys(("best_epoch", "train_seconds", "parameters")) | {
        "unseen_test_rows": int(split.final.unseen(split.test).sum()),
        "test_rows": len(split.test),
        "left_out": split.left_out,
        "warnings": [warning.to_stored() for warning in scored.warnings],
    }
    plan = Plan(data.key, protocol, PREDICTIONS, {}, {}, name, version=version)
    for figure in scored.new_items:
        figure.add_to(result, influence)
    judged = Judged(plan, result, influence)
    if isinstance(source, pd.DataFrame):
        return judged
    return judged.from_file(str(Path(source).expanduser().absolute()))


def _checked_name(name: Any) -> str:
    if not isinstance(name, str) or not 0 < len(name.strip()) <= LONGEST_NAME or "=" in name:
        raise InputError(
            f"Name the predictions with 1 to {LONGEST_NAME} characters, and no equals sign; "
            f"got {name!r}."
        )
    return name.strip()
