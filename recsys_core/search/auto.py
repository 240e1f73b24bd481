"""Try everything within a time budget: race the models, tune the best few, and test the finalists.

Every trial stops before the test. Only the finalists go on to it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import optuna

from recsys_core.data.feature_choice import (
    ALL,
    context_left_out,
    feature_names,
    leaks_left_out,
    means_all,
    safe_features,
    unvouched_context,
)
from recsys_core.errors import InputError, UnavailableError
from recsys_core.experiments.leaderboard import Leaderboard, doubt_about
from recsys_core.experiments.request import Request
from recsys_core.metrics import describe
from recsys_core.registry.models import model_class
from recsys_core.search.loop import Search
from recsys_core.search.study import Study
from recsys_core.search.time_estimates import guess_seconds
from recsys_core.search.trial import Outcome, Trial
from recsys_core.store.runs import TRIAL, Plan
from recsys_core.text.finding import Finding
from recsys_core.text.runs import OptionNote
from recsys_core.text.search import Searched, TrialReason
from recsys_core.workers.pool import Pool
from recsys_core.workers.progress import Bar

FINALISTS = 3
RACE_SHARE = 0.7  # of the budget, after which no untried model starts
MOST_FOR_FINALS = 0.25  # beside the leader's
TUNING_TURNS = (0, 1, 0, 2)  # places among the best: the leader gets every other trial
TREND_EPOCHS = 3
TRENDS_AHEAD = 3  # a run is given this many times its latest gain to catch the leader
MOST_NAMED = 6


class Auto(Search):
    """`request.models` are those to try, and `request.chosen` is held fixed.

    `vouched` names features that are known beforehand, and so may be tried with the safe ones.
    """

    def __init__(
        self,
        pool: Pool,
        request: Request,
        seconds: float,
        client: str = "",
        began: float | None = None,
        vouched: Sequence[str] = (),
    ) -> None:
        super().__init__(pool, client, began)
        self.request, self.seconds = replace(request, seeds=1), seconds
        self.metric = request.protocol.task.metric
        idle = OptionNote.NO_EFFECT(option="seeds", models="auto")
        self.warnings = [idle] if request.seeds > 1 else []
        self._features = _picked_features(request, vouched)
        self.trials = [*map(Trial.of, request.baselines()), *self._line_up()]
        self.finalists: list[Plan] = []
        self._studies: dict[Trial, tuple[Study, optuna.Study]] = {}
        self._turns = cycle(TUNING_TURNS)

    # The policy

    def propose(self) -> list[Trial]:
        if self.finalists or len(self.running) >= len(self.pool.workers):
            return []
        if trial := self._next_in_race() or self._next_tuning():
            return [trial]
        if not self.running:
            self.finalists = [each.plan for each in self._likely_finalists() if each.plan]
        return [Trial.of(plan, is_final=True) for plan in self.finalists]

    def cut_short(self, trial: Trial) -> Outcome | None:
        if trial.is_rule or trial.is_final:
            return None
        refit_seconds = trial.seconds if self.request.protocol.refit else 0
        rivals, left = self._best_models(), self._time_left() - refit_seconds
        if left <= 0:
            return Outcome.NO_TIME
        return lost_to(rivals[0], trial, left) if rivals else None

    def learn(self, trial: Trial) -> None:
        if trial.run and trial.outcome is Outcome.VALIDATED:
            data = self.store.datasets.summary(self.request.data.key)
            if doubt := doubt_about(trial.run, data):
                trial.reason = TrialReason.TOO_GOOD(doubt=doubt)
        if trial.origin:
            study, optimiser = self._study(trial)
            study.teach(optimiser, _as_finished(trial))

    def worth_keeping(self) -> set[str]:
        kept: Sequence[Plan | Trial] = self.finalists or self._best_models()[:FINALISTS]
        return {each.id for each in kept}

    def bars(self) -> list[Bar]:
        doing = None
        if self.finalists:
            doing = Searched.TESTING()
        elif running := self.running:
            doing = Searched.TRAINING(labels="; ".join(trial.label for trial in running))
        return [Bar("", "Trying everything", min(self.elapsed / self.seconds, 1), str(doing or ""))]

    def _line_up(self) -> list[Trial]:
        """Each model at its defaults, in the order of the race: cheapest first."""
        found: dict[str, Trial] = {}
        for model in self.request.models:
            for choice in self._feature_choices(model):
                try:
                    plan = self.request.plan(model, **choice)
                    found.setdefault(plan.id, Trial.of(plan, temporary=TRIAL))
                except UnavailableError as error:
                    title, why = model_class(model).title, TrialReason.ERROR(error=error.reason)
                    skipped = Trial(outcome=Outcome.UNAVAILABLE, label=title, reason=why)
                    found.setdefault(model, skipped)
        stored = {run.id for run in self.store.runs(found) if run.finished}

        def cost(trial: Trial) -> float:
            if not trial.plan or trial.id in stored:
                return 0
            seconds = guess_seconds(trial.plan, self.request.data)
            return seconds * model_class(trial.plan.model).relative_cost

        return sorted((trial for trial in found.values() if not trial.is_rule), key=cost)

    def _feature_choices(self, model: str) -> list[dict[str, Any]]:
        """It also races without features, if that is how the request would train it."""
        picked, wanted = self._features.get(model), self.request.wanted_features(model)
        if picked is None or picked == feature_names(self.request.data, wanted):
            return [{}]
        return [{"features": picked}] if wanted else [{}, {"features": picked}]

    def _next_in_race(self) -> Trial | None:
        waiting = [trial for trial in self.trials if trial.outcome is Outcome.WAITING]
        left = self._time_left()
        race_left = min(left, RACE_SHARE * self.seconds - self.elapsed)
        if waiting and (waiting[0].is_rule or (race_left if self._best_models() else left) > 0):
            waiting[0].fair_seconds = max(race_left, 0) * len(self.pool.workers) / len(waiting)
            return waiting[0]
        for skipped in waiting:
            skipped.outcome = Outcome.NO_TIME
        return None

    def _next_tuning(self) -> Trial | None:
        """None when no further trial of the best few would fit in the time."""
        if self._time_left() <= 0:
            return None
        best = [each for each in self._best_models() if self._study(each)[0].space]
        places = islice(self._turns, 2 * len(TUNING_TURNS)) if best else ()
        return next(filter(None, (self._tuning_of(best[n % len(best)]) for n in places)), None)

    def _tuning_of(self, best: Trial) -> Trial | None:
        origin = best.origin or best
        if origin.seconds + origin.seconds_to_finish >= self._time_left():
            return None
        study, optimiser = self._study(origin)
        proposal = optimiser.ask(study.space)
        # It is taught as a stored trial would be, with its values rounded.
        optimiser.tell(proposal, state=optuna.trial.TrialState.FAIL)
        settings, fair = study.rounded(proposal.params), 1.5 * origin.seconds
        with suppress(InputError):  # too large for this machine
            plan = study.plan(settings)
            if all(plan.id != trial.id for trial in self.trials):
                return Trial.of(
                    plan, settings=settings, temporary=TRIAL, origin=origin, fair_seconds=fair
                )
        return None

    def _study(self, trial: Trial) -> tuple[Study, optuna.Study]:
        origin = trial.origin or trial
        if origin not in self._studies:
            plan = origin.plan
            assert plan
            # Even if there are none, or a request for `all` would bring back what was left out.
            features = {name: value for name, value in plan.settings.items() if name == "features"}
            request = self.request.varied(plan.model, plan.changed | features)
            study = Study(self.store, request, plan.model, self.seconds)
            self._studies[origin] = study, study.optimiser([_as_finished(origin)])
        return self._studies[origin]

    def _time_left(self) -> float:
        """Before the finalists must go to the test."""
        if self.stopping.is_set():
            return 0
        costs = [trial.seconds_to_finish for trial in self._likely_finalists()]
        finals = max([sum(costs) / len(self.pool.workers), *costs])
        return self.seconds - self.elapsed - finals

    def _likely_finalists(self) -> list[Trial]:
        """The leader, and the runners-up for as long as their tests fit in the time."""
        best = self._best_models()[:FINALISTS]
        spare = MOST_FOR_FINALS * self.seconds * len(self.pool.workers)
        while sum(trial.seconds_to_finish for trial in best[1:]) > spare:
            best.pop()
        return best

    def _best_models(self) -> list[Trial]:
        """Each model's best trial, the leader first.

        Two with the very same score are one model by two names, as MF and FM are on ids.
        """
        by_model: dict[str, Trial] = {}
        for trial in self._ranked():
            if trial.plan and trial.score is not None:
                by_model.setdefault(trial.plan.model, trial)
        by_score = {each.score: each for each in reversed(by_model.values()) if not each.is_rule}
        return list(by_score.values())[::-1]

    def _ranked(self) -> list[Trial]:
        """Best on validation first."""
        tried = (trial for trial in self.trials if not trial.is_final)
        return sorted(tried, key=lambda trial: -trial.merit)

    # What it has found

    def board(self) -> Leaderboard:
        ids = [plan.id for plan in (*self.finalists, *self.request.baselines())]
        return Leaderboard(self.store, self.request.data, self.request.protocol, ids)

    def records(self) -> list[dict[str, Any]]:
        return [
            {
                "label": trial.label,
                "outcome": trial.outcome.value,
                f"valid_{self.metric}": trial.score,
                "seconds": trial.seconds,
                "reason": str(trial.reason or ""),
            }
            for trial in self._ranked()
        ]

    @property
    def leader(self) -> Finding | None:
        metric = describe(self.metric).label
        scored = (trial for trial in self._ranked() if trial.score is not None)
        leads = (Searched.LEADS(label=t.label, metric=metric, score=t.score) for t in scored)
        return next(leads, None)

    @property
    def findings(self) -> list[Finding]:
        """What was tried, and what was not."""
        leaks = leaks_left_out(self._left_out(self.request.data.telltale_features))
        tried = [trial for trial in self.trials if not trial.is_final]
        tally = _tally(tried, len(self.finalists))
        return [tally, *_passed_over(tried), *leaks, *self.context_notes]

    @property
    def summary(self) -> str:
        return " ".join(map(str, self.findings))

    @property
    def context_notes(self) -> list[Finding]:
        data = self.request.data
        context = [name for name in unvouched_context(data) if name not in data.telltale_features]
        return context_left_out(self._left_out(context))

    def _left_out(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if any(name not in own for own in self._features.values())]


def lost_to(leader: Trial, trial: Trial, seconds_left: float) -> Outcome | None:
    """Once it has had its share of the time, a trial must be on course to catch the leader."""
    if not trial.run or trial.seconds < trial.fair_seconds or trial.run.progress >= 1:
        return None
    if len(trial.points) < 2:  # too slow to show a trend, unless it is nearly done
        is_near_end = (trial.run.seconds_left or 0) < seconds_left / 4
        return None if is_near_end or trial.seconds <= 2 * trial.fair_seconds else Outcome.NO_TIME
    merits = [trial.sign * point for point in trial.points]
    gain = max(merits) - max(merits[: max(1, len(merits) - TREND_EPOCHS)])
    is_behind = max(merits) + TRENDS_AHEAD * gain < trial.sign * (leader.best_point or 0)
    return Outcome.DROPPED if is_behind and not leader.is_doubted else None


def _picked_features(request: Request, vouched: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """By model, for those that take features and have not had them named one by one."""
    picked = {}
    for model in request.models:
        wanted = request.chosen_for(model).get("features", [ALL])
        if "features" in model_class(model).uses and means_all(wanted):
            picked[model] = safe_features(request.data, [*wanted, *vouched])
    return picked


def _as_finished(trial: Trial) -> Trial:
    """One that was dropped counts with its best point, so that the search keeps away from it."""
    score = trial.best_point if trial.score is None else trial.score
    return Trial(trial.id, trial.settings, Outcome.VALIDATED, score)


def _tally(trials: Sequence[Trial], finalists: int) -> Finding:
    if not finalists and not all(trial.is_rule for trial in trials):
        is_late = any(trial.outcome is Outcome.NO_TIME for trial in trials)
        return Searched.NONE_IN_TIME() if is_late else Searched.NONE_FINISHED()
    tried = [trial for trial in trials if trial.run and not trial.is_rule]
    tuned = sum(trial.origin is not None for trial in tried)
    dropped = sum(trial.outcome is Outcome.DROPPED for trial in tried)
    untuned = len(tried) - tuned
    return Searched.TRIED(untuned=untuned, tuned=tuned, dropped=dropped, finalists=finalists)


def _passed_over(trials: Sequence[Trial]) -> list[Finding]:
    """The models that have no score at their defaults, and why."""

    def untuned(outcome: Outcome) -> list[Trial]:
        return [trial for trial in trials if trial.outcome is outcome and not trial.origin]

    found = []
    if late := [trial.label for trial in untuned(Outcome.NO_TIME)]:
        kind = Searched.NO_TIME_FOR_MORE if late[MOST_NAMED:] else Searched.NO_TIME
        found.append(kind(labels="; ".join(late[:MOST_NAMED]), more=len(late[MOST_NAMED:])))
    found += [OptionNote.SKIPPED(reason=t.reason) for t in untuned(Outcome.UNAVAILABLE)]
    found += [Searched.FAILED(label=t.label, reason=t.reason) for t in untuned(Outcome.FAILED)]
    return found
