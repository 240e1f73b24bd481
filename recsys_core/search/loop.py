"""The one loop of every search: it starts trials, follows them, cuts them short and cleans up."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import ClassVar
from weakref import WeakSet

from recsys_core import compiling
from recsys_core.errors import StoreError
from recsys_core.search.trial import Outcome, Trial
from recsys_core.store.runs import TRIAL
from recsys_core.store.selections import stop_unwatched
from recsys_core.workers.local import POLL_SECONDS
from recsys_core.workers.pool import Pool
from recsys_core.workers.progress import Bar, Progress, Show


class Search(threading.Thread):
    """A subclass is a policy, and gives the five methods that come first.

    `run_to_end` runs searches in the foreground, and `start` runs one on a thread.
    """

    _under_way: ClassVar[WeakSet["Search"]] = WeakSet()

    def __init__(self, pool: Pool, client: str = "", began: float | None = None) -> None:
        """`began` is on the clock of `compiling.ANYWHERE`."""
        super().__init__(daemon=True)
        self.pool, self.store, self.client = pool, pool.store, client
        self.began = began or compiling.ANYWHERE.clock()
        self.trials: list[Trial] = []
        self.stopping = threading.Event()  # end early, with the best so far
        self.error: Exception | None = None  # of a search on a thread
        self._has_ended = False

    def propose(self) -> list[Trial]:
        """Those to start now. The search ends when there are none, and none is running."""
        raise NotImplementedError

    def cut_short(self, trial: Trial) -> Outcome | None:
        """What becomes of a running trial, unless it may go on."""
        return None

    def learn(self, trial: Trial) -> None:
        """Called once a trial has ended, however it did."""

    def worth_keeping(self) -> set[str]:
        """The temporary runs that stay. The rest would bury those that people chose."""
        return set()

    def bars(self) -> list[Bar]:
        raise NotImplementedError

    @property
    def elapsed(self) -> float:
        return compiling.ANYWHERE.clock() - self.began

    @property
    def running(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.outcome is Outcome.RUNNING]

    def run(self) -> None:
        try:
            while self.step():
                time.sleep(POLL_SECONDS)
        except Exception as error:  # for the page, which would otherwise show a short result
            self.error = error
            with suppress(StoreError):
                self.end()

    def step(self) -> bool:
        """Does whatever is due. Returns whether the search goes on."""
        while not self._has_ended and not self.pool.closed:
            self._under_way.add(self)
            self._follow()
            if proposed := self.propose():
                self.trials += [trial for trial in proposed if trial not in self.trials]
                self._submit(proposed)
            elif self.running:
                return True
            else:
                break
        self.end()
        return False

    def end(self) -> None:
        if not self._has_ended:
            self._has_ended = True
            self._under_way.discard(self)
            self.store.keep(self.worth_keeping())
            self._discard_all_but(set())

    def _submit(self, trials: list[Trial]) -> None:
        for (temporary, is_final), alike in groupby(trials, lambda t: (t.temporary, t.is_final)):
            plans = [trial.plan for trial in alike if trial.plan]
            self.pool.submit(plans, self.client, background=not is_final, temporary=temporary)
        for trial in trials:
            trial.outcome = Outcome.RUNNING

    def _follow(self) -> None:
        self.store.recover()
        runs = {run.id: run for run in self.store.runs(trial.id for trial in self.running)}
        for trial in self.running:
            run = runs.get(trial.id)
            # Another process may have been training it, and ended or cleared up.
            is_lost = run.status == "interrupted" if run else trial.temporary == TRIAL
            if is_lost:
                if not self.pool.closed:
                    self._submit([trial])
                continue
            trial.update(run, self.store)
            if trial.outcome is Outcome.RUNNING and (outcome := self.cut_short(trial)):
                trial.outcome = outcome
                if not any(trial.id == t.id for other in self._others() for t in other.running):
                    stop_unwatched(self.store, [trial.id])
            if trial.outcome is not Outcome.RUNNING:
                self.learn(trial)
                self._discard_all_but(self.worth_keeping() | {each.id for each in self.running})

    def _discard_all_but(self, kept: set[str]) -> None:
        """Two browsers may be searching the same data. The later one clears up."""
        kept = kept | {trial.id for other in self._others() for trial in other.trials}
        own = {t.id: t.temporary for t in self.trials if t.temporary and t.id not in kept}
        if spent := [run.id for run in self.store.runs(own) if run.temporary == own[run.id]]:
            self.store.discard_temporary(spent)

    def _others(self) -> list["Search"]:
        others = (each for each in list(self._under_way) if each is not self)
        return [each for each in others if each.store.home == self.store.home]


def run_to_end(searches: Sequence[Search], show: Show | None = None) -> None:
    """Side by side, on the pool that they share."""

    def step() -> Progress:
        going_on = [search.step() for search in searches]
        return Progress([bar for search in searches for bar in search.bars()], not any(going_on))

    try:
        searches[0].pool.wait(step, show)
    finally:
        for search in searches:
            with suppress(StoreError):
                search.end()
