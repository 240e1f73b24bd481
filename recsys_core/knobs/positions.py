"""The knobs' positions, and what each position scores while everything else stays as it is."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from recsys_core.contract.abilities import as_used, layer_name
from recsys_core.errors import InputError
from recsys_core.experiments.request import Request
from recsys_core.registry.models import model_class
from recsys_core.settings import KNOBS
from recsys_core.store.runs import Plan, Run

STOPS: dict[str, tuple[Any, ...]] = {
    "factors": (1, 2, 4, 8, 16, 32, 64, 128, 256),
    "layers": ((), (16,), (32,), (64,), (64, 32), (128, 64), (128, 64, 32)),
    "learning_rate": (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0),
    "bucket_size": (*(step * 10**power for power in range(1, 9) for step in (1, 3)), None),
}
LAYER_COUNTS = ((), (1,), (2,), (3,), (4,))  # where no chosen model's layers have widths
MOST_BUCKET_STOPS = 8
BUCKETS_PER_ID = 4  # with more, hardly any ids collide


@dataclass(frozen=True)
class Knob:
    name: str
    request: Request
    plans: Sequence[Plan]  # as the knobs stand, for the models that take this one
    before: Sequence[Plan] = ()  # whose values keep their stops

    @cached_property
    def values(self) -> dict[str, Any]:
        """By model. They differ while each model is at its own default."""
        return {plan.model: plan.settings[self.name] for plan in self.plans}

    @cached_property
    def stops(self) -> list[Any]:
        """A value from a link, or typed in, gets a stop of its own."""
        usual = STOPS[self.name]
        if self.name == "bucket_size":
            data = self.request.data
            # A click table's field is hashed only where it has more values than there are buckets.
            spare = dict.fromkeys(data.schema.ids, BUCKETS_PER_ID)
            sizes = (max(count, 10) * spare.get(name, 1) for name, count in data.id_counts.items())
            most = max(sizes, default=10)
            useful = [size for size in usual if size and size <= most]
            usual = (*useful[-MOST_BUCKET_STOPS:], None)
        kinds = [model_class(model) for model in self.values]
        if self.name == "layers" and kinds and all(map(layer_name, kinds)):
            usual = LAYER_COUNTS
        stops = {*usual}
        for plan in (*self.plans, *self.before):
            value = plan.settings[self.name]
            if all(self._as_used(plan.model, stop) != value for stop in stops):
                stops.add(value)
        return sorted(stops, key=_size)

    @property
    def position(self) -> int:
        """A stop with the first model's value, and with the others' too if there is one."""

        def matches(place: int) -> list[bool]:
            return [self._as_used(m, self.stops[place]) == own for m, own in self.values.items()]

        return max(range(len(self.stops)), key=matches)

    @cached_property
    def ids(self) -> dict[tuple[str, Any], list[str]]:
        """By model and stop: a run for each seed. No other setting follows from a knob."""
        found: dict[tuple[str, Any], list[str]] = {}
        for plan in self.plans:
            for stop in self.stops:
                value = self._as_used(plan.model, stop)
                moved = replace(plan, settings=plan.settings | {self.name: value})
                found.setdefault((plan.model, stop), []).append(moved.id)
        return found

    def seeds(self, model: str, stop: Any, runs: Mapping[str, Run]) -> list[Run]:
        """Empty unless all have finished, so that every point is a mean of the same seeds."""
        own = [runs[each] for each in self.ids[model, stop] if each in runs and runs[each].finished]
        return own if len(own) == len(self.ids[model, stop]) else []

    def scores(self, runs: Mapping[str, Run]) -> dict[str, dict[Any, float]]:
        """The response curves: by model and stop, the first metric on validation."""
        metric = self.request.protocol.task.metric
        return {
            model: {
                stop: fmean(run.result["valid"][metric] for run in seeds)
                for stop in self.stops
                if (seeds := self.seeds(model, stop, runs))
            }
            for model in self.values
        }

    def neighbours(self) -> list[Any]:
        position = self.position
        near = [stop for place, stop in enumerate(self.stops) if abs(place - position) == 1]
        # Whether layers help at all can only be said beside a run without them.
        return [*near, *([()] if self.name == "layers" else [])] if self.plans else []

    def plans_at(self, stops: Iterable[Any]) -> list[Plan]:
        """Without those that would not fit in memory."""
        found = []
        for stop in stops:
            for plan in self.plans:
                with suppress(InputError):
                    moved = {self.name: stop, "seed": plan.settings.get("seed", 0)}
                    found.append(self.request.plan(plan.model, **moved))
        return found

    def _as_used(self, model: str, stop: Any) -> Any:
        return as_used(model_class(model), self.name, stop)


def knobs_of(request: Request, now: Sequence[Plan], before: Sequence[Plan] = ()) -> list[Knob]:
    def taking(name: str, plans: Sequence[Plan]) -> list[Plan]:
        return [plan for plan in plans if name in plan.settings]

    return [Knob(name, request, taking(name, now), taking(name, before)) for name in KNOBS]


def _size(value: Any) -> Any:
    """No hashing comes after any number of buckets, and layers go by their total width."""
    if isinstance(value, tuple):
        return sum(value), value
    return float("inf") if value is None else value
