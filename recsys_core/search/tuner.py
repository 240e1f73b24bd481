"""Spend a study's budget: Optuna proposes one trial at a time, and prunes the hopeless."""

import optuna

from recsys_core.errors import InputError
from recsys_core.search.loop import Search
from recsys_core.search.study import Study
from recsys_core.search.trial import Outcome, Trial
from recsys_core.text.search import TrialReason
from recsys_core.workers.pool import Pool
from recsys_core.workers.progress import Bar

LEAST_TRIAL_SECONDS = 0.05


class Tuner(Search):
    """The first trial is the defaults, so tuning never ends below them."""

    def __init__(self, pool: Pool, study: Study, client: str = "") -> None:
        super().__init__(pool, client)
        self.study, self._recorded = study, study.trials()
        self._optimiser = study.optimiser(self._recorded)
        self._proposal: optuna.Trial | None = None  # None for the defaults
        self._proposed_at, self._epochs_reported = 0.0, 0

    def propose(self) -> list[Trial]:
        while not self.running and not self.stopping.is_set() and self._seconds_left > 0:
            self._proposed_at, self._epochs_reported = self.elapsed, 0
            self._proposal = self._optimiser.ask(self.study.space) if self._recorded else None
            settings = self.study.rounded(self._proposal.params) if self._proposal else {}
            try:
                plan = self.study.plan(settings)
            except InputError:  # too large for this machine
                self._record(Trial("", settings, Outcome.FAILED))
            else:
                return [Trial.of(plan, settings=settings, temporary=int(bool(self._proposal)))]
        return []

    def cut_short(self, trial: Trial) -> Outcome | None:
        if self.stopping.is_set():
            return Outcome.NO_TIME
        if not self._proposal:
            return None
        for epoch in range(self._epochs_reported, len(trial.points)):
            self._proposal.report(trial.points[epoch], epoch)
            self._epochs_reported += 1
        is_late = max(trial.seconds, LEAST_TRIAL_SECONDS) >= self._seconds_left
        return Outcome.DROPPED if is_late or self._proposal.should_prune() else None

    def learn(self, trial: Trial) -> None:
        was_taken_away = trial.reason and trial.reason.kind is not TrialReason.ERROR
        if was_taken_away or trial.outcome is Outcome.NO_TIME:
            self.stopping.set()
            return
        if trial.outcome is Outcome.DROPPED:
            trial.score = trial.best_point
        if trial.outcome is Outcome.FAILED:  # a worker that died has recorded none of its time
            trial.seconds = max(trial.seconds, self.elapsed - self._proposed_at)
        self._record(trial)

    def worth_keeping(self) -> set[str]:
        best = self.study.best(self._recorded)
        return {best.id} if best else set()

    def bars(self) -> list[Bar]:
        study, trials = self.study, self._recorded
        return [Bar(study.id, study.model, study.progress(trials), f"{len(trials)} trials")]

    def stop(self) -> list[str]:
        """Ends a search on a thread. Returns the runs that it alone had going."""
        running = {trial.id for trial in self.running}
        self.stopping.set()
        self.join(1)
        return list(running - {trial.id for other in self._others() for trial in other.running})

    @property
    def _seconds_left(self) -> float:
        return self.study.budget * (1 - self.study.progress(self._recorded))

    def _record(self, trial: Trial) -> None:
        trial.seconds = max(trial.seconds, LEAST_TRIAL_SECONDS)
        self.study.add(trial)
        self._recorded.append(trial)
        # Told as a stored trial, so that a search that goes on later knows the same.
        self.study.teach(self._optimiser, trial)
        if self._proposal:
            self._optimiser.tell(self._proposal, state=optuna.trial.TrialState.FAIL)
