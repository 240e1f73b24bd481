"""Widgets that read and write the set-up."""

from collections.abc import Callable, Collection, Mapping
from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from recsys_core.contract.abilities import DescribesItems
from recsys_core.data.feature_choice import column_of, feature_names, leaks_left_out, safe_features
from recsys_core.experiments.options import USUAL_AUTO_SECONDS
from recsys_core.experiments.request import Request
from recsys_core.readers.builtin.names import available_built_ins
from recsys_core.registry.models import MODELS, models_for, needs_plugin
from recsys_core.settings import KNOBS, SPECS, as_text
from recsys_core.splits.protocol import CUTOFFS, SEEDED_SPLITS, SPLITS, possible_splits
from recsys_core.tasks import TASKS, TASKS_BY_VALUE_KIND
from recsys_core.text.phrases import listed
from recsys_core.text.reading import FeatureNote
from recsys_core.ui.binding import bind
from recsys_core.ui.components import plain, show_text, show_warnings
from recsys_core.ui.session import Session, name_in_links
from recsys_core.ui.setup import LINK_SPECS, REQUEST_SPECS, SETTING_SPECS

AUTO = "Auto"
TIED_TO_TASK = ("loss", "threshold")
TIED_TO_SPLIT = (*CUTOFFS, "refit", "repeat_items", "folds")
Labels = Mapping[str, str]  # by the value that a link holds


def control(
    name: str, widget: Callable[..., Any], shown: Any, clears: tuple[str, ...] = (), **more: Any
) -> Any:
    """A widget that shows `shown`. A change goes into the set-up, and resets `clears`."""
    # Each page has its own widget: one that shared a key would arrive there blank.
    key, spec = f"setup-{name}-{Session.get().page}", LINK_SPECS[name]
    words = {"label": plain(spec.label), "help": plain(spec.help)}
    return bind(key, widget, shown, partial(_change, name, clears), **words | more)


def choice(name: str, widget: Callable[..., Any], labels: Labels, shown: Any, **more: Any) -> Any:
    return control(name, widget, shown, options=list(labels), format_func=labels.get, **more)


def switch(session: Session, name: str) -> bool:
    return bool(control(name, st.toggle, session.setup.values.get(name, False)))


def segments(session: Session, name: str, labels: Labels, shown: str | None = None) -> str:
    shown = shown or session.setup.values.get(name, next(iter(labels)))
    look = {"label_visibility": "collapsed", "required": True}
    return choice(name, st.segmented_control, labels, shown, **look)


def _change(name: str, clears: tuple[str, ...], session: Session, value: Any) -> None:
    if name == "data":
        session.use_data(value)
    else:
        if name == "task":
            session.setup.leave_opening()
        means_all = name == "hit_events" or name in session.request.protocol.task.defaults
        session.setup.choose(name, None if means_all and not value else value)
        session.setup.forget(*clears)
    session.has_moved |= session.page == "Compare" and name in (*REQUEST_SPECS, "data")


def data_picker(session: Session) -> None:
    names = {name: name for name in available_built_ins()}
    for data in session.store.datasets.summaries():
        label = data.name if data.name not in names.values() else f"{data.name} ({data.key[:6]})"
        names.setdefault(name_in_links(data), label)
    chosen = session.setup.values["data"]
    names.setdefault(chosen, session.data.name)
    choice("data", st.selectbox, names, chosen)


def protocol_controls(session: Session) -> None:
    data, protocol = session.data, session.request.protocol
    data_picker(session)
    task, suited = protocol.task, TASKS_BY_VALUE_KIND[data.value_kind]
    labels = {each.key: each.words.button for key in TASKS for each in suited if each.key == key}
    look: dict[str, Any] = {"required": True, "width": "stretch"}
    choice("task", st.segmented_control, labels, task.key, clears=TIED_TO_TASK, **look)
    if protocol.uses("hit_events", data):
        kinds = {kind: kind for kind, weight in data.event_weights.items() if weight}
        choice("hit_events", st.multiselect, kinds, list(task.hit_events), placeholder="Any event")
    if task.has_classes and protocol.uses("threshold", data):
        control("threshold", st.number_input, task.threshold, step=0.5, format="%g")


def split_controls(session: Session, has_switch: bool = False) -> None:
    """`has_switch`: the page has a control of its own for the repeats of ranking."""
    data, protocol, task = session.data, session.request.protocol, session.request.protocol.task
    splits = {name: SPLITS[name].words.capitalize() for name in possible_splits(data)}
    with st.expander("Split and scoring"):
        choice("split", st.selectbox, splits, protocol.split, clears=TIED_TO_SPLIT)
        if protocol.uses("split_seed", data):
            number("split_seed", protocol.split_seed)
        for name in CUTOFFS if protocol.split == "time" else ():
            text = getattr(protocol, name)
            span: dict[str, Any] = {"min_value": date(1900, 1, 1), "max_value": date(2199, 12, 31)}
            control(name, st.date_input, text and date.fromisoformat(text[:10]), value=None, **span)
        control("refit", st.toggle, protocol.refit)
        can_repeat = data.repeated_rows and protocol.split not in SEEDED_SPLITS
        if protocol.uses("repeat_items", data) and can_repeat and not (has_switch and task.ranks):
            labels = {"include": "Include", "exclude": "Exclude"}
            choice("repeat_items", st.segmented_control, labels, task.repeat_items)
        if task.ranks and protocol.uses("threshold", data):
            look = {"value": None, "step": 0.5, "format": "%g", "placeholder": "Every row counts"}
            control("threshold", st.number_input, task.threshold, (), **look)
        if protocol.uses("k", data):
            number("k", task.k)
            switch(session, "sampled")


