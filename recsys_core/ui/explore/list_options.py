"""What Explore's lists leave out. One choice serves the lists on screen and their downloads."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import lru_cache, partial
from typing import Any

import streamlit as st

from recsys_core.data.dataset import TITLES, Catalogue, Feature
from recsys_core.experiments.sample_users import LIST_LENGTH, ListOptions, exclusion_on_test
from recsys_core.serving.at_most import CapColumns
from recsys_core.serving.filters import Filter, ItemColumn, item_columns
from recsys_core.serving.number_ranges import RANGE_MARK
from recsys_core.splits.non_products import NonProducts
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import Split
from recsys_core.text.finding import Finding
from recsys_core.text.lists import NoProduct
from recsys_core.text.phrases import counted, listed, with_and
from recsys_core.ui.binding import bind
from recsys_core.ui.components import plain, show_text
from recsys_core.ui.controls import choice
from recsys_core.ui.explore.pickers import item_titles, offered
from recsys_core.ui.session import Session

LEFT_OUT = {
    "judged": "What the test left out",
    "training": "A user's training items",
    "seen": "All of a user's items",
    "nothing": "Nothing",
}
MOST_NAMED = 5
NO_CAP = "No cap"

_cap_columns = lru_cache(maxsize=1)(CapColumns)


def list_options(session: Session, protocol: Protocol) -> ListOptions:
    exclude = session.setup.values.get("exclude", exclusion_on_test(protocol))
    if exclude == "judged" and not protocol.task.ranks:  # which is the same, and is not offered
        exclude = "seen"
    return ListOptions(exclude, _filter(session))


def exclusion_control(session: Session, protocol: Protocol, **more: Any) -> str:
    labels = {name: LEFT_OUT[name] for name in LEFT_OUT if name != "judged" or protocol.task.ranks}
    return choice("exclude", st.selectbox, labels, list_options(session, protocol).exclude, **more)


def filter_controls(session: Session, split: Split) -> None:
    look: dict[str, Any] = {"icon": ":material/filter_list:", "width": "stretch"}
    with st.popover("Filter the lists", key="filters", on_change="rerun", **look) as popover:
        if not popover.open:  # a large catalogue's titles are slow to send
            return
        wanted = _filter(session)
        _cap_controls(session, split, wanted.at_most or {})
        picked = [*(wanted.without or ()), *(wanted.only or ())]
        titles = offered(item_titles(split), picked, "items", _key(session, "items"))
        for part, label in ("without", "Without these items"), ("only", "Only these items"):
            _pick(session, part, label, getattr(wanted, part) or [], titles)
        for name, column in item_columns(split.catalogue.with_every_item).items():
            _column_control(session, name, column, (wanted.where or {}).get(name, []))


def filter_summary(session: Session, split: Split) -> None:
    """The controls are folded away, so the page says what they do."""
    wanted = _filter(session)
    if not wanted.is_set:
        return
    parts = [
        f"{part} {listed(_titles(split.catalogue, items), MOST_NAMED)}"
        for part, items in (("only", wanted.only), ("without", wanted.without))
        if items
    ]
    for name, values in (wanted.where or {}).items():
        parts.append(f"{name} is {listed(values, MOST_NAMED, ' or ')}")
    for name, limit in (wanted.at_most or {}).items():
        feature = _columns(session, split).find(name)  # a link may name any
        sharing = _sharing(feature) if feature else f"per {name}"
        parts.append(f"at most {counted(limit, 'item')} {sharing}")
    with st.container(horizontal=True, vertical_alignment="center"):
        show_text(f"Filtered: {'; '.join(parts)}.", "info")
        st.button("Clear the filter", on_click=session.setup.forget, args=("filter",))


def show_list_notes(
    catalogue: Catalogue, by_run: Mapping[str, Sequence[Finding]], can_filter: bool = True
) -> None:
    """What lists leave out, with items by their titles. Unless all runs say so, whose it is."""
    runs: dict[str, list[str]] = {}
    non_products: dict[str, None] = {}
    for label, notes in by_run.items():
        for note in notes:
            if note.kind is NoProduct.IN_LISTS:
                non_products |= dict.fromkeys(note.figures["items"])
                continue
            if items := note.figures.get("items"):
                note = replace(note, figures={**note.figures, "items": _titles(catalogue, items)})
            runs.setdefault(str(note), []).append(label)
    for text, labels in runs.items():
        whose = "" if len(labels) == len(by_run) else f"For {with_and(labels)}. "
        show_text(whose + text, "warning")
    if non_products:
        with st.container(horizontal=True, vertical_alignment="center"):
            show_text(NoProduct.SHOWN(titles=_titles(catalogue, [*non_products])), "warning")
            if can_filter:
                label = "Leave it out" if len(non_products) == 1 else "Leave them out"
                leave_out_button(Session.get(), [*non_products], label)


def left_out_items(session: Session) -> list[str]:
    return _filter(session).without or []


def leave_out_button(session: Session, items: Sequence[str], label: str) -> None:
    """For items that look like no product. The catalogue's others go too, or they would move up."""

    def leave_out() -> None:
        every = session.store.datasets.catalogue(session.data.key).with_every_item
        codes = NonProducts(every, session.data.has_prices).among(range(len(every.item_ids)))
        without = [*left_out_items(session), *items, *(every.item_ids[code] for code in codes)]
        _change("without", session, list(dict.fromkeys(without)))
        session.publish()

    about = "With any other item that looks like no product. The filter on Explore lists them."
    st.button(
        plain(label), key="leave-out", help=about, on_click=leave_out, icon=":material/block:"
    )


