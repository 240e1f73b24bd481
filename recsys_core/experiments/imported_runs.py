"""Saved models and outside predictions, stored as finished runs that have no weights."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError, OptionsError
from recsys_core.evaluation.figures import stored_figures
from recsys_core.evaluation.imported_scores import Scored, score_predictions
from recsys_core.experiments.saved_models import content_digest, score_model
from recsys_core.files import expanded
from recsys_core.readers.predictions import PredictionSource, read_predictions
from recsys_core.serving.model_file import MODEL_FILE
from recsys_core.serving.recommender import Recommender, load_model
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import Split, check_split
from recsys_core.store.runs import DATE_IS_RECORDED, PREDICTIONS, SAVED_MODEL, Plan, Run, digest
from recsys_core.store.store import Store

Rival: TypeAlias = PredictionSource | Recommender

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
        return replace(self, plan=replace(self.plan, changed=self.plan.changed | {"file": file}))

    def add_to(self, store: Store) -> Run:
        return store.add_finished(self.plan, self.result, self.influence)


def add_predictions(
    store: Store,
    data: Summary,
    protocol: Protocol,
    sources: Mapping[str, Rival],
    trained_until: str | None = None,
) -> list[Run]:
    """None is stored unless all can be used. `trained_until` is for model files with no date."""
    if not isinstance(sources, Mapping):
        raise InputError('Give predictions by name, as in predictions={"mine": frame}.')
    if trained_until is not None and not any(map(is_model_file, sources.values())):
        raise InputError("A date of training belongs to a model file among the predictions.")
    # Beside a file that lacks a date, one that has its own keeps it.
    undated = [n for n, each in sources.items() if trained_until is not None and lacks_date(each)]
    dates = dict.fromkeys(undated or sources, trained_until)
    judged = [
        judge_predictions(store, data, protocol, n, sources[n], dates.get(n)) for n in sources
    ]
    return [each.add_to(store) for each in judged]


def judge_predictions(
    store: Store,
    data: Summary,
    protocol: Protocol,
    name: str,
    source: Rival,
    trained_until: str | None = None,
) -> Judged:
    name, split = _checked_name(name), store.datasets.split(data.key, protocol)
    check_split(split, protocol)
    about: dict[str, Any] = {}
    dated: dict[str, bool] = {}
    if isinstance(source, Recommender) or is_model_file(source):
        with _naming_the_model(name):
            trained = _opened(source, trained_until)
            scored = score_model(store, data, protocol, split, trained)
        content, about = content_digest(trained), {SAVED_MODEL: trained.key}
        dated[DATE_IS_RECORDED] = not trained.origin.is_stated
        if trained.origin.is_stated or trained_until:
            about["trained_until"] = trained.origin.trained_until
    else:
        content, scored = _score_table(source, name, data, protocol, split)
    version = digest(SCORING_VERSION, name, content)
    result, influence = stored_figures(scored.valid, scored.test)
    result |= dict.fromkeys(("best_epoch", "train_seconds", "parameters")) | {
        "unseen_test_rows": int(split.final.unseen(split.test).sum()),
        "test_rows": len(split.test),
        "left_out": split.left_out,
        "warnings": [warning.to_stored() for warning in scored.warnings],
    }
    plan = Plan(data.key, protocol, PREDICTIONS, {}, about, name, version=version)
    for figure in scored.new_items:
        figure.add_to(result, influence)
    judged = Judged(plan, result | dated, influence)
    if isinstance(source, pd.DataFrame | Recommender):
        return judged
    return judged.from_file(str(Path(source).expanduser().absolute()))


def is_model_file(source: Any) -> bool:
    """By its name too, so that a damaged one is not taken for a table."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = expanded(source)
    # Looking into a pipe would use up the start of a table. Path's own test can raise.
    is_file = os.path.isfile(path)  # noqa: PTH113
    with suppress(OSError):
        return path.suffix.lower() == ".safetensors" or (is_file and MODEL_FILE.recognises(path))
    return False


def lacks_date(source: Any) -> bool:
    """Whether it is a model file that does not say when its training data ended."""
    if not is_model_file(source):
        return False
    with MODEL_FILE.open(expanded(source)) as contents:
        return contents.about().get("origin", {}).get("ends") is None


def _opened(source: Any, trained_until: str | None) -> TrainedModel:
    if not isinstance(source, Recommender):
        source = load_model(source, trained_until=trained_until)
    return source._trained


@contextmanager
def _naming_the_model(name: str) -> Iterator[None]:
    start = f"The model {name!r} cannot be judged."
    try:
        yield
    except OptionsError as error:
        raise OptionsError(f"{start} {error.reason}", error.wanted) from error
    except InputError as error:
        raise type(error)(f"{start} {error.reason}", error.option) from error


def _score_table(
    source: PredictionSource, name: str, data: Summary, protocol: Protocol, split: Split
) -> tuple[str, Scored]:
    try:
        predictions = read_predictions(source, data, split.catalogue, protocol.task)
        return predictions.digest, score_predictions(predictions, split, protocol.task)
    except InputError as error:
        remedy = REMEDIES.get(error.option or "", "")
        reason = f"The predictions {name!r} cannot be used. {error.reason} {remedy}"
        raise InputError(reason.strip()) from error


def _checked_name(name: Any) -> str:
    if not isinstance(name, str) or not 0 < len(name.strip()) <= LONGEST_NAME or "=" in name:
        raise InputError(
            f"Name the predictions with 1 to {LONGEST_NAME} characters, and no equals sign; "
            f"got {name!r}."
        )
    return name.strip()
