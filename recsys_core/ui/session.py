"""One browser tab: its set-up, its data, and the runs on its charts."""

import re
import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from recsys_core.data.dataset import Summary
from recsys_core.errors import ArenaError, InputError
from recsys_core.experiments.request import Request
from recsys_core.readers.builtin.names import BUILT_IN, available_built_ins
from recsys_core.registry.models import MODELS
from recsys_core.server.auth import BROWSER_COOKIE
from recsys_core.server.shared_state import SharedState
from recsys_core.splits.protocol import PROTOCOL_SPECS
from recsys_core.store.bin import BinEntry
from recsys_core.store.runs import Plan
from recsys_core.store.selections import Selection
from recsys_core.text.phrases import listed
from recsys_core.ui.setup import REQUEST_SPECS, TIED_TO_DATA, TRAINING_OPTIONS, Setup, opening_link
from recsys_core.ui.trainings import Trainings, controls_for


@dataclass(frozen=True)
class LostData:
    """Data that the tab had to leave, as it was not in the store."""

    key: str
    name: str  # empty if the tab has never had it
    link: dict[str, str]  # the set-up that went with it
    is_own_doing: bool = False


class Session:
    page = ""
    shows_notices = False  # which stay until the whole page is drawn again

    def __init__(self) -> None:
        # A superseded rerun goes on in its own thread, and must not see a link half opened.
        self._changing = threading.RLock()
        server = SharedState.get()
        # Some hosts pass on no cookies, and a demo's visitors must not then be taken for one.
        unnamed = secrets.token_hex(16) if server.config.demo else "local"
        self.browser = str(st.context.cookies.get(BROWSER_COOKIE) or unnamed)
        self.shared = server.for_browser(self.browser)
        self.store, self.pool = self.shared.store, self.shared.pool
        self.selection = Selection(self.store, self.browser)
        self._remembered = self.selection.last_setup()
        link = st.query_params.to_dict()
        self.setup = Setup(link or self._remembered or opening_link())
        self.wants_training = self.has_moved = False
        self.just_deleted: BinEntry | None = None
        self.lost_data: LostData | None = None
        self._in_use: Summary | None = None
        self.confirmations = 0
        self._sweep_link: dict[str, str] | None = None
        self._as_opened: dict[str, str] | None = None  # the controls, as `open_in_compare` set them
        self.awaited_search: object = None  # whose finalists this tab will pin
        self.is_first_visit = self._remembered is None
        # Its links did not name the runs on the charts, and it recorded no trainings.
        is_from_first_release = link == self._remembered and not self.selection.has_trained()
        self._resolve()
        self.trainings = Trainings(self.pool, self.selection, self.setup, self.request)
        wanted, own = self.trainings.pinned, self.selection.pinned(self.trainings.arena)
        self.trainings.show_pinned(
            wanted if link and not is_from_first_release else [*wanted, *own]
        )
        if not self.selection.history(self.trainings.arena):  # said until new runs take their place
            wanted = (*wanted, *self.selection.outdated_pins(self.request.data.key))
        self._explain_absent(set(wanted) - set(self.trainings.pinned))
        self.publish()
        # A link must not be able to start hours of work on someone's own data.
        is_small = self.setup.values["data"] in BUILT_IN and self.request.seeds == 1
        self.wants_training = self.is_first_visit and is_small

    @classmethod
    def get(cls) -> "Session":
        session = st.session_state.get("session")
        if not session or session.pool.closed:  # as a demo's is, when its visitor stays away
            st.session_state["session"] = session = cls()
        session.shared.last_seen = time.monotonic()
        return session

    def _explain_absent(self, pinned: set[str]) -> None:
        found = self.store.runs(pinned)
        if missing := len(pinned) - len(found):
            self.setup.notices.append(f"{missing} of this link's pinned runs cannot be found here.")
        if found:
            self.setup.notices.append(
                f"Not shown, as they were judged in another way ({found[0].plan.description}): "
                f"{listed([run.label for run in found])}. Their figures are on Runs."
            )

    def settle(self) -> None:
        """Make the data, the request, the charts and the URL agree with the set-up."""
        with self._changing:
            self._resolve()
            self.trainings.follow(self.request)
            self.publish()

    def follow_url(self) -> None:
        """After Back or Forward. Any other rerun may bring a link that has since been replaced."""
        link, context = st.query_params.to_dict(), get_script_run_ctx()
        if link and link != self._remembered and getattr(context, "is_history_navigation", True):
            self.open_link(link)
            self.has_moved = self.page == "Compare"
            # Even if it is the same: an answer that crossed Back may have overwritten the address.
            st.query_params.from_dict(self.setup.link())

    def open_link(self, link: Mapping[str, str]) -> None:
        opened = Setup(link)
        with self._changing:
            self.setup.values, self.setup.notices = opened.values, opened.notices
            self._move_on()
            self._resolve()
            self.trainings.jump(self.request)
            self.publish()

    def publish(self) -> None:
        """Only a settled set-up, since Back comes to whatever has been in the URL."""
        link = self.setup.link()
        if st.query_params.to_dict() != link:
            st.query_params.from_dict(link)
        if link != self._remembered:
            with suppress(ArenaError):  # a full disk must not keep people from looking
                self.selection.remember(link)
            self._remembered = link

    def use_data(self, data: Summary | str | None) -> None:
        self.wants_training = False
        self.setup.leave_opening()
        self._move_on()
        self.setup.forget(*TIED_TO_DATA)
        self.setup.choose("data", name_in_links(data) if isinstance(data, Summary) else data)

    def _move_on(self) -> None:
        if not self.just_deleted:  # or Undo still needs it
            self.lost_data = None

    def put_on_knobs(self, plans: Sequence[Plan]) -> None:
        """Set the controls to a run on the charts, given as a plan for each seed."""
        if plans[0].model not in MODELS:
            raise InputError(f"{plans[0].label} has no model here, so the knobs cannot show it.")
        with self._changing:
            self._set_controls(plans)
            self.trainings.adopt(self.request)
        if plans[0].id not in {plan.id for plan in self.trainings.now}:
            self.setup.notices.append(
                f"The knobs have the settings of {plans[0].label}. It was trained on another "
                "device or by another version, so they stand for a new run."
            )

    def open_in_compare(self, plans: Sequence[Plan], on_knobs: Plan | None = None) -> None:
        """Put exactly these runs on the charts. Those that the controls cannot name are pinned."""
        protocol, data = plans[0].protocol, self.store.datasets.summary(plans[0].dataset)
        if data.key != self.data.key:
            self.use_data(data)
        self.wants_training = False
        self.setup.forget("present", *PROTOCOL_SPECS)
        known = [plan for plan in plans if plan.model in MODELS]
        if protocol.split == "none":  # a lesson's own: nothing is held out to compare on
            self.setup.values["models"] = tuple({p.model: 0 for p in known}) or ("mlp",)
            self.setup.values |= {name: plans[0].settings[name] for name in ("factors", "layers")}
            self.setup.notices.append(
                "The lesson trained on every rating, so its runs have nothing held out to compare "
                "on. Here the same network is trained with some ratings held out."
            )
            self.wants_training = True
            self._go_to_compare()
        self.setup.values |= protocol.options(data)
        if protocol.fold:
            self.setup.values["folds"] = protocol.fold + 1
            self.setup.notices.append("That run is of an earlier period. See “Over time” below.")
        self._resolve()
        if known:
            self._set_controls([on_knobs] if on_knobs else known)
        self.setup.forget("before")
        self.trainings.jump(self.request)
        now = {plan.id for plan in self.trainings.now}
        self.trainings.pin(plan.id for plan in plans if plan.id not in now)
        if protocol.is_outdated:
            self.setup.notices.append(
                "An earlier release judged those runs in another way, so they cannot be set beside "
                "new ones. Here are their settings, to train again."
            )
        else:
            self.pool.submit(Request(data, protocol, ()).baselines(), self.browser)
        self._go_to_compare()

    def resume_sweep(self) -> None:
        """Looking at a run moves the controls that a sweep holds. Coming back moves them back."""
        if self._sweep_link and self._as_opened == self._controls():
            self.open_link(self._sweep_link)
        self._sweep_link, self._as_opened = self.setup.link(), None

    def _go_to_compare(self) -> None:
        self._as_opened = self._controls()
        st.switch_page("pages/compare.py")

    def _controls(self) -> dict[str, str]:
        link = self.setup.link()
        return {name: link[name] for name in ("data", *REQUEST_SPECS) if name in link}

    def _set_controls(self, plans: Sequence[Plan]) -> None:
        self.setup.forget(*(name for name in TRAINING_OPTIONS if name != "device"))
        for name, text in controls_for(self.request, plans).items():
            self.setup.choose(name, text)
        self._resolve()

    def _resolve(self) -> None:
        self.data = self._in_use = self._chosen_data()
        self.request = self.setup.request(self.data)

    def _chosen_data(self) -> Summary:
        default, lost = available_built_ins()[0], self.lost_data
        name = self.setup.values.setdefault("data", default)
        try:
            if name in BUILT_IN:
                return self.shared.built_in(name)
            if not re.fullmatch("[0-9a-f]{16}", name):
                raise InputError(f"There is no data set called {name!r}.")
            if self.store.datasets.has(name):
                return self.store.datasets.summary(name)
            known_as = self._in_use.name if self._in_use and self._in_use.key == name else ""
            lost = LostData(name, known_as, self.setup.link())
        except ArenaError as error:
            if name == default:
                raise
            self.setup.refuse("data", str(error))
        self.use_data(default)
        self.lost_data = lost
        return self.shared.built_in(default)


def name_in_links(data: Summary) -> str:
    """A built-in name works on any machine; a key works wherever the same rows are stored."""
    is_built_in = data.name in BUILT_IN and data.source == {"source": data.name}
    return data.name if is_built_in else data.key
