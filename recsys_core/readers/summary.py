"""Work out a data set's Summary from its rows."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.cells.event_kinds import purchase_kinds
from recsys_core.data.dataset import (
    DATASET_VERSION,
    PURCHASE_HEADINGS,
    Catalogue,
    Dataset,
    Summary,
    content_key,
)
from recsys_core.data.notes import Notes
from recsys_core.errors import InputError
from recsys_core.readers.leaks import find_leaks
from recsys_core.splits.holdout import usable
from recsys_core.splits.repeats import measure_repeats, repeats_earlier_row
from recsys_core.splits.usual_split import find_outsized, usual_split, without_users
from recsys_core.tasks import Like, Ranking, Task
from recsys_core.text.reading import FeatureNote, ValueNote


def make_dataset(
    name: str,
    catalogue: Catalogue,
    coded: pd.DataFrame,
    value_kind: str,
    notes: Notes,
    source: dict[str, Any],
    is_log: bool = False,
    event_weights: dict[str, float] | None = None,
    is_sorted: bool = False,
    order_ids: pd.Series | None = None,
    currency: str = "",
) -> Dataset:
    mean, span, threshold = None, [], None
    if "rating" in coded:
        values = coded["rating"]
        if value_kind == "counts" and is_log:  # a like is judged on a pair's total
            values = values.groupby([coded["user"], coded["item"]]).sum(min_count=1)
        counts = values.value_counts().sort_index()
        if counts.empty:
            raise InputError("No row with a rating is left.", "rating_column", ["none"])
        # Through text, so that a float32 4.1 is shown and compared as 4.1.
        span = [float(str(value)) for value in counts.index.to_numpy()[[0, -1]]]
        rated = values if counts.sum() == len(values) else values.dropna()
        mean = float(rated.to_numpy().mean(dtype=np.float64))
        if len(counts) == 1:
            value_kind = "none"
            notes.warn(ValueNote.ONE_RATING(rating=span[0]))
        else:
            threshold = like_threshold(counts, value_kind)
    meaning = value_kind
    if is_log or is_sorted:
        meaning += f"log {json.dumps(event_weights)}" if is_log else "sorted"
    order_ids = pd.Series(dtype="str") if order_ids is None else order_ids
    summary = Summary(
        key=content_key(catalogue, coded, meaning + currency, order_ids),
        name=name,
        rows=len(coded),
        users=len(catalogue.user_ids),
        items=len(catalogue.item_ids),
        value_kind=value_kind,
        rating_mean=mean,
        rating_range=span,
        like_threshold=threshold,
        has_time="time" in coded,
        has_given_split="part" in coded,
        features={},
        telltale_features=[],
        source=source,
        notes=notes,
        is_log=is_log,
        is_sorted=is_sorted,
        has_order="order" in coded,
        event_weights=event_weights or {},
        purchase_columns=[name for name in PURCHASE_HEADINGS if name in coded],
        currency=currency,
    )
    return with_findings(Dataset(summary, catalogue, coded, order_ids))


def with_findings(data: Dataset) -> Dataset:
    """With what the defaults depend on, so that a protocol can be settled without the rows."""
    summary, catalogue, coded = data.summary, data.catalogue, data.coded
    summary = replace(summary, features={f.name: f.kind for f in catalogue.features})
    summary = replace(summary, purchase_kinds=purchase_kinds(summary.event_weights))
    found_anew = FeatureNote.LEAK, ValueNote.OUTSIZED_USERS
    summary.notes.warnings = [w for w in summary.notes.warnings if w.kind not in found_anew]
    leaks = []
    if catalogue.features and summary.like_threshold is not None:
        rated = coded.dropna(subset="rating") if coded["rating"].hasnans else coded
        leaks = find_leaks(catalogue, rated, summary.like_threshold)
    for name in leaks:
        summary.notes.warn(FeatureNote.LEAK(feature=name))
    users, items = coded["user"].to_numpy(), coded["item"].to_numpy()
    if outsized := find_outsized(users):
        ids = [catalogue.user_ids[user] for user in outsized]
        summary.notes.warn(ValueNote.OUTSIZED_USERS(ids=ids, share=np.isin(users, outsized).mean()))
    summary = replace(
        summary, version=DATASET_VERSION, telltale_features=leaks, outsized_users=outsized
    )
    events = without_users(coded, outsized)
    if summary.has_time and (untimed := int(coded["time"].isna().sum())):
        summary, events = replace(summary, untimed_rows=untimed), events.dropna(subset="time")
    if summary.is_log:
        repeated = int(repeats_earlier_row(users, items, np.ones(len(coded), bool)).sum())
        summary = replace(summary, repeated_rows=repeated)
    positives = _usable_rows(events, summary, Ranking())
    if summary.repeated_rows:
        among = {"positives": positives}
        if summary.value_kind != "none":
            among["rows"] = _usable_rows(events, summary, Like())
        repeats = {name: measure_repeats(rows) for name, rows in among.items() if len(rows)}
        summary = replace(summary, repeats=repeats)
    split = usual_split(positives if len(positives) else events, summary)
    return replace(data, summary=replace(summary, usual_split=split))


def _usable_rows(events: pd.DataFrame, summary: Summary, task: Task) -> pd.DataFrame:
    used = usable(events, summary, task)
    return events if used.all() else events[used]


def like_threshold(counts: pd.Series, value_kind: str) -> float:
    """The top quarter of the scale (4 of 5, 8 of 10), unless that leaves a class nearly empty."""
    values = counts.index.to_numpy()
    like_share = counts.to_numpy()[::-1].cumsum()[::-1] / counts.sum()
    choice = int(np.searchsorted(values, values[0] + 0.75 * (values[-1] - values[0])))
    if value_kind == "counts" or not 0.1 <= like_share[choice] <= 0.9:
        choice = 1 + int(np.abs(like_share[1:] - 0.5).argmin())
    return float(str(values[choice]))
