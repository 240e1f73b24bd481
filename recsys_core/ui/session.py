"""One browser tab: its set-up, its data, and the runs on its charts."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from recsys_core.data.builtin import BUILT_IN, available_built_ins
from recsys_core.data.dataset import Summary
from recsys_core.data.protocol import PROTOCOL_SPECS
from recsys_core.errors import ArenaError, InputError
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.request import Request
from recsys_core.models.registry import MODELS
from recsys_core.server.auth import BROWSER_COOKIE
from recsys_core.server.shared_state import SharedState
from recsys_core.settings import as_text
from recsys_core.store.bin import BinEntry
from recsys_core.store.runs import Plan, protocol_key
from recsys_core.store.selections import Selection
from recsys_core.ui.setup import SETTING_SPECS, TIED_TO_DATA, Setup

FIRST_POINT_SECONDS = 0.15


class Session:
    data: Summary
    request: Request
    page = ""

    def __init__(self) -> None:
        self.shared = SharedState.get()
        self.store, self.pool = self.shared.store, self.shared.pool
        self.browser = str(st.context.cookies.get(BROWSER_COOKIE, "local"))
        self.selection = Selection(self.store, self.browser)
        self._remembered = self.selection.last_setup()
        link = st.query_params.to_dict()
        self.setup = Setup(link or self._remembered or {})
        self.wants_training = False
        self.just_deleted: BinEntry | None = None
        self.restored: set[str] = set()
        self.confirmations = 0
        self._moved_from: list[str] = []
        first_visit, is_new_link = self._remembered is None, link and link != self._remembered
        self.settle()
        # A link must not be able to start hours of work on someone's own data.
        is_small = self.setup.values["data"] in BUILT_IN and self.request.seeds == 1
        self.wants_training = first_visit and is_small
        if is_new_link:
            with suppress(InputError):
                self.selection.add(plan.id for plan in self.request.plans())

    @classmethod
    def get(cls) -> "Session":
        if "session" not in st.session_state:
            st.session_state["session"] = cls()
        return st.session_state["session"]

    def settle(self) -> None:
        """Make the data, the request and the URL agree with the set-up."""
        self.data = self._chosen_data()
        self.request = self.setup.request(self.data)
        self.publish()

    def publish(self) -> None:
        link = self.setup.link()
        if st.query_params.to_dict() != link:
            st.query_params.from_dict(link)
        if link != self._remembered:
            with suppress(ArenaError):  # a full disk must not keep people from looking
                self.selection.remember(link)
            self._remembered = link

    def use_data(self, data: Summary | str | None) -> None:
        self.wants_training = False
        self.setup.forget(*TIED_TO_DATA)
        self.setup.choose("data", name_in_links(data) if isinstance(data, Summary) else data)

    def board(self) -> Leaderboard:
        protocol = self.request.protocol
        hidden = self.selection.hidden_by_run(protocol_key(self.data.key, protocol))
        return Leaderboard(
            self.store, self.data, protocol, list(hidden), {r for r in hidden if hidden[r]}
        )

    def train(self) -> None:
        if not self.request.models:
            raise InputError("Choose at least one model in the sidebar.")
        ids = [plan.id for plan in self.request.plans()]
        if self.setup.values.get("live"):
            replaced = [r.id for r in self.store.runs(self._moved_from) if r.active]
            self.selection.withdraw(run for run in replaced if run not in ids)
        self.pool.submit(self.request.with_baseline(), self.browser)
        self.selection.add(ids)
        self._moved_from = ids
        self._await_first_point(ids)

    def open_in_compare(self, plans: Sequence[Plan], set_controls: bool = True) -> None:
        """Put the runs on the charts, and set the controls to what they have in common."""
        protocol, data = plans[0].protocol, self.store.datasets.summary(plans[0].dataset)
        if data.key != self.data.key:
            self.use_data(data)
        self.wants_training = False
        self.setup.forget("present", *PROTOCOL_SPECS)
        models = tuple(dict.fromkeys(plan.model for plan in plans if plan.model in MODELS))
        self.setup.values["models"] = models or ("mlp",)
        if protocol.split == "none":  # a lesson's own: nothing is held out to compare on
            self.setup.values |= {name: plans[0].settings[name] for name in ("factors", "layers")}
            st.switch_page("pages/compare.py")
        self.setup.values |= protocol.options
        for name in SETTING_SPECS if set_controls else ():
            chosen = {as_text(p.changed.get(name, "auto")) for p in plans if name in p.settings}
            if chosen:
                self.setup.choose(name, chosen.pop() if len(chosen) == 1 else None)
        self.pool.submit([Request(data, protocol, ()).baseline()], self.browser)
        self.selection.add(plan.id for plan in plans)
        st.switch_page("pages/compare.py")

    def _chosen_data(self) -> Summary:
        default = available_built_ins()[0]
        name = self.setup.values.setdefault("data", default)
        try:
            if name in BUILT_IN:
                return self.shared.built_in(name)
            if not re.fullmatch("[0-9a-f]{16}", name):
                raise InputError(f"There is no data set called {name!r}.")
            return self.store.datasets.summary(name)
        except ArenaError as error:
            if name == default:
                raise
            self.setup.refuse("data", str(error))
            self.use_data(default)
            return self.shared.built_in(default)

    def _await_first_point(self, ids: list[str]) -> None:
        """So that the answer to the click already has something to draw."""
        deadline = time.monotonic() + FIRST_POINT_SECONDS
        while time.monotonic() < deadline:
            under_way = [run for run in self.store.runs(ids) if run.active]
            if not under_way or any(run.progress for run in under_way):
                return
            time.sleep(0.005)


def name_in_links(data: Summary) -> str:
    """A built-in name works on any machine; a key works wherever the same rows are stored."""
    is_built_in = data.name in BUILT_IN and data.source == {"source": data.name}
    return data.name if is_built_in else data.key
