"""The four knobs and the Train button."""

from functools import lru_cache

import streamlit as st

from recsys_core.data.hashing import collision_share, fingerprints
from recsys_core.settings import as_text
from recsys_core.store.datasets import DatasetStore
from recsys_core.ui.components import show_text
from recsys_core.ui.controls import AUTO, control, switch, unaffected
from recsys_core.ui.session import Session

STOPS = {
    "factors": (1, 2, 4, 8, 16, 32, 64, 128, 256, 512),
    "learning_rate": (0.0001, 0.0003, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.3, 1.0),
    "bucket_size": (10, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000),
}
LAYERS = ("none", "16", "32", "64", "64-32", "128-64", "128-64-32", "256-128-64")


def knob_row(session: Session) -> None:
    request, values = session.request, session.setup.values
    with st.container(key="knobs"):
        factors, layers, rate, buckets, train = st.columns([4, 4, 4, 4, 5])
    with factors:
        _slider(session, "factors", AUTO)
        show_text(unaffected("factors", request))
    with layers:
        shown = as_text(values["layers"]).replace(",", "-") if "layers" in values else AUTO
        options = list(dict.fromkeys([AUTO, *LAYERS, shown]))
        about = "The width of each hidden layer, first to last. You can type your own: 96-48."
        control("layers", st.selectbox, shown, options=options, accept_new_options=True, help=about)
        show_text(unaffected("layers", request))
    with rate:
        _slider(session, "learning_rate", AUTO)
        show_text(unaffected("learning_rate", request))
    with buckets:
        _slider(session, "bucket_size", "Off")
        if size := values.get("bucket_size"):
            users, items = _collisions(session.store.datasets, session.data.key, size)
            show_text(f"{users:.0%} of users and {items:.0%} of items collide")
        if note := unaffected("bucket_size", request):
            show_text(note)
    with train:
        if st.button("Train", type="primary", icon=":material/play_arrow:", width="stretch"):
            session.wants_training = True
        st.space(8)
        switch(session, "live")


def _slider(session: Session, name: str, unset: str) -> None:
    """A value from a link gets a stop of its own."""
    value = session.setup.values.get(name)
    stops = sorted({*STOPS[name], *([value] if value else [])})
    labels = {stop: f"{stop:,.10g}" for stop in stops}
    control(name, st.select_slider, labels.get(value, unset), options=[unset, *labels.values()])


@lru_cache(maxsize=64)
def _collisions(datasets: DatasetStore, dataset: str, size: int) -> list[float]:
    catalogue = datasets.catalogue(dataset)
    return [
        collision_share(fingerprints(ids), size) for ids in (catalogue.user_ids, catalogue.item_ids)
    ]