def model_picker(session: Session, name: str, chosen: tuple[str, ...]) -> None:
    """The usual few and the chosen ones are at hand, and the rest in a list by family."""
    task = session.request.protocol.task
    offered = models_for(task)
    rules = session.request.protocol.baselines(session.data)
    usual = {*rules, *task.line_up, *task.first_race, *chosen, *filter(needs_plugin, offered)}
    titles = {key: plain(MODELS[key].title) for key in offered if key in usual}
    choice(name, st.pills, titles, list(chosen), selection_mode="multi", wrap=True)
    label, key = f"All {len(offered)} models, by family", f"all-{name}"
    with st.popover(label, key=key, on_change="rerun", width="stretch") as popover:
        families = {model: MODELS[model].page_card.family for model in offered if popover.open}
        for family in dict.fromkeys(families.values()):
            show_text(family, "heading")
            for model in (model for model in offered if families[model] == family):
                _model_checkbox(name, model, chosen)


def _model_checkbox(name: str, model: str, chosen: tuple[str, ...]) -> None:
    about, key = MODELS[model], f"setup-{name}-{model}"

    def tick(session: Session, is_ticked: bool) -> None:
        # Not `chosen` itself, since another may have been ticked since this was drawn.
        now = session.setup.models(name, chosen, session.request.protocol.task)
        others = [each for each in now if each != model]
        _change(name, (), session, [*others, model] if is_ticked else others)

    when = about.page_card.worth_trying or about.summary
    label = f"**{plain(about.title)}** · :gray[{plain(when)}]"
    bind(key, st.checkbox, model in chosen, tick, label=label, help=plain(about.summary))


def feature_picker(session: Session, request: Request, has_auto: bool = False) -> None:
    data = session.data
    if not data.features:
        return
    chosen = list(feature_names(data, session.request.chosen.get("features", ())))
    empty = "Ids only"
    if describing := [
        MODELS[m].title for m in request.models if issubclass(MODELS[m], DescribesItems)
    ]:
        empty = f"Ids only; {listed(describing)} uses all"
    if "features" in request.protocol.task.defaults:
        empty = "All but those left out" if data.telltale_features else "All fields"
    control("features", st.multiselect, chosen, options=list(data.features), placeholder=empty)
    if chosen:
        _say_unaffected("features", request)
    show_warnings(FeatureNote.LEAK(feature=n) for n in chosen if n in data.telltale_features)
    leaks = [name for name in data.telltale_features if name not in chosen]
    for finding in leaks_left_out(leaks):
        show_text(finding.sentence(spell=str.capitalize))
    settled = {*safe_features(data, chosen), *leaks}
    context = [column_of(name) for name in data.features if name not in settled]
    if context and has_auto:
        show_text(
            f"Try everything leaves out {listed(context)}. Choose here any that is known "
            "beforehand."
        )


def advanced_controls(session: Session, request: Request, has_auto: bool = False) -> None:
    values = session.setup.values
    with st.expander("Advanced"):
        number("seeds", request.seeds)
        if has_auto:
            number("seconds", values.get("seconds", USUAL_AUTO_SECONDS), step=15.0)
        for name, spec in SETTING_SPECS.items():
            if name in (*KNOBS, "features") or not (name in values or _is_offered(name, request)):
                continue
            if spec.kind in ("whole", "number"):
                number(name, values.get(name), value=None, placeholder=AUTO)
            else:
                choices = request.protocol.task.losses if name == "loss" else spec.choices
                shown = as_text(values[name]) if name in values else AUTO
                control(name, st.selectbox, shown, options=[AUTO, *(choices or ("on", "off"))])
            if name in values:
                _say_unaffected(name, request)
        devices = ["auto", "cpu", "cuda"]
        control("device", st.selectbox, values.get("device", "auto"), options=devices)


def held_settings(request: Request, varied: Collection[str] = ()) -> None:
    held = {name: value for name, value in request.chosen.items() if name not in varied}
    if held:
        values = "; ".join(f"{SETTING_SPECS[name].label}: {as_text(held[name])}" for name in held)
        show_text(f"Held as you have set them. {values}.")


def _say_unaffected(name: str, request: Request) -> None:
    if titles := [MODELS[key].title for key in request.unaffected_by(name)]:
        whom = "any chosen model" if len(titles) == len(request.models) else ", ".join(titles)
        show_text(f"No effect on {whom}")


def _is_offered(name: str, request: Request) -> bool:
    if name in SPECS:
        return name != "negatives" or request.protocol.task.ranks
    return any(MODELS[key].takes(name) for key in request.models)


def number(name: str, shown: float | None, **more: Any) -> None:
    spec = LINK_SPECS[name]
    kind = int if spec.kind == "whole" else float
    look: dict[str, Any] = {} if spec.kind == "whole" else {"format": "%g"}
    span: dict[str, Any] = {"min_value": kind(spec.low), "max_value": kind(spec.high)}
    control(name, st.number_input, None if shown is None else kind(shown), **span | look | more)
