"""Ways to put things on a page in which users' text stays text. Streamlit's own read Markdown."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from recsys_core.charts.curves import Curves
from recsys_core.charts.diagram import network_diagram
from recsys_core.charts.markup import asset
from recsys_core.charts.style import Figure
from recsys_core.errors import ArenaError, InputError
from recsys_core.registry.models import model_class
from recsys_core.settings import KNOBS, SPECS, as_text
from recsys_core.store.runs import Plan
from recsys_core.text.finding import Finding
from recsys_core.workers.pool import Pool
from recsys_core.workers.progress import COMPILING, Bar

ASSETS = Path(__file__).with_name("assets")
REFRESH_SECONDS = 0.25
own_asset = partial(asset, folder=ASSETS)


def chart(figure: Figure, key: str, height: int = 340) -> str | None:
    """Returns the `customdata` of a point that has just been clicked."""
    script = asset("draw.js") + own_asset("chart.js")
    component = st.components.v2.component("arena_chart", js=script, isolate_styles=False)
    data = {"figure": json.dumps(figure), "height": height, "fontSize": 12}
    return component(key=key, data=data, height=height, on_picked_change=ignore).get("picked")


def curves_chart(
    curves: Curves,
    key: str,
    large: bool = False,
    replay: Mapping[str, Any] | None = None,
    height: str = "400px",
) -> None:
    component = st.components.v2.component(
        "arena_curves",
        html='<div class="arena-chart curves"></div>\n',
        css=asset("curves.css"),
        js=asset("curves.js") + own_asset("live_curves.js"),
    )
    data = {"curves": json.dumps(curves), "height": height, "large": large, "replay": replay}
    component(key=key, data=data)  # it grows where its plots or their names need more room


def chart_row(figures: Sequence[tuple[str, Figure]], height: int = 340) -> None:
    for column, (key, figure) in zip(st.columns(len(figures)), figures, strict=True):
        with column:
            chart(figure, key, height)


def panel(markup: str, key: str, large: bool = False) -> str | None:
    """Shows HTML from the templates. Returns the action of a button that has just been pressed."""
    component = st.components.v2.component(
        "arena_panel",
        html='<div class="panel"></div>\n',
        css=asset("panel.css"),
        js=own_asset("update.js") + own_asset("panel.js"),
    )
    markup = f'<div class="large">{markup}</div>' if large else markup
    return component(key=key, data={"html": markup}, on_action_change=ignore).get("action")


def network_card(plan: Plan, key: str) -> None:
    """A model's diagram and equation, for the settings that it would be trained with."""
    model = model_class(plan.model)
    knobs = [f"{SPECS[n].label}: {as_text(plan.settings[n])}" for n in KNOBS if n in plan.settings]
    with st.container(border=True):
        st.html(f"<b>{html.escape(model.title)}.</b> {html.escape(model.summary)}")
        panel(network_diagram(plan), key)
        if model.equation:
            st.latex(model.equation)
        show_text(" · ".join(knobs))


def pressed_in(key: str) -> str | None:
    """What `panel` is about to return, for when the action cannot wait until it is drawn."""
    return st.session_state.get(key, {}).get("action")


def plain(text: str) -> str:
    """For a widget's label or help, which Streamlit reads as Markdown."""
    return re.sub(r"[\\`*_\[\]$<>~#:|]", r"\\\g<0>", text)


def show_text(text: str | Finding, kind: str = "note") -> None:
    """`kind` is note, text, heading, info, warning or error."""
    role = {"error": "alert", "warning": "alert", "heading": "heading"}.get(kind, "note")
    st.html(f'<div class="arena-{kind}" role="{role}">{html.escape(str(text)) or "&nbsp;"}</div>')


def show_warnings(warnings: Iterable[str | Finding]) -> None:
    for warning in warnings:
        show_text(warning, "warning")


@contextmanager
def show_errors() -> Iterator[None]:
    """Shows an error that was written for the user, and skips the rest of the block."""
    try:
        yield
    except ArenaError as error:
        show_text(error.reason if isinstance(error, InputError) else str(error), "error")


def live(draw: Callable[[], bool], active: bool, seconds: float = REFRESH_SECONDS) -> None:
    """Redraw while something is under way. `draw` returns whether it still is."""

    @st.fragment(run_every=seconds if active else None)
    def refreshed() -> None:
        with show_errors():
            if draw() != active:
                st.rerun()

    refreshed()


def progress_row(bar: Bar, is_active: bool, start: str, can_start: bool) -> bool:
    """A bar beside a button that starts the work, or stops it. Returns whether it was pressed."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if is_active:
            pressed = st.button("Stop", f"stop-{bar.key}", icon=":material/stop:")
        else:
            key, icon = f"start-{bar.key}", ":material/play_arrow:"
            pressed = st.button(start, key, type="primary", icon=icon, disabled=not can_start)
        if is_active or bar.state:  # an empty bar with no words would look stuck
            st.progress(min(bar.share, 1.0), bar.state)
    return pressed


def say_if_compiling(pool: Pool, is_waiting: bool) -> None:
    if is_waiting and pool.is_compiling:
        show_text(COMPILING, "info")
    else:
        st.empty()  # or all that follows would change place, and be drawn anew


def ignore() -> None:
    """A component reports only what it has a callback for."""