def _titles(catalogue: Catalogue, items: Sequence[str]) -> list[str]:
    every = catalogue.with_every_item
    codes = every.item_codes
    return [every.titles[codes[item]] if item in codes else item for item in items]


def _columns(session: Session, split: Split) -> CapColumns:
    return _cap_columns(split.catalogue, session.data.read_as.columns.get("title"))


def _sharing(feature: Feature) -> str:
    """What the items that a cap counts together have in common."""
    if feature.is_text:
        return f"with similar {'titles' if feature.name == TITLES else feature.column}"
    return f"per value of {feature.column}" if feature.is_list else f"per {feature.column}"


def _cap_controls(session: Session, split: Split, at_most: Mapping[str, int]) -> None:
    if not (features := _columns(session, split).usable):
        return
    with st.container(horizontal=True, width=420, vertical_alignment="bottom"):
        for feature in features:
            shown = at_most.get(feature.column, 0)
            limits = sorted({shown, *range(LIST_LENGTH)})
            look = {"options": limits, "format_func": lambda n: str(n or NO_CAP), "width": 200}
            part, label = f"at_most {feature.column}", f"Cap on items {_sharing(feature)}"
            _widget(session, part, st.selectbox, label, shown, **look)


def _column_control(session: Session, name: str, column: ItemColumn, shown: list[str]) -> None:
    if not column.feature.is_number:
        part = f"where {name}"
        values = sorted(column.items, key=lambda value: -len(column.items[value]))
        names = offered({v: v for v in values}, shown, f"values of {name}", _key(session, part))
        _pick(session, part, name, shown, dict(sorted(names.items())))
        return
    look = {"placeholder": f"A number, or a range such as 5{RANGE_MARK}10"}
    _widget(session, f"where {name}", st.text_input, name, ", ".join(shown), **look)


def _pick(session: Session, part: str, label: str, shown: list[str], names: dict[str, str]) -> None:
    look = {"options": list(names), "format_func": names.__getitem__, "select_all": False}
    look |= {"filter_mode": "contains", "placeholder": "Type to search", "width": 420}
    _widget(session, part, st.multiselect, label, shown, **look)


def _widget(
    session: Session, part: str, widget: Callable[..., Any], label: str, shown: Any, **more: Any
) -> None:
    bind(_key(session, part), widget, shown, partial(_change, part), label=plain(label), **more)


def _change(part: str, session: Session, value: Any) -> None:
    if isinstance(value, str):  # whole, as the column knows what its commas mean
        value = [value.strip()] if value.strip(" ,") else []
    parts, (kind, _, column) = asdict(_filter(session)), part.partition(" ")
    if kind in ("where", "at_most"):
        value = _without_empties((parts[kind] or {}) | {column: value})
    parts = _without_empties(parts | {kind: value})
    session.setup.choose("filter", json.dumps(parts, ensure_ascii=False) if parts else None)


def _key(session: Session, part: str) -> str:
    return f"filter-{session.data.key}-{part.encode().hex()}"


def _without_empties(parts: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parts.items() if value}


def _filter(session: Session) -> Filter:
    """In a link it is JSON, as an id may hold a comma."""
    try:
        wanted = Filter(**json.loads(session.setup.values.get("filter", "{}")))
        lists = [wanted.only or [], wanted.without or [], *(wanted.where or {}).values()]
        are_lists = all(isinstance(each, list) and {*map(type, each)} <= {str} for each in lists)
        if are_lists and all(type(n) is int and n > 0 for n in (wanted.at_most or {}).values()):
            return wanted
    except (ValueError, TypeError, AttributeError):
        pass
    session.setup.refuse("filter", "The link's filter cannot be read.")
    return Filter()
