"""What the buttons and knobs of Compare do. Each sends a verb and the words after it."""

import time
from urllib.parse import parse_qsl

import streamlit as st

from recsys_core.experiments.sample_users import draw_users
from recsys_core.knobs.presets import PRESETS, Preset
from recsys_core.settings import KNOBS, as_text
from recsys_core.store.runs import Run
from recsys_core.ui.compare import try_everything
from recsys_core.ui.compare.knobs import REFUSED
from recsys_core.ui.compare.results import COSTS, measure_costs
from recsys_core.ui.session import Session
from recsys_core.ui.setup import TRAINING_OPTIONS, opening_link
from recsys_core.ui.stopping import stop_runs
from recsys_core.ui.trainings import settings_text

FIRST_POINT_SECONDS = 0.15
KEPT_BY_PRESETS = ("live", "present", "x", "device")


def act(session: Session, action: str) -> bool:
    """Returns whether the sidebar and the notices have to be drawn again too."""
    setup, trainings, state = session.setup, session.trainings, st.session_state
    verb, _, rest = action.partition(" ")
    words = rest.split()
    state.pop(REFUSED, None)
    match verb:
        case "set" if words[0] in (*KNOBS, "live"):
            _set(session, words[0], rest.partition(" ")[2])
        case "train":
            session.wants_training = True
        case "resume" if words:
            trainings.submit([run.plan for run in _seeds(session, words[0])])
        case "stop" if words:
            session.store.stop(run.id for run in _seeds(session, words[0]))
        case "stop":
            _stop_all(session)
        case "fill":
            (knob,) = (knob for knob in trainings.knobs if knob.name == rest)
            trainings.submit(knob.plans_at(knob.stops), background=True)
        case "auto":
            try_everything.act(session, rest)
        case "measure":
            measure_costs(session)
        case "hide-costs":
            state.pop(COSTS, None)
        case "pin":
            trainings.pin(words)
        case "unpin":
            trainings.unpin(words)
        case "adopt" if runs := session.store.runs(words):
            session.put_on_knobs([run.plan for run in runs])
        case "adopt":
            setup.notices.append("That run has been deleted.")
        case "clear":
            trainings.clear()
        case "replay":
            state["replay"] = time.time()
        case "list":
            state["listed model"] = rest
        case "draw":
            split = session.store.datasets.split(session.data.key, session.request.protocol)
            setup.choose("user", draw_users(split, 1)[0])
        case "present":
            setup.choose("present", rest == "on" or None)
        case "restore":
            setup.forget(*TRAINING_OPTIONS)
            for name, text in parse_qsl(rest):
                setup.choose(name, text)
            session.has_moved = True
        case "reset":
            setup.forget(*(name for name in session.request.chosen if name not in KNOBS))
            session.has_moved = True
        case "preset":
            _open(session, _link_of(PRESETS[rest]) if rest else opening_link())
    session.settle()
    has_notices = session.shows_notices or bool(setup.notices)
    return has_notices or verb in ("present", "restore", "reset", "preset", "adopt")


def train_if_wanted(session: Session) -> None:
    wanted = session.wants_training or (session.has_moved and session.trainings.is_live)
    session.is_first_visit &= not session.has_moved
    session.wants_training = session.has_moved = False
    if not wanted:
        return
    session.trainings.train()
    # So that the answer to the move already has something to draw.
    deadline = time.monotonic() + FIRST_POINT_SECONDS
    while time.monotonic() < deadline:
        runs = session.store.runs(plan.id for plan in session.trainings.now)
        if any(run.progress or not run.active for run in runs):
            return
        time.sleep(0.005)


def _set(session: Session, name: str, text: str) -> None:
    """A value that is refused leaves the knob where it was."""
    if reason := session.setup.try_to_choose(name, text):
        st.session_state[REFUSED] = {name: reason[:300]}
        return
    session.has_moved = True
    if name == "live":
        session.trainings.cancel_prefetch()


def _seeds(session: Session, configuration: str) -> list[Run]:
    return [r for r in session.trainings.board().runs if r.plan.configuration == configuration]


def _stop_all(session: Session) -> None:
    """What is on the charts, and what is filling in the knobs' curves."""
    try_everything.act(session, "stop")
    board = session.trainings.board()
    session.store.stop(run.id for run in (*board.rules, *board.runs))
    stop_runs(session, (run.id for run in session.trainings.knob_runs() if not run.prefetched))


def _open(session: Session, link: dict[str, str]) -> None:
    own = session.setup.link()
    session.open_link({name: own[name] for name in KEPT_BY_PRESETS if name in own} | link)
    session.wants_training, session.is_first_visit = True, False


def _link_of(preset: Preset) -> dict[str, str]:
    link = {name: as_text(value) for name, value in preset.now.items()}
    return link | {"data": preset.data, "before": settings_text(preset.before)}
