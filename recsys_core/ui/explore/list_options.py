"""What Explore's lists leave out. One choice serves the lists on screen and their downloads."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import streamlit as st

from recsys_core.experiments.sample_users import ListOptions, exclusion_on_test
from recsys_core.serving.filters import RANGE_MARK, Filter, ItemColumn, item_columns
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import Split
from recsys_core.text.phrases import listed
from recsys_core.ui.components import plain, show_text
from recsys_core.ui.controls import choice
from recsys_core.ui.explore.chosen_runs import MOST_SEARCHED, item_titles
from recsys_core.ui.session import Session

LEFT_OUT = {
    "judged": "What the test left out",
    "training": "A user's training items",
    "seen": "All of a user's items",
    "nothing": "Nothing",
}
MOST_NAMED = 5


def list_options(session: Session, protocol: Protocol) -> ListOptions:
    exclude = session.setup.values.get("exclude", exclusion_on_test(protocol))
    if exclude == "judged" and not protocol.task.ranks:  # which is the same, and is not offered
        exclude = "seen"
    return ListOptions(exclude, _filter(session))


def exclusion_control(session: Session, protocol: Protocol, **more: Any) -> str:
    offered = {name: LEFT_OUT[name] for name in LEFT_OUT if name != "judged" or protocol.task.ranks}
    return choice("exclude", st.selectbox, offered, list_options(session, protocol).exclude, **more)


def filter_controls(session: Session, split: Split) -> None:
    look: dict[str, Any] = {"icon": ":material/filter_list:", "width": "stretch"}
    with st.popover("Filter the lists", key="filters", on_change="rerun", **look) as popover:
        if not popover.open:  # a large catalogue's titles are slow to send
            return
        wanted, titles = _filter(session), item_titles(split)
        about = f"The {MOST_SEARCHED:,} most popular items can be picked."
        for part, label in ("without", "Without these items"), ("only", "Only these items"):
            _pick(session, part, label, getattr(wanted, part) or [], titles, help=about)
        for name, column in item_columns(split.catalogue).items():
            _column_control(session, name, column, (wanted.where or {}).get(name, []))


def filter_summary(session: Session, split: Split) -> None:
    """The controls are folded away, so the page says what they do."""
    wanted, catalogue = _filter(session), split.catalogue
    if not wanted.is_set:
        return

    def title(item: str) -> str:
        codes = catalogue.item_codes
        return catalogue.titles[codes[item]] if item in codes else item

    parts = [
        f"{part} {listed([title(item) for item in items], MOST_NAMED)}"
        for part, items in (("only", wanted.only), ("without", wanted.without))
        if items
    ]
    for name, values in (wanted.where or {}).items():
        parts.append(f"{name} is {listed(values, MOST_NAMED, ' or ')}")
    with st.container(horizontal=True, vertical_alignment="center"):
        show_text(f"Filtered: {'; '.join(parts)}.", "info")
        st.button("Clear the filter", on_click=session.setup.forget, args=("filter",))


def _column_control(session: Session, name: str, column: ItemColumn, shown: list[str]) -> None:
    if not column.feature.is_number:
        values = sorted(column.items, key=lambda value: -len(column.items[value]))[:MOST_SEARCHED]
        _pick(session, f"where {name}", name, shown, {value: value for value in sorted(values)})
        return
    look = {"placeholder": f"A number, or a range such as 5{RANGE_MARK}10"}
    _widget(session, f"where {name}", st.text_input, name, ", ".join(shown), **look)


def _pick(
    session: Session, part: str, label: str, shown: list[str], names: dict[str, str], **more: Any
) -> None:
    names = {value: value for value in shown} | names
    look = {"options": list(names), "format_func": names.__getitem__, "select_all": False}
    look |= {"filter_mode": "contains", "placeholder": "Type to search", "width": 420}
    _widget(session, part, st.multiselect, label, shown, **look | more)


def _widget(
    session: Session, part: str, widget: Callable[..., Any], label: str, shown: Any, **more: Any
) -> None:
    key = f"filter-{session.data.key}-{part.encode().hex()}"

    def changed() -> None:
        value, parts = st.session_state[key], asdict(_filter(session))
        if isinstance(value, str):
            value = [text.strip() for text in value.split(",") if text.strip()]
        kind, _, column = part.partition(" ")
        if kind == "where":
            value = _without_empties((parts[kind] or {}) | {column: value})
        parts = _without_empties(parts | {kind: value})
        session.setup.choose("filter", json.dumps(parts, ensure_ascii=False) if parts else None)

    if st.session_state.get(key) != shown:
        st.session_state[key] = shown
    widget(plain(label), key=key, on_change=changed, **more)


def _without_empties(parts: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parts.items() if value}


def _filter(session: Session) -> Filter:
    """In a link it is JSON, as an id may hold a comma."""
    try:
        wanted = Filter(**json.loads(session.setup.values.get("filter", "{}")))
        lists = [wanted.only or [], wanted.without or [], *(wanted.where or {}).values()]
        if all(isinstance(each, list) and {*map(type, each)} <= {str} for each in lists):
            return wanted
    except (ValueError, TypeError, AttributeError):
        pass
    session.setup.refuse("filter", "The link's filter cannot be read.")
    return Filter()
