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
    context_left_out,
    leaks_left_out,
    unvouched_context,
)
from recsys_core.errors import InputError
from recsys_core.experiments.leaderboard import Leaderboard, doubt_about
from recsys_core.experiments.request import Request
from recsys_core.metrics import describe
from recsys_core.registry.models import model_class
from recsys_core.search.line_up import LineUp, often_wins
from recsys_core.search.loop import Search
from recsys_core.search.study import Study
from recsys_core.search.trial import Outcome, Trial
from recsys_core.store.runs import Plan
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
DOUBT = 2  # a guess at a trial's seconds may be so many times too high, or too low
PRIOR_SECONDS = 5  # taken as guessed right, so that a few short trials do not set the pace
OVERRUN = 0.05  # of the budget, for the sake of testing a runner-up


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
        self._line_up, self._offered_text = LineUp(self.store, self.request, vouched), set[str]()
        self.trials = [*map(Trial.of, request.baselines()), *self._line_up.race()]
        self.finalists: list[Plan] = []
        self._studies: dict[Trial, tuple[Study, optuna.Study]] = {}
        self._turns = cycle(TUNING_TURNS)

    # The policy

    def propose(self) -> list[Trial]:
        if self.finalists or len(self.running) >= len(self.pool.workers):
            return []
        if trial := self._next_in_race() or self._next_with_text() or self._next_tuning():
            return [trial]
        if self.running:
            return []
        best = self._finalists_in_time()
        self.finalists = [each.plan for each in best if each.plan]
        longest_first = sorted(best, key=lambda trial: -trial.seconds_to_finish)
        return [Trial.of(each.plan, is_final=True) for each in longest_first if each.plan]

    def cut_short(self, trial: Trial) -> Outcome | None:
        if trial.is_rule or trial.is_final:
            return None
        # It may become a finalist itself.
        own = trial.training_seconds * bool(self.request.protocol.refit)
        own += trial.pace * trial.guess.to_test
        rivals, left = self._best_models(), self._time_left(own)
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

    def _next_in_race(self) -> Trial | None:
        waiting = [trial for trial in self.trials if trial.outcome is Outcome.WAITING]
        if waiting and waiting[0].is_rule:
            return waiting[0]
        left, has_model, pace = self._time_left(), bool(self._best_models()), self._pace()
        race_left = min(left, RACE_SHARE * self.seconds - self.elapsed)
        fitting = [trial for trial in waiting if self._might_fit(trial, left, pace)]
        if not has_model and all(trial.is_rule for trial in self.running):
            fitting = fitting or waiting[:1]  # a guess is no reason to try nothing
        if not fitting and not has_model and self.running:
            return None  # these may yet fail, and leave the time to another
        if (race_left if has_model else left) <= 0:
            fitting = []
        if not fitting:
            for skipped in waiting:
                skipped.outcome = Outcome.NO_TIME
            return None
        # A model's second trial waits for its first, whose time tells whether it will fit.
        busy = {each.plan.model for each in self.running if each.plan}
        if not (free := [each for each in fitting if each.plan and each.plan.model not in busy]):
            return None
        trial, share = free[0], max(race_left, 0) * len(self.pool.workers) / len(fitting)
        trial.pace = pace
        trial.fair_seconds = max(share, DOUBT * trial.expected_seconds * often_wins(trial))
        return trial

    def _might_fit(self, trial: Trial, seconds_left: float, pace: float) -> bool:
        """By what the same model took with other features, or else by its guess."""
        assert trial.plan
        for other in self.trials if any(trial.guess) else ():
            if other.seconds and other.plan and other.plan.model == trial.plan.model:
                if other.outcome is Outcome.VALIDATED:
                    return self._has_time_for(other)
                if other.outcome is Outcome.NO_TIME:
                    return False
        is_on_gpu = trial.plan.device != "cpu" and model_class(trial.plan.model).uses_gpu
        return is_on_gpu or pace * sum(trial.guess) < DOUBT * seconds_left

    def _pace(self) -> float:
        """How many times their guess the trials take on this machine. At least 1."""
        timed = [t for t in self.trials if t.outcome is Outcome.VALIDATED and t.guess.to_validate]
        guessed = sum(trial.guess.to_validate for trial in timed)
        return max(1, (sum(t.seconds for t in timed) + PRIOR_SECONDS) / (guessed + PRIOR_SECONDS))

    def _next_with_text(self) -> Trial | None:
        for best in self._best_models()[:FINALISTS]:
            if best.plan and best.plan.model not in self._offered_text and self._has_time_for(best):
                self._offered_text.add(best.plan.model)
                if trial := self._line_up.with_text(best.plan.model):
                    trial.fair_seconds = DOUBT * best.seconds
                    return trial
        return None

    def _has_time_for(self, alike: Trial) -> bool:
        return alike.seconds + alike.seconds_to_finish < self._time_left()

    def _next_tuning(self) -> Trial | None:
        """None when no further trial of the best few would fit in the time."""
        if self._time_left() <= 0:
            return None
        best = [each for each in self._best_models() if self._study(each)[0].space]
        places = islice(self._turns, 2 * len(TUNING_TURNS)) if best else ()
        return next(filter(None, (self._tuning_of(best[n % len(best)]) for n in places)), None)

    def _tuning_of(self, best: Trial) -> Trial | None:
        origin = best.origin or best
        if not self._has_time_for(origin):
            return None
        study, optimiser = self._study(origin)
        proposal = optimiser.ask(study.space)
        # It is taught as a stored trial would be, with its values rounded.
        optimiser.tell(proposal, state=optuna.trial.TrialState.FAIL)
        settings, fair = study.rounded(proposal.params), 1.5 * origin.seconds
        with suppress(InputError):  # too large for this machine
            plan = study.plan(settings)
            if all(plan.id != trial.id for trial in self.trials):
                return self._line_up.trial_of(
                    plan, settings=settings, origin=origin, fair_seconds=fair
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

    def _time_left(self, one_more: float = 0) -> float:
        """Before the finalists must go to the test, perhaps with one more of this many seconds."""
        if self.stopping.is_set():
            return 0
        costs = [trial.seconds_to_finish for trial in self._likely_finalists()]
        finals = seconds_for_all([*costs, one_more], len(self.pool.workers))
        return self.seconds - self.elapsed - finals

    def _finalists_in_time(self) -> list[Trial]:
        """Without the runners-up that would make a search which is already late any later."""
        best, workers = self._likely_finalists(), len(self.pool.workers)
        costs = [trial.seconds_to_finish for trial in best]
        allowed = max(self.seconds - self.elapsed, sum(costs[:1])) + OVERRUN * self.seconds
        while seconds_for_all(costs[: len(best)], workers) > allowed:
            best.pop()
        return best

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
        picked = self._line_up.features.values()
        return [name for name in names if any(name not in own for own in picked)]


def lost_to(leader: Trial, trial: Trial, seconds_left: float) -> Outcome | None:
    """Once it has had its share of the time, a trial must be on course to catch the leader."""
    if not trial.run or trial.seconds < trial.fair_seconds or trial.run.progress >= 1:
        return None
    if len(trial.points) < 2:  # too slow to show a trend, unless it is nearly done
        is_near_end = (trial.run.seconds_left or 0) < seconds_left / 4
        is_due = trial.seconds > DOUBT * max(trial.fair_seconds, trial.expected_seconds)
        return Outcome.NO_TIME if is_due and not is_near_end else None
    merits = [trial.sign * point for point in trial.points]
    gain = max(merits) - max(merits[: max(1, len(merits) - TREND_EPOCHS)])
    is_behind = max(merits) + TRENDS_AHEAD * gain < trial.sign * (leader.best_point or 0)
    return Outcome.DROPPED if is_behind and not leader.is_doubted else None


def seconds_for_all(costs: Sequence[float], workers: int) -> float:
    """Of runs that are started longest first, each on the first worker that is free."""
    loads = [0.0] * workers
    for cost in sorted(costs, reverse=True):
        loads[loads.index(min(loads))] += cost
    return max(loads)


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
