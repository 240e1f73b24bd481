"""The trials with which `auto` begins: which models, with which features, and in what order."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from recsys_core.contract.abilities import DescribesItems, OftenWins
from recsys_core.data.feature_choice import ALL, feature_names, means_all, safe_features
from recsys_core.data.schema import FieldType
from recsys_core.errors import UnavailableError
from recsys_core.experiments.request import Request
from recsys_core.registry.models import model_class
from recsys_core.search.time_estimates import guess
from recsys_core.search.trial import Outcome, Trial
from recsys_core.store.runs import TRIAL, Plan
from recsys_core.store.store import Store
from recsys_core.text.search import TrialReason

HEAD_START = 10  # one that often wins goes before models that are up to so many times as cheap


class LineUp:
    """`vouched` is as for `Auto`."""

    def __init__(self, store: Store, request: Request, vouched: Sequence[str]) -> None:
        self.store, self.request = store, request
        # By model, for those that take features and have not had them named one by one.
        self.features: dict[str, tuple[str, ...]] = {}
        for model in request.models:
            wanted = request.chosen_for(model).get("features", [ALL])
            if "features" in model_class(model).uses and means_all(wanted):
                self.features[model] = safe_features(request.data, [*wanted, *vouched])

    def race(self) -> list[Trial]:
        """Each model at its defaults, cheapest first."""
        found: dict[str, Trial] = {}
        for model in self.request.models:
            for choice in self._feature_choices(model):
                try:
                    plan = self.request.plan(model, **choice)
                    found.setdefault(plan.id, self.trial_of(plan))
                except UnavailableError as error:
                    title, why = model_class(model).title, TrialReason.ERROR(error=error.reason)
                    skipped = Trial(outcome=Outcome.UNAVAILABLE, label=title, reason=why)
                    found.setdefault(model, skipped)
        trials = (trial for trial in found.values() if not trial.is_rule)
        return sorted(trials, key=lambda t: sum(t.guess) / (HEAD_START if often_wins(t) else 1))

    def with_text(self, model: str) -> Trial | None:
        """Text is dear and seldom decides, so a model takes it only once it is among the best."""
        picked = self.features.get(model, ())
        if self._is_free(model) and picked != self._without_text(picked):
            with suppress(UnavailableError):
                return self.trial_of(self.request.plan(model, features=picked))
        return None

    def trial_of(self, plan: Plan, **more: Any) -> Trial:
        trial = Trial.of(plan, temporary=TRIAL, **more)
        if not any(run.finished for run in self.store.runs([plan.id])):
            trial.guess = guess(plan, self.request.data)
        return trial

    def _feature_choices(self, model: str) -> list[dict[str, Any]]:
        """It also races without features, if that is how the request would train it."""
        picked, wanted = self.features.get(model), self.request.wanted_features(model)
        if picked is None or picked == feature_names(self.request.data, wanted):
            return [{}]
        if self._is_free(model):
            return [{}, {"features": self._without_text(picked)}]
        return [{"features": picked}]

    def _is_free(self, model: str) -> bool:
        """Whether it would train with no features."""
        needs_them = issubclass(model_class(model), DescribesItems)
        return not needs_them and not self.request.wanted_features(model)

    def _without_text(self, features: Sequence[str]) -> tuple[str, ...]:
        return tuple(n for n in features if self.request.data.features[n] != FieldType.TEXT)


def often_wins(trial: Trial) -> bool:
    return bool(trial.plan and issubclass(model_class(trial.plan.model), OftenWins))
