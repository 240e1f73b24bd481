"""What the filter and its caps cost, worked out beside the page so that the lists do not wait."""

import json
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict
from functools import lru_cache

from streamlit.delta_generator import DeltaGenerator

from recsys_core.errors import InputError
from recsys_core.experiments.filter_cost import FilterCost, filter_cost, why_unmeasured
from recsys_core.serving.filters import Filter
from recsys_core.store.runs import Run
from recsys_core.text.serving import CostNote
from recsys_core.ui.components import show_text
from recsys_core.ui.session import Session
from recsys_core.workers.pool import Pool

SECONDS_BETWEEN_LOOKS = 0.2
SECONDS_UNWATCHED = 5.0  # after which it stops, as the filter has changed or the tab has gone

_thread = ThreadPoolExecutor(1, "filter-cost")  # one, so that training keeps the other cores


class _Measuring:
    def __init__(self, pool: Pool, run: Run, wanted: str) -> None:
        self.pool, self.run, self.wanted = pool, run, Filter(**json.loads(wanted))
        self._start()

    def look(self) -> FilterCost | None:
        """None until it is measured. Only looking keeps it going."""
        self.looked = time.monotonic()
        if not (future := self.future).done():
            return None
        if (cost := future.result()) is None:
            self._start()
        return cost

    def _start(self) -> None:
        self.share, self.looked = 0.0, time.monotonic()
        self.future = _thread.submit(self._measure)

    def _measure(self) -> FilterCost | None:
        steps = filter_cost(self.pool.store, self.run, self.wanted)
        try:
            while time.monotonic() - self.looked < SECONDS_UNWATCHED and not self.pool.closed:
                self.share = next(steps)
        except StopIteration as end:
            return end.value
        return None


_measuring = lru_cache(maxsize=32)(_Measuring)


def show_filter_cost(
    session: Session, place: DeltaGenerator, label: str, run: Run, wanted: Filter
) -> None:
    """Call it last, as it waits. That spares the whole rerun in which polling would end."""

    def say(text: object, kind: str = "note") -> None:
        with place:
            show_text(str(text), kind)

    if not wanted.is_set:
        return
    if reason := why_unmeasured(run.plan.protocol):
        say(reason)
        return
    measuring = _measuring(session.pool, run, json.dumps(asdict(wanted), sort_keys=True))
    while not session.pool.closed:
        wait([measuring.future], SECONDS_BETWEEN_LOOKS)
        try:
            cost = measuring.look()
        except InputError:  # a slip in the filter, which the lists name
            place.empty()
            return
        except Exception:
            _measuring.cache_clear()  # so that the next visit tries again
            raise
        if cost:
            say(" ".join(map(str, cost.findings(label, wanted))), "info")
            return
        say(CostNote.MEASURING(run=label, share=measuring.share))  # which lets a click in
