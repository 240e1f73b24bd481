"""The top of Compare: the question, the headline, the four knobs with their curves, and Train."""

import time
from collections.abc import Mapping
from typing import Any

import streamlit as st

from recsys_core.charts.markup import asset, render
from recsys_core.charts.response import ResponseAxis, response_curves, stops_of
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.options import USUAL_AUTO_SECONDS
from recsys_core.knobs.changes import value_text
from recsys_core.knobs.headline import question
from recsys_core.knobs.notes import note_on, plain_words
from recsys_core.knobs.positions import Knob
from recsys_core.knobs.presets import PRESETS
from recsys_core.registry.models import MODELS, model_class
from recsys_core.settings import KNOBS, SPECS
from recsys_core.store.runs import Run
from recsys_core.text.nouns import nouns_for
from recsys_core.ui.compare.headline import headline
from recsys_core.ui.compare.try_everything import is_trying
from recsys_core.ui.components import ignore, own_asset
from recsys_core.ui.session import Session
from recsys_core.ui.setup import SETTING_SPECS

KEY, APPLIED, REPORT_IS_OPEN = "knobs", "knob actions applied", "report"
REFUSED = "refused knob values"  # why, by knob, until the next thing is done
STARTING_MS, RACING_MS, FILLING_MS = 100, 300, 700  # each refresh takes time from the workers
MS_PER_RUN = 10


def new_actions() -> list[str]:
    """What has been done in the panel since it was last drawn, oldest first."""
    sent, applied = st.session_state.get(KEY, {}).get("actions"), st.session_state.get(APPLIED, 0)
    fresh = [(number, action) for number, action in sent or () if number > applied]
    st.session_state[APPLIED] = fresh[-1][0] if fresh else applied
    return [action for _, action in fresh]


def knob_panel(session: Session, board: Leaderboard) -> None:
    """It also asks for the page's next refresh, for as long as anything is training."""
    knobs, task = session.trainings.knobs, board.protocol.task
    runs = {run.id: run for run in session.trainings.knob_runs()}
    baseline = board.baseline.result.get("valid", {}).get(task.metric) if board.baseline else None
    scores = [s for knob in knobs for own in knob.scores(runs).values() for s in own.values()]
    axis = ResponseAxis.of(scores, baseline, task)
    presenting = session.setup.values.get("present", False)
    held = {name: value for name, value in session.request.chosen.items() if name not in KNOBS}
    nouns = nouns_for(board.data.name)
    rule = [board.baseline.plan.model] if board.baseline else []
    racing_models = (*session.request.models, *(entry.model for entry in board.entries), *rule)
    under_way = {run.id for run in board.runs if run.finished or run.active or run.diverged}
    markup = render(
        "knobs.html",
        board=board,
        held=", ".join(f"{SETTING_SPECS[n].label} {value_text(v)}" for n, v in held.items()),
        question=question(board.data, board.protocol),
        size=board.data.size_text.replace(" user", f" {nouns.user}").replace(
            " item", f" {nouns.item}"
        ),
        headline=headline(session, board),
        models={key: model_class(key) for key in racing_models if key in MODELS},
        needs_training=not all(plan.id in under_way for plan in session.trainings.now),
        presets=PRESETS,
        knobs=[_shown(session, knob, runs, axis) for knob in knobs],
        baseline=None if baseline is None else axis.height(baseline)[0],
        presenting=presenting,
        is_trying=is_trying(session),
        auto_seconds=session.setup.values.get("seconds", USUAL_AUTO_SECONDS),
        is_live=session.trainings.is_live,
        can_stop=board.active or any(run.active and not run.prefetched for run in runs.values()),
        can_replay=not board.active and any(run.finished for run in board.runs),
    )
    filling = any(run.active for run in runs.values()) or session.trainings.will_prefetch()
    filling |= is_trying(session)
    filling &= not st.session_state.get(REPORT_IS_OPEN)  # a refresh would void its download
    has_begun = any(run.progress for run in board.runs if run.active)
    racing = RACING_MS + MS_PER_RUN * len(board.runs) if has_begun else STARTING_MS
    idle = FILLING_MS if filling else 0
    data = {
        "html": markup,
        "applied": st.session_state.get(APPLIED, 0),
        "presenting": presenting,
        "refreshMs": racing if board.active else idle,
        "sent": time.time(),  # unchanged data would not reach the script, which must ask again
    }
    component = st.components.v2.component(
        "arena_knobs",
        html='<div class="panel"></div>\n',
        css=asset("panel.css") + own_asset("knobs.css"),
        js=own_asset("update.js") + own_asset("knobs.js"),
    )
    component(key=KEY, data=data, on_actions_change=ignore, on_tick_change=ignore)


def _shown(
    session: Session, knob: Knob, runs: Mapping[str, Run], axis: ResponseAxis
) -> dict[str, Any]:
    own = [runs.get(run) for seeds in knob.ids.values() for run in seeds]
    asked = [run for run in own if run and run.active and not run.prefetched]
    standing = {plan.id for plan in session.trainings.now + session.trainings.before}
    values, chosen = set(map(value_text, knob.values.values())), session.request.chosen
    return {
        "name": knob.name,
        "spec": SPECS[knob.name],
        "value": "".join(values) if len(values) < 2 else value_text(chosen.get(knob.name, "auto")),
        "plain_words": plain_words(knob),
        "refusal": st.session_state.get(REFUSED, {}).get(knob.name),
        "position": knob.position,
        "stops": stops_of(knob, runs),
        "step": round(100 / (len(knob.stops) - 1), 2),
        "curves": response_curves(knob, runs, axis),
        "waiting": sum(run.id not in standing for run in asked),
        "has_gaps": not all(run and (run.finished or run.diverged) for run in own),
        "note": note_on(knob, session.store, runs),
    }
