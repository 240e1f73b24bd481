"""What the filter and its caps cost, worked out beside the page so that the lists do not wait."""

import json
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict
from functools import lru_cache

from recsys_core.errors import InputError
from recsys_core.experiments.filter_cost import FilterCost, filter_cost, why_unmeasured
from recsys_core.serving.filters import Filter
from recsys_core.store.runs import Run
from recsys_core.text.serving import CostNote
from recsys_core.ui.components import live, show_text
from recsys_core.ui.session import Session
from recsys_core.workers.pool import Pool

SECONDS_TO_WAIT, SECONDS_BETWEEN_LOOKS = 0.2, 0.5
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


def show_filter_cost(session: Session, label: str, run: Run, wanted: Filter) -> None:
    if not wanted.is_set:
        return
    if reason := why_unmeasured(run.plan.protocol):
        show_text(reason)
        return
    measuring = _measuring(session.pool, run, json.dumps(asdict(wanted), sort_keys=True))

    def draw() -> bool:
        try:
            cost = measuring.look()
        except InputError:  # a slip in the filter, which the lists name
            return False
        except Exception:
            _measuring.cache_clear()  # so that the next visit tries again
            raise
        if cost is None:
            show_text(CostNote.MEASURING(run=label, share=measuring.share))
        else:
            show_text(" ".join(map(str, cost.findings(label, wanted))), "info")
        return cost is None

    future = measuring.future
    wait([future], SECONDS_TO_WAIT)
    is_settled = future.done() and (future.exception() or future.result()) is not None
    live(draw, not is_settled, SECONDS_BETWEEN_LOOKS)
