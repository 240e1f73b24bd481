"""What a run is to be, and what the store knows of it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from recsys_core.splits.protocol import Protocol, refit_text
from recsys_core.text.finding import Finding, Stored
from recsys_core.text.runs import Imported
from recsys_core.training.records import REFIT_PROGRESS

# Raise this when a change to training alters the numbers, so that old runs are not reused.
ENGINE_VERSION = 1
ACTIVE = ("queued", "running")
# A run whose `temporary` is set may be discarded. A trial also stops before the test.
TRIAL = 2
RELEASED_TOO_GOOD = "Too good to be true: "  # release 1.1.0 stored sentences alone
PREDICTIONS = "predictions"  # in place of a model's key
SAVED_MODEL = "saved_model"  # in such a plan's `changed`: the key of a model that was brought
DATE_IS_RECORDED = "date_is_recorded"  # in its result: whether its file said when its data ended


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def protocol_key(dataset: str, protocol: Protocol) -> str:
    """Shared by runs that can be compared: the same rows, task and split."""
    options = {name: value for name, value in protocol.to_dict().items() if value}
    version, _ = options.pop("split_version"), options.pop("wording_for_data", None)
    if protocol.task.ranks and protocol.task.threshold == 0:  # which is not the same as none
        options["threshold"] = 0.0
    parts = (dataset, options) if version == 1 else (dataset, options, version)
    return digest(*parts)  # 1.0.0's ids have no version


@dataclass(frozen=True)
class Plan:
    dataset: str
    protocol: Protocol
    model: str
    settings: dict[str, Any]  # every setting that the model uses
    changed: dict[str, Any]  # the fewest choices that lead to them
    label: str
    device: str = "cpu"
    is_baseline: bool = False
    engine: int = ENGINE_VERSION
    version: str = "1"  # of the model's code, or of imported predictions
    has_own_loss: bool = False  # which shares no chart with another model's
    # For a refit on every row: the run that was tested, and what its validation chose.
    refit_of: str | None = None
    refit_epochs: Sequence[int] = ()  # for each phase
    refit_choices: dict[str, str] = field(default_factory=dict)

    @property
    def is_imported(self) -> bool:
        """Predictions that were made elsewhere: no weights, curve, seconds or parameters."""
        return self.model == PREDICTIONS

    @property
    def label_parts(self) -> list[str]:
        """The model's title, and a phrase for each setting that is not at its default."""
        return self.label.split(", ")

    @cached_property
    def protocol_key(self) -> str:
        return protocol_key(self.dataset, self.protocol)

    @cached_property
    def configuration(self) -> str:
        """Shared by plans that differ in their seed alone."""
        unseeded = self.settings | {"seed": None}
        model = self.model if self.version == "1" else [self.model, self.version]
        return digest(self.protocol_key, model, unseeded, self.device, self.engine)

    @cached_property
    def id(self) -> str:
        return digest(self.configuration, self.settings.get("seed"), *filter(None, [self.refit_of]))

    @property
    def description(self) -> str:
        """The words that stand beside its figures, or in their place."""
        return refit_text(self.refit_of) if self.refit_of else self.protocol.description

    def to_json(self) -> str:
        stored = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return json.dumps({"problem": stored.pop("protocol").to_dict()} | stored)

    @classmethod
    def from_json(cls, text: str) -> "Plan":
        stored = json.loads(text)
        return cls(protocol=Protocol.from_dict(stored.pop("problem")), **stored)


@dataclass(frozen=True)
class Run:
    id: str
    plan: Plan
    status: str  # queued, running, finished, stopped, failed or interrupted
    progress: float
    seconds_left: float | None
    worker_seconds: float  # scoring and saving included
    result: dict[str, Any]  # no figures until finished
    error: str | None
    name: str | None
    note: str
    created: float
    prefetched: bool = False  # trained in case someone asks for it, and listed nowhere until then
    temporary: int = 0

    def __hash__(self) -> int:
        """So that a cache can go by the run. One that is trained again is not equal to it."""
        return hash(self.id)

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def finished(self) -> bool:
        return self.status == "finished"

    @property
    def diverged(self) -> bool:
        return bool(self.result.get("diverged"))

    @property
    def warnings(self) -> list[Finding]:
        return [_warning(each) for each in self.result.get("warnings", ())]

    @property
    def failure(self) -> Finding | None:
        return Stored.SENTENCE(text=self.error) if self.error else None

    @property
    def label(self) -> str:
        return self.name or self.plan.label

    @property
    def state(self) -> str:
        """The status, with the time that is left at most: early stopping may come sooner."""
        if self.status != "running" or self.seconds_left is None:
            return self.status
        if self.progress >= 1:
            left = f"scoring, about {readable_time(self.seconds_left)} left"
            return left if self.seconds_left else "scoring every held-out row"
        if self.progress == REFIT_PROGRESS:
            return f"refitting, about {readable_time(self.seconds_left)} left"
        return f"up to {readable_time(self.seconds_left)} left"

    @property
    def file_name(self) -> str:
        stem = f"{self.plan.model}-refit" if self.plan.refit_of else self.plan.model
        return f"{stem}-{self.id}.safetensors"

    def to_dict(self, curve: list[dict[str, Any]]) -> dict[str, Any]:
        """What `--json` prints."""
        plan = self.plan
        figures = ("best_epoch", "train_seconds", "parameters", "unseen_test_rows")
        return {
            "id": self.id,
            "model": plan.model,
            "label": self.label,
            "status": self.status,
            "error": self.error,
            "task": plan.protocol.task.key,
            "protocol": plan.description,
            "refit_of": plan.refit_of,
            "settings": plan.settings,
            **{name: self.result.get(name) for name in figures},
            "warnings": [str(warning) for warning in self.warnings],
            **{name: self.result.get(name, {}) for name in ("chosen", "valid", "test")},
            "curve": curve,
        }


@dataclass(frozen=True)
class Lease:
    """The right to write to one run. It lapses when the run is stopped, requeued or deleted."""

    run: str
    token: str


def _warning(stored: Any) -> Finding:
    if isinstance(stored, str) and stored.startswith(RELEASED_TOO_GOOD):
        return Imported.TOO_GOOD(sign=stored.removeprefix(RELEASED_TOO_GOOD))
    return Finding.from_stored(stored)


def readable_time(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
