"""What is on Compare: the runs for the knobs as they stand, those before, and the pinned ones.

All three are named in the set-up, so that a link shows everyone the same.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any
from urllib.parse import parse_qsl, urlencode

from recsys_core.errors import ArenaError, InputError
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.options import RUN_SPECS
from recsys_core.experiments.request import Request
from recsys_core.knobs.changes import Change
from recsys_core.knobs.positions import Knob, knobs_of
from recsys_core.settings import as_text, parse_settings
from recsys_core.store.runs import Plan, Run, protocol_key
from recsys_core.store.selections import Selection, stop_unwatched
from recsys_core.ui.setup import LINK_SPECS, SETTING_SPECS, Setup
from recsys_core.workers.pool import Pool

DEFAULTS = "defaults"
SMALL_ROWS = 250_000  # up to here a training takes seconds, so none needs a click of its own
# The most that a training may have taken for its neighbours to be trained.
PREFETCH_SECONDS, PREFETCH_RUNS = 30, 15


class Trainings:
    request: Request
    now: list[Plan]
    before: list[Plan]
    knobs: list[Knob]
    refusal = ""  # why the knobs as they stand cannot be trained
    _older: str | None = None  # the settings that came before those before

    def __init__(self, pool: Pool, selection: Selection, setup: Setup, request: Request) -> None:
        self.store, self.pool, self.selection, self.setup = pool.store, pool, selection, setup
        self._arrive(request)
        self._asked = [plan.id for plan in self.now]  # a reload must not lose what to cancel

    @property
    def arena(self) -> str:
        return protocol_key(self.request.data.key, self.request.protocol)

    @property
    def is_small(self) -> bool:
        return self.request.data.rows <= SMALL_ROWS

    @property
    def is_live(self) -> bool:
        return bool(self.setup.values.get("live", self.is_small))

    @property
    def pinned(self) -> tuple[str, ...]:
        return self.setup.values.get("pinned", ())

    def follow(self, request: Request) -> None:
        """The set-up has changed by a step, so what was now may become before."""
        if request == self.request:
            return
        if protocol_key(request.data.key, request.protocol) != self.arena:
            asked = [(each.data.key, each.protocol.task.key) for each in (request, self.request)]
            self.setup.forget("before", *(["metric"] if asked[0] != asked[1] else []))
            self.request, self._older = request, None
            self.show_pinned(self.selection.pinned(self.arena))
        elif self._moves_on_to(request):
            self._older = self.setup.values.get("before")
            self.setup.values["before"] = settings_text(self.request.chosen)
        self._arrive(request)
        if self.before and [plan.id for plan in self.before] == [plan.id for plan in self.now]:
            self.setup.choose("before", self._older)  # back from a position that was never trained
            self._arrive(request)

    def jump(self, request: Request) -> None:
        """The set-up is a whole new one, and says itself what came before."""
        self._older = None
        self._arrive(request)
        self.show_pinned(self.pinned)

    def adopt(self, request: Request) -> None:
        """The controls have been set to a run. Its model has a before only if that was trained."""
        self.setup.forget("before")
        with suppress(InputError):
            earlier = [plan.id for plan in replace(request, chosen=self.request.chosen).plans()]
            is_trained = sum(run.finished for run in self.store.runs(earlier)) == len(earlier)
            if is_trained and earlier != [plan.id for plan in request.plans()]:
                self.setup.values["before"] = settings_text(self.request.chosen)
        self.jump(request)

    def show_pinned(self, ids: Iterable[str]) -> None:
        """The browser's own pins are left alone, so that someone else's link cannot undo them."""
        runs = self.store.runs(ids)
        kept = tuple(run.id for run in runs if run.plan.protocol_key == self.arena)
        self.setup.choose("pinned", kept or None)

    def pin(self, ids: Iterable[str]) -> None:
        ids = list(ids)
        self.selection.add(ids)
        self.show_pinned([*self.pinned, *ids])

    def unpin(self, ids: Collection[str]) -> None:
        self.selection.add(ids, hidden=True)
        self.show_pinned(run for run in self.pinned if run not in ids)

    def clear(self) -> None:
        self.selection.clear(self.arena)
        self.setup.forget("before", "pinned")
        self._arrive(self.request)

    def board(self) -> Leaderboard:
        roles: dict[str, str] = {}
        for role, plans in ("now", self.now), ("before", self.before):
            roles |= {plan.id: role for plan in plans if plan.id not in roles}
        roles |= {run: "pinned" for run in self.pinned if run not in roles}
        data, protocol = self.request.data, self.request.protocol
        board = Leaderboard(self.store, data, protocol, list(roles), roles, self.labels(roles))
        if unasked := [run.id for run in board.runs if run.prefetched]:  # begun since the move
            self.store.keep(unasked)
        return board

    def labels(self, roles: Mapping[str, str]) -> dict[str, str]:
        """In a race of several models, what all of them share is said once, by the controls."""
        if len(self.request.models) < 2 or "pinned" in roles.values():
            return {}
        moved = self.change().settings
        return {
            plan.id: self.request.label(
                plan.model, {name: value for name, value in plan.changed.items() if name in moved}
            )
            for plan in (*self.now, *self.before)
        }

    def knob_runs(self) -> list[Run]:
        """Those that are stored, at any position of any knob."""
        return self.store.runs(run for knob in self.knobs for run in chain(*knob.ids.values()))

    def change(self) -> Change:
        return Change(self.store, self.request.data, self.now, self.before)

    def submit(self, plans: Sequence[Plan], background: bool = False) -> None:
        """With the simple rules, and without what would only diverge again."""
        diverged = {run.id for run in self.store.runs(plan.id for plan in plans) if run.diverged}
        plans = [*self.request.baselines(), *(plan for plan in plans if plan.id not in diverged)]
        self.pool.submit(plans, self.selection.browser, background=background)

    def train(self) -> None:
        if self.refusal:
            raise InputError(self.refusal)
        stored = {run.id for run in self.store.runs(plan.id for plan in self.before)}
        earlier = [plan for plan in self.before if self.is_small and plan.id not in stored]
        replaced, self._asked = self._asked, [plan.id for plan in self.now]
        self.submit([*self.now, *earlier])
        if earlier:
            self._record(self.before, _read_settings(self.setup.values["before"]))
        self._record(self.now, self.request.chosen)
        self.cancel_prefetch()
        if self.is_live:
            stop_unwatched(self.store, replaced)

    def will_prefetch(self) -> bool:
        """The neighbours wait until the knobs' own runs are done, and show that they are cheap."""
        runs = [run for run in self.store.runs(plan.id for plan in self.now) if run.finished]
        seconds = sum(run.worker_seconds for run in runs)
        is_cheap = seconds <= PREFETCH_SECONDS and len(runs) <= PREFETCH_RUNS
        return self.is_live and not self._prefetched and is_cheap and 0 < len(runs) == len(self.now)

    def prefetch(self) -> None:
        """The knob that was moved last is the likeliest to be moved again."""
        moved = self.change().settings
        knobs = sorted(self.knobs, key=lambda knob: knob.name not in moved)
        plans = [plan for knob in knobs for plan in knob.plans_at(knob.neighbours())]
        self.pool.prefetch(plans, self.selection.browser)
        self._prefetched = True

    def cancel_prefetch(self) -> None:
        self.pool.prefetch([], self.selection.browser)
        self._prefetched = False

    def _arrive(self, request: Request) -> None:
        self.request, self.now, self.before, self._prefetched = request, [], [], False
        self.refusal = "" if request.models else "Choose at least one model in the sidebar."
        try:
            self.now = request.plans()
        except InputError as error:
            self.refusal = error.reason
        if text := self.setup.values.get("before"):
            try:
                self.before = replace(request, chosen=_read_settings(text)).plans()
            except InputError as error:
                self.setup.refuse("before", error.reason)
        self.knobs = knobs_of(request, self.now, self.before)
        with suppress(ArenaError):
            self.store.keep(plan.id for plan in self.before)
            if self.store.runs(plan.id for plan in self.now):
                self._record(self.now, request.chosen)

    def _record(self, plans: list[Plan], settings: Mapping[str, Any]) -> None:
        others = {name: v for name, v in self.setup.values.items() if name in RUN_SPECS}
        chosen = {**settings, **others, "models": self.request.models}
        setup = {name: as_text(value) for name, value in chosen.items()}
        self.selection.record(self.arena, setup, [plan.id for plan in plans])

    def _moves_on_to(self, request: Request) -> bool:
        """A position that was only passed through is no before."""
        with suppress(InputError):
            moved = replace(self.request, chosen=request.chosen).plans()
            if [plan.id for plan in moved] == [plan.id for plan in self.now]:
                return False
        runs = self.store.runs(plan.id for plan in self.now)
        if not runs or not self.is_live:
            return bool(runs)
        ended = sum(run.finished or run.diverged for run in runs)
        return ended >= (len(self.now) if self.before else 1)


