"""Try everything within a time budget: race the models, tune the best few, and test the finalists.

Every run is a trial, which stops before the test. Only the finalists go on to it.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar
from weakref import WeakSet

import optuna

from recsys_core.data.feature_choice import (
    ALL,
    context_left_out_text,
    leaks_left_out_text,
    means_all,
    safe_features,
    unvouched_context,
)
from recsys_core.errors import InputError, UnavailableError
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.request import Request
from recsys_core.registry.models import model_class
from recsys_core.search.attempts import Attempt, Outcome, summary_of
from recsys_core.search.study import Study, Trial
from recsys_core.search.time_estimates import guess_seconds
from recsys_core.search.tuner import plan_of, tidy
from recsys_core.store.runs import TRIAL, Plan
from recsys_core.store.selections import stop_unwatched
from recsys_core.tasks.metrics import describe
from recsys_core.workers.local import POLL_SECONDS
from recsys_core.workers.pool import Pool

FINALISTS = 3
RACE_SHARE = 0.7  # of the budget, after which no untried model starts
MOST_FOR_FINALS = 0.25  # beside the leader's
TUNING_TURNS = (0, 1, 0, 2)  # places among the best: the leader gets every other trial


class Auto(threading.Thread):
    """`request.models` are those to try, and `request.chosen` is held fixed.

    `vouched` names features that are known beforehand, and so may be tried with the safe ones.
    """

    _searches: ClassVar[WeakSet["Auto"]] = WeakSet()

    def __init__(
        self,
        pool: Pool,
        request: Request,
        seconds: float,
        client: str = "",
        began: float | None = None,
        vouched: Sequence[str] = (),
    ) -> None:
        super().__init__(daemon=True)
        self.pool, self.store, self.client = pool, pool.store, client
        self.request, self.seconds = replace(request, seeds=1), seconds
        self._vouched = vouched
        self.began = began or time.monotonic()
        self.rules = [Attempt(plan, plan.label, is_rule=True) for plan in request.baselines()]
        self.attempts = [*self.rules, *self._candidates()]
        self.finalists: list[Plan] = []
        self.stopping = threading.Event()  # end early, with the best so far
        self.error: Exception | None = None
        self._studies: dict[Attempt, tuple[Study, optuna.Study]] = {}

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.began

    def best(self) -> list[Attempt]:
        """Each model's best attempt, the leader first."""
        scored = (attempt for attempt in self.attempts if attempt.score is not None)
        found: dict[str, Attempt] = {}
        for attempt in sorted(scored, key=lambda attempt: -attempt.merit):
            found.setdefault(attempt.model, attempt)
        return list(found.values())

    def board(self) -> Leaderboard:
        ids = [plan.id for plan in (*self.finalists, *self.request.baselines())]
        return Leaderboard(self.store, self.request.data, self.request.protocol, ids)

    @property
    def summary(self) -> str:
        leaks = self._left_out(self.request.data.telltale_features)
        notes = [leaks_left_out_text(leaks)] if leaks else []
        return " ".join(
            [summary_of(self.attempts, len(self.finalists)), *notes, *self.context_notes]
        )

    @property
    def context_notes(self) -> list[str]:
        data = self.request.data
        context = [name for name in unvouched_context(data) if name not in data.telltale_features]
        left = self._left_out(context)
        return [context_left_out_text(left)] if left else []

    @property
    def leader_text(self) -> str:
        metric = describe(self.request.protocol.task.metric).label
        best = (
            f"{a.label} leads, with a validation {metric} of {a.score:.4f}." for a in self.best()
        )
        return next(best, "")

    @property
    def activity(self) -> str:
        labels = "; ".join(attempt.label for attempt in self._with(Outcome.RUNNING))
        return "Testing the finalists" if self.finalists else f"Training {labels}" * bool(labels)

    def records(self) -> list[dict[str, Any]]:
        """Best on validation first."""
        in_order = sorted(self.attempts, key=lambda attempt: -attempt.merit)
        return [attempt.record(self.request.protocol.task.metric) for attempt in in_order]

    def wait(self, on_progress: Callable[[], object] = lambda: None) -> None:
        self.start()
        while self.is_alive():
            self.pool.raise_store_error()
            on_progress()
            self.join(0.2)
        if self.error:
            raise self.error

    def run(self) -> None:
        self._searches.add(self)
        try:
            self._search()
            self.finalists = [each.plan for each in self._finalists() if each.plan]
            self.store.keep(plan.id for plan in self.finalists)
            self._discard(keep=[])
            self.pool.submit(self.finalists, self.client)
            while not self.pool.closed and self.board().active:
                time.sleep(POLL_SECONDS)
                self._take_over(self.finalists, 0)
        except Exception as error:  # for whoever waits, who would otherwise see a short result
            self.error = error

    def _own_features(self, model: str) -> tuple[str, ...] | None:
        """Those that the search picks for the model. None if it takes none, or all are named."""
        wanted = self.request.chosen_for(model).get("features", [ALL])
        if "features" not in model_class(model).uses or not means_all(wanted):
            return None
        return safe_features(self.request.data, [*wanted, *self._vouched])

    def _left_out(self, names: Sequence[str]) -> list[str]:
        picks = [own for own in map(self._own_features, self.request.models) if own is not None]
        return [name for name in names if any(name not in own for own in picks)]

    def _choices(self, model: str) -> list[dict[str, Any]]:
        features, is_table = self._own_features(model), self.request.data.is_table
        if features is None or (is_table and not features):
            return [{}]
        # A click table has nothing but features.
        if is_table or "features" in self.request.chosen_for(model):
            return [{"features": features}]
        return [{}, {"features": features}]

    def _candidates(self) -> list[Attempt]:
        """Cheapest first."""
        request, data = self.request, self.request.data
        found: dict[str, Attempt] = {}
        for model in request.models:
            for choice in self._choices(model):
                try:
                    plan = request.plan(model, **choice)
                    found.setdefault(plan.id, Attempt(plan, plan.label))
                except UnavailableError as error:
                    title, reason = model_class(model).title, error.reason
                    found.setdefault(model, Attempt(None, title, Outcome.UNAVAILABLE, reason))
        own = [each for each in found.values() if not (each.plan and each.plan.is_baseline)]
        stored = {run.id for run in self.store.runs(found) if run.finished}

        def cost(plan: Plan | None) -> float:
            if not plan or plan.id in stored:
                return 0
            return guess_seconds(plan, data) * model_class(plan.model).relative_cost

        return sorted(own, key=lambda attempt: cost(attempt.plan))

    def _search(self) -> None:
        proposals = self._tuning_attempts()
        while not self.pool.closed:
            running = self._with(Outcome.RUNNING)
            for attempt in running:
                self._follow(attempt)
            if len(self._with(Outcome.RUNNING)) < len(self.pool.workers):
                if self._start_next(proposals):
                    continue
                if not self._with(Outcome.RUNNING):
                    break
            time.sleep(POLL_SECONDS)

    def _with(self, outcome: Outcome) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.outcome is outcome]

    def _time_left(self) -> float:
        """Before the finalists must go to the test."""
        if self.stopping.is_set():
            return 0
        costs = [attempt.seconds_to_finish for attempt in self._finalists()]
        finals = max([sum(costs) / len(self.pool.workers), *costs])
        return self.seconds - self.elapsed - finals

    def _best_models(self) -> list[Attempt]:
        """Two with the very same score are one model by two names, as MF and FM are on ids."""
        by_score = {each.score: each for each in reversed(self.best()) if not each.is_rule}
        return list(by_score.values())[::-1]

    def _finalists(self) -> list[Attempt]:
        found, spare = list[Attempt](), MOST_FOR_FINALS * self.seconds * len(self.pool.workers)
        for attempt in self._best_models()[:FINALISTS]:
            spare -= attempt.seconds_to_finish * bool(found)
            found += [attempt] * (spare >= 0)
        return found

    def _start_next(self, proposals: Iterator[Attempt | None]) -> bool:
        waiting, left = self._with(Outcome.WAITING), self._time_left()
        race_left = min(left, RACE_SHARE * self.seconds - self.elapsed)
        has_model = any(a.score is not None for a in self.attempts if not a.is_rule)
        if waiting and (waiting[0].is_rule or (race_left if has_model else left) > 0):
            attempt = waiting[0]
            attempt.fair_seconds = max(race_left, 0) * len(self.pool.workers) / len(waiting)
        else:
            for skipped in waiting:
                skipped.outcome = Outcome.NO_TIME
            if left <= 0 or not (proposed := next(proposals)):
                return False
            self.attempts.append(attempt := proposed)
        assert attempt.plan
        kind = 0 if attempt.is_rule else TRIAL
        self.pool.submit([attempt.plan], self.client, background=True, temporary=kind)
        attempt.outcome = Outcome.RUNNING
        return True

    def _follow(self, attempt: Attempt) -> None:
        assert attempt.plan
        self._take_over([attempt.plan], 0 if attempt.is_rule else TRIAL)
        attempt.update(self.store)
        if attempt.outcome is Outcome.RUNNING and not attempt.is_rule:
            rivals = self._best_models()
            left = self._time_left() - attempt.refit_seconds
            if left <= 0:
                attempt.outcome = Outcome.NO_TIME
            elif rivals and attempt.is_hopeless(rivals[0], left):
                attempt.outcome = Outcome.DROPPED if attempt.has_trend else Outcome.NO_TIME
            if attempt.outcome is not Outcome.RUNNING:
                stop_unwatched(self.store, set(attempt.ids) - self._held_by_others())
        if attempt.outcome is not Outcome.RUNNING:
            self._teach(attempt)
            self._discard(keep=[*self._best_models()[:FINALISTS], *self._with(Outcome.RUNNING)])

    def _discard(self, keep: list[Attempt]) -> None:
        """Dozens of trials would bury the runs that people chose, and fill the disk."""
        ids = (run for attempt in self.attempts if attempt not in keep for run in attempt.ids)
        trials = (run.id for run in self.store.runs(ids) if run.temporary == TRIAL)
        self.store.discard_temporary(set(trials) - self._held_by_others())

    def _held_by_others(self) -> set[str]:
        """Two browsers may be trying everything on the same data. The later one clears up."""
        others = (each for each in list(self._searches) if each is not self and each.is_alive())
        searching = (each for each in others if not each.finalists)
        return {run for each in searching for tried in list(each.attempts) for run in tried.ids}

    def _take_over(self, plans: list[Plan], temporary: int) -> None:
        """Another process may have been training these, and ended or cleared up."""
        self.store.recover()
        stored = {run.id: run.status for run in self.store.runs(plan.id for plan in plans)}
        lost = "interrupted" if temporary else None  # only a trial is taken to be cleared up
        if orphans := [plan for plan in plans if stored.get(plan.id, lost) == "interrupted"]:
            self.pool.submit(orphans, self.client, background=True, temporary=temporary)

    def _tuning_attempts(self) -> Iterator[Attempt | None]:
        """None when no further trial of the best few would fit in the time."""
        turn = 0
        while True:
            best = [each for each in self._best_models() if self._study(each)[0].space]
            found = None
            for _ in range(2 * len(TUNING_TURNS) * bool(best)):
                place, turn = TUNING_TURNS[turn % len(TUNING_TURNS)], turn + 1
                if found := self._propose(best[place % len(best)]):
                    break
            yield found

    def _propose(self, best: Attempt) -> Attempt | None:
        origin = best.origin or best
        if origin.seconds + origin.seconds_to_finish >= self._time_left():
            return None
        study, optimiser = self._study(origin)
        proposal = optimiser.ask(study.space)
        # It is taught as a stored trial would be, with its values rounded.
        optimiser.tell(proposal, state=optuna.trial.TrialState.FAIL)
        settings = {name: tidy(value) for name, value in proposal.params.items()}
        with suppress(InputError):  # too large for this machine
            plan = plan_of(study, settings)
            if all(plan.id not in attempt.ids for attempt in self.attempts):
                fair = 1.5 * origin.seconds
                return Attempt(
                    plan, plan.label, origin=origin, settings=settings, fair_seconds=fair
                )
        return None

    def _study(self, attempt: Attempt) -> tuple[Study, optuna.Study]:
        origin = attempt.origin or attempt
        if origin not in self._studies:
            assert origin.plan
            request = self.request.varied(
                origin.model, origin.plan.changed | _features_of(origin.plan)
            )
            study = Study(self.store, request, origin.model, self.seconds)
            self._studies[origin] = study, study.optimiser([_as_trial(origin)])
        return self._studies[origin]

    def _teach(self, attempt: Attempt) -> None:
        if attempt.origin:
            study, optimiser = self._study(attempt)
            study.teach(optimiser, _as_trial(attempt))


def _features_of(plan: Plan) -> dict[str, Any]:
    """Even if there are none, or a request for `all` would bring back what was left out."""
    return {name: value for name, value in plan.settings.items() if name == "features"}


def _as_trial(attempt: Attempt) -> Trial:
    """One that was dropped counts with its best point, so that the search keeps away from it."""
    score = attempt.best_point if attempt.score is None else attempt.score
    return Trial(attempt.ids[0], attempt.settings, "finished", score, [], attempt.seconds)
