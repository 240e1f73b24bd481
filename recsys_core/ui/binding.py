"""Ties a widget to a value that the session holds, although their messages cross on the way.

The browser sends every widget's value with each click and each refresh. So a value may be older
than what the page now shows, and a newer message may cut short the rerun that was to handle it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any

import streamlit as st

from recsys_core.ui.session import Session

BOUND = "bound widgets"
Apply = Callable[[Session, Any], None]


@dataclass
class _Bound:
    name: str
    value: Any  # as it was last shown or reported
    apply: Apply
    edition: int = 0
    was_changed: bool = False  # by its own report, since it was drawn

    @property
    def key(self) -> str:
        return f"{self.name}-{self.edition}" if self.edition else self.name


def bind(name: str, widget: Callable[..., Any], shown: Any, apply: Apply, **options: Any) -> Any:
    """A widget that shows `shown`, and whose changes go to `apply`."""
    state, widgets = st.session_state, st.session_state.setdefault(BOUND, {})
    last = widgets.get(name) or _Bound(name, shown, apply)
    # Moved by something else, such as Back, it becomes a new widget. The old one's value may be on
    # its way here, and would move it again.
    edition = last.edition + (last.value != shown and not last.was_changed)
    bound = replace(last, value=shown, apply=apply, edition=edition, was_changed=False)
    # A value set through the state is sent once, and a busy browser can miss it. The widget would
    # then start from its default and report that as a change. So `shown` is its default too, and
    # a widget that needs an empty default, to be clearable, is sent its value every time.
    resent = "value" in options and shown is not None
    if bound.key not in state or state[bound.key] != shown or resent:
        state[bound.key] = shown
    widgets[name] = bound
    options = _as_default(widget, shown, options) | options
    bound.value = widget(key=bound.key, on_change=_reported, **options)
    return bound.value


def take_changes(session: Session) -> None:
    """By value, since Streamlit calls back once at most, and also for what has left the page."""
    state = st.session_state
    for bound in list(state.get(BOUND, {}).values()):
        if (value := state.get(bound.key, bound.value)) != bound.value:
            bound.value, bound.was_changed = value, True
            bound.apply(session, value)


def _reported() -> None:
    session = Session.get()
    take_changes(session)
    session.settle()  # a control inside a live part reruns only that part


def _as_default(widget: Callable[..., Any], shown: Any, options: dict[str, Any]) -> dict[str, Any]:
    takes = signature(widget).parameters
    if "index" in takes:
        choices = list(options["options"])
        return {"index": choices.index(shown) if shown in choices else None}
    return {"default" if "default" in takes else "value": shown}
