"""One model's search for better settings: what is searched, and the trials made so far.

Trials are rows of the store, and not of Optuna's storage: they go into the bin and come back with
their data set, and Optuna's schema would change with its releases rather than with ours.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState

from recsys_core.experiments.request import Request
from recsys_core.metrics import direction
from recsys_core.registry.models import model_class, setting_specs
from recsys_core.search.trial import Outcome, Trial
from recsys_core.settings import as_text, parse_settings
from recsys_core.store.runs import Plan, digest
from recsys_core.store.store import Store
from recsys_core.text.finding import Finding
from recsys_core.text.runs import OptionNote

STARTUP_TRIALS = 5
FEWEST_TO_EXPLAIN = 8
STORED_STATES = {"finished": Outcome.VALIDATED, "pruned": Outcome.DROPPED, "failed": Outcome.FAILED}


@dataclass(frozen=True)
class Study:
    """Settings that the request fixes are not searched."""

    store: Store
    request: Request
    model: str
    budget: float  # seconds of one worker

    @cached_property
    def id(self) -> str:
        return digest(self.request.plan(self.model).id, sorted(self.space))

    @cached_property
    def space(self) -> dict[str, BaseDistribution]:
        fixed = self.request.chosen_for(self.model)
        free = self.request.plan(self.model).settings.keys() - fixed.keys()
        own = model_class(self.model).search
        specs = setting_specs([self.model])
        ranges = {name: own.get(name, spec.search) for name, spec in specs.items() if name in free}
        return {n: _distribution(specs[n].kind, span) for n, span in ranges.items() if span}

    @property
    def metric(self) -> str:
        return self.request.protocol.task.metric

    def plan(self, settings: Mapping[str, Any]) -> Plan:
        parsed = parse_settings(settings, setting_specs([self.model]))
        return self.request.plan(self.model, **parsed)

    @staticmethod
    def rounded(settings: Mapping[str, Any]) -> dict[str, Any]:
        """Two digits are all that matter, and they make a label that can be read."""
        return {n: float(f"{v:.2g}") if isinstance(v, float) else v for n, v in settings.items()}

    def trials(self) -> list[Trial]:
        """Those begun within the budget, so that an earlier, longer search gives no head start."""
        sql = "SELECT trial FROM trials WHERE study = ? ORDER BY rowid"
        within: list[Trial] = []
        spent = 0.0
        for (stored,) in self.store.database.query(sql, self.id):
            if spent >= self.budget:
                break
            within.append(_from_stored(**json.loads(stored)))
            spent += within[-1].seconds
        return within

    def add(self, trial: Trial) -> None:
        row = self.id, self.request.data.key, json.dumps(_to_stored(trial))
        self.store.database.change("INSERT INTO trials VALUES (?, ?, ?)", *row)

    def progress(self, trials: list[Trial]) -> float:
        if trials and not self.space:
            return 1.0
        return min(1.0, sum(trial.seconds for trial in trials) / self.budget)

    def best(self, trials: list[Trial]) -> Trial | None:
        finished = [trial for trial in trials if trial.outcome is Outcome.VALIDATED]
        return max(finished, key=lambda t: direction(self.metric) * (t.score or 0), default=None)

    def optimiser(self, trials: list[Trial]) -> optuna.Study:
        """Rebuilt from the stored trials, so that a stopped search goes on where it was."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(
            direction="maximize" if direction(self.metric) > 0 else "minimize",
            sampler=optuna.samplers.TPESampler(seed=len(trials), n_startup_trials=STARTUP_TRIALS),
            pruner=optuna.pruners.MedianPruner(STARTUP_TRIALS, n_warmup_steps=4),
        )
        for trial in trials:
            self.teach(study, trial)
        return study

    def teach(self, optimiser: optuna.Study, trial: Trial) -> None:
        if trial.score is None:
            return
        params = {n: v for n, v in self._searched(trial).items() if _holds(self.space[n], v)}
        is_whole = trial.outcome is Outcome.VALIDATED
        optimiser.add_trial(
            optuna.trial.create_trial(
                state=TrialState.COMPLETE if is_whole else TrialState.PRUNED,
                value=trial.score,
                params=params,
                distributions={name: self.space[name] for name in params},
                intermediate_values=dict(enumerate(trial.points)),
            )
        )

    def importances(self, trials: list[Trial]) -> dict[str, float]:
        """How much each setting mattered, as shares. Empty while there are too few trials."""
        scored = [replace(t, outcome=Outcome.VALIDATED) for t in trials[1:] if t.score is not None]
        if len(scored) < FEWEST_TO_EXPLAIN:
            return {}
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.3)
        return optuna.importance.get_param_importances(self.optimiser(scored), evaluator=evaluator)

    def summary(self, trials: list[Trial]) -> dict[str, Any]:
        best = self.best(trials)
        return {
            "id": best and best.id,
            "model": self.model,
            f"valid_{self.metric}": best and best.score,
            f"default_valid_{self.metric}": trials[0].score if trials else None,
            "settings": best.settings if best else {},
            "trials": len(trials),
            "pruned": sum(trial.outcome is Outcome.DROPPED for trial in trials),
            "seconds": sum(trial.seconds for trial in trials),
            "importance": self.importances(trials),
            "error": self.error(trials),
        }

    def error(self, trials: list[Trial]) -> str | None:
        """Why the defaults failed, if no trial has finished."""
        runs = [] if self.best(trials) else self.store.runs(trial.id for trial in trials[:1])
        return next((run.error for run in runs), None)

    def _searched(self, trial: Trial) -> dict[str, Any]:
        values = trial.settings or self.request.plan(self.model).settings
        return {n: as_text(values[n]) if n == "layers" else values[n] for n in self.space}


def studies_of(store: Store, request: Request, budget: float) -> list[Study]:
    return [Study(store, request, model, budget) for model in request.models]


def tuning_warnings(request: Request) -> list[Finding]:
    return [OptionNote.TUNES_ONE_SEED(option="seeds")] if request.seeds > 1 else []


def _to_stored(trial: Trial) -> dict[str, Any]:
    return {
        "run": trial.id,
        "settings": trial.settings,
        "state": next(state for state, each in STORED_STATES.items() if each is trial.outcome),
        "score": trial.score,
        "scores_by_epoch": trial.points,
        "seconds": trial.seconds,
    }


def _from_stored(run: str, state: str, scores_by_epoch: list[float], **same: Any) -> Trial:
    return Trial(run, outcome=STORED_STATES[state], points=scores_by_epoch, **same)


def _distribution(kind: str, span: tuple[Any, ...]) -> BaseDistribution:
    """A range that spans a factor of ten is searched on a log scale."""
    if kind not in ("whole", "number"):
        return CategoricalDistribution(span)
    low, high = span
    numbers = IntDistribution if kind == "whole" else FloatDistribution
    return numbers(low, high, log=0 < 10 * low <= high)


def _holds(distribution: BaseDistribution, value: Any) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    return distribution.low <= value <= distribution.high