def controls_for(request: Request, plans: Sequence[Plan]) -> dict[str, str]:
    """As in a link. The settings of one of the runs: that which leaves the fewest others out."""
    ids, models = {plan.id for plan in plans}, dict.fromkeys(plan.model for plan in plans)

    def names(model: str, settings: dict[str, Any], seed: int) -> bool:
        with suppress(InputError):
            return replace(request, chosen=settings).plan(model, seed=seed).id in ids
        return False

    def reach(plan: Plan) -> tuple[list[str], int]:
        """The models, and the number of seeds, that its settings name among the runs."""
        first = plan.changed.get("seed", 0)
        named = [model for model in models if names(model, plan.changed, first)]
        most = sum(each.configuration == plan.configuration for each in plans)
        lacking = (
            n for n in range(1, most) if not all(names(m, plan.changed, first + n) for m in named)
        )
        return named, next(lacking, most)

    reaches = [(plan, *reach(plan)) for plan in reversed(plans)]
    plan, named, seeds = max(reaches, key=lambda each: len(each[1]) * each[2])
    chosen = {**plan.changed, "models": named or [plan.model]}
    if seeds > 1:
        chosen["seeds"] = min(seeds, int(RUN_SPECS["seeds"].high))
    return {name: as_text(value) for name, value in chosen.items() if name in LINK_SPECS}


def settings_text(settings: Mapping[str, Any]) -> str:
    texts = {name: as_text(settings[name]) for name in SETTING_SPECS if name in settings}
    return urlencode(texts) or DEFAULTS


def _read_settings(text: str) -> dict[str, Any]:
    pairs = [] if text == DEFAULTS else parse_qsl(text, keep_blank_values=True)
    return parse_settings(dict(pairs), SETTING_SPECS)
