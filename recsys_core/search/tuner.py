"""Spend a study's budget: Optuna proposes, the pool trains, and hopeless trials are cut short."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

import optuna

from recsys_core.errors import ArenaError, InputError
from recsys_core.experiments.request import Request
from recsys_core.registry.models import setting_specs
from recsys_core.search.study import Study, Trial
from recsys_core.settings import parse_settings
from recsys_core.store.runs import Plan, Run
from recsys_core.store.selections import stop_unwatched
from recsys_core.tasks.metrics import direction
from recsys_core.workers.local import POLL_SECONDS
from recsys_core.workers.pool import Pool

LEAST_TRIAL_SECONDS = 0.05


class Tuner(threading.Thread):
    """The first trial is the defaults, so tuning never ends below them."""

    def __init__(self, pool: Pool, study: Study, client: str = "") -> None:
        super().__init__(daemon=True)
        self.pool, self.store, self.study, self.client = pool, pool.store, study, client
        self.stopping = threading.Event()
        self.error: ArenaError | None = None
        self._tried: set[str] = set()  # runs that may still be temporary

    def run(self) -> None:
        try:
            self._search()
            self.store.keep(self._tried)  # the best, whose id is now reported
        except ArenaError as error:
            self.error = error

    def _search(self) -> None:
        study, trials = self.study, self.study.trials()
        optimiser = study.optimiser(trials)
        while study.progress(trials) < 1:
            proposal = optimiser.ask(study.space) if trials else None
            settings = {n: tidy(v) for n, v in proposal.params.items()} if proposal else {}
            try:
                plan = plan_of(study, settings)
            except InputError:  # too large for this machine
                trial: Trial | None = Trial("", settings, "failed", None, [], LEAST_TRIAL_SECONDS)
            else:
                self._tried.add(plan.id)
                seconds_left = study.budget * (1 - study.progress(trials))
                trial = self._try(plan, settings, proposal, seconds_left)
            if trial:
                study.add(trial)
                trials.append(trial)
                # Told as a stored trial, so that a search that goes on later knows the same.
                study.teach(optimiser, trial)
            if proposal:
                optimiser.tell(proposal, state=optuna.trial.TrialState.FAIL)
            self._discard_all_but(study.best(trials))
            if not trial:
                return

    def _try(
        self, plan: Plan, settings: dict[str, Any], proposal: optuna.Trial | None, seconds: float
    ) -> Trial | None:
        """None if the search was stopped first."""
        self.pool.submit([plan], self.client, background=True, temporary=bool(proposal))
        began, reported, sign = time.monotonic(), 0, direction(self.study.metric)
        while not self.pool.closed and not self.stopping.wait(POLL_SECONDS):
            run = next(iter(self.store.runs([plan.id])), None)
            if run is None or run.status in ("stopped", "interrupted"):
                return None
            scores, spent = self._scores(run), max(run.worker_seconds, LEAST_TRIAL_SECONDS)
            if run.status == "failed":  # a worker that died has recorded none of its time
                spent = max(spent, time.monotonic() - began)
            if not run.active:
                score = run.result["valid"][self.study.metric] if run.finished else None
                return Trial(run.id, settings, run.status, score, scores, spent)
            if not proposal:
                continue
            for epoch in range(reported, len(scores)):
                proposal.report(scores[epoch], epoch)
            reported = max(reported, len(scores))
            if spent >= seconds or proposal.should_prune():
                stop_unwatched(self.store, [run.id])
                best = max(scores, key=lambda score: sign * score, default=None)
                return Trial(run.id, settings, "pruned", best, scores, spent)
        if not self.pool.closed:
            stop_unwatched(self.store, [plan.id])
        return None

    def _scores(self, run: Run) -> list[float]:
        whole_epochs = (p for p in self.store.curve(run.id) if float(p["epoch"]).is_integer())
        return [point[self.study.metric] for point in whole_epochs]

    def _discard_all_but(self, best: Trial | None) -> None:
        """Hundreds of trials would bury the runs that people chose, and fill the disk."""
        kept = {best.run} if best else set()
        self.store.discard_temporary(self._tried - kept)
        self._tried &= kept


def plan_of(study: Study, settings: dict[str, Any]) -> Plan:
    return study.request.plan(study.model, **parse_settings(settings, setting_specs([study.model])))


def studies_of(pool: Pool, request: Request, budget: float) -> list[Study]:
    return [Study(pool.store, request, model, budget) for model in request.models]


def tune(
    pool: Pool, studies: Sequence[Study], on_progress: Callable[[], object] = lambda: None
) -> None:
    """Search until every study's budget is spent."""
    tuners = [Tuner(pool, study) for study in studies]
    for tuner in tuners:
        tuner.start()
    for tuner in tuners:
        while tuner.is_alive():
            pool.raise_store_error()
            on_progress()
            tuner.join(0.2)
        if tuner.error:
            raise tuner.error
    on_progress()


def tidy(value: Any) -> Any:
    """Two digits are all that matter, and they make a label that can be read."""
    return float(f"{value:.2g}") if isinstance(value, float) else value
