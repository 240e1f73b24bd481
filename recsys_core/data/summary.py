"""Work out a data set's Summary from its rows."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue, Dataset, Notes, Summary, content_key
from recsys_core.data.holdout import usable
from recsys_core.data.leaks import find_leaks, leakage_warning
from recsys_core.data.periods import find_periods, known_times
from recsys_core.data.repeats import measure_repeats, repeats_earlier_row
from recsys_core.errors import InputError
from recsys_core.tasks import Like, Ranking


def make_dataset(
    name: str,
    catalogue: Catalogue,
    coded: pd.DataFrame,
    value_kind: str,
    notes: Notes,
    source: dict[str, Any],
    is_log: bool = False,
    event_weights: dict[str, float] | None = None,
) -> Dataset:
    mean, span, threshold, leaking = None, [], None, []
    if "rating" in coded:
        values = coded["rating"]
        if value_kind == "counts" and is_log:  # a like is judged on a pair's total
            values = values.groupby([coded["user"], coded["item"]]).sum(min_count=1)
        counts = values.value_counts().sort_index()
        if counts.empty:
            raise InputError("No row with a rating is left.", "rating_column", ["none"])
        # Through text, so that a float32 4.1 is shown and compared as 4.1.
        span = [float(str(value)) for value in counts.index.to_numpy()[[0, -1]]]
        rated = coded if counts.sum() == len(coded) else coded.dropna(subset="rating")
        mean = float(
            (values if rated is coded else values.dropna()).to_numpy().mean(dtype=np.float64)
        )
        if len(counts) == 1:
            value_kind = "none"
            notes.warn(f"Every rating is {span[0]:g}, so only the ranking task is possible.")
        else:
            threshold = like_threshold(counts, value_kind)
            leaking = find_leaks(catalogue, rated, threshold)
    for feature_name in leaking:
        notes.warn(leakage_warning(feature_name))
    summary = Summary(
        key=content_key(catalogue, coded, value_kind + f"log {json.dumps(event_weights)}" * is_log),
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
        features={feature.name: feature.kind for feature in catalogue.features},
        telltale_features=leaking,
        source=source,
        notes=notes,
        has_order="order" in coded,
        event_weights=event_weights or {},
    )
    return Dataset(_as_log(summary, coded) if is_log else summary, catalogue, coded)


def _as_log(summary: Summary, coded: pd.DataFrame) -> Summary:
    users, items = coded["user"].to_numpy(), coded["item"].to_numpy()
    repeated = int(repeats_earlier_row(users, items, np.ones(len(coded), bool)).sum())
    among = {"positives": coded[usable(coded, summary, Ranking())]}
    if summary.value_kind != "none":
        among["rows"] = coded[usable(coded, summary, Like())]
    repeats = {
        name: measure_repeats(rows) for name, rows in among.items() if repeated and len(rows)
    }
    times = known_times(among["positives"]) if summary.has_time else np.zeros(0)
    has_periods = len(times) > 0 and np.bincount(find_periods(times).part_of(times), None, 3).all()
    return replace(
        summary, is_log=True, has_periods=bool(has_periods), repeated_rows=repeated, repeats=repeats
    )


def like_threshold(counts: pd.Series, value_kind: str) -> float:
    """The top quarter of the scale (4 of 5, 8 of 10), unless that leaves a class nearly empty."""
    values = counts.index.to_numpy()
    like_share = counts.to_numpy()[::-1].cumsum()[::-1] / counts.sum()
    choice = int(np.searchsorted(values, values[0] + 0.75 * (values[-1] - values[0])))
    if value_kind == "counts" or not 0.1 <= like_share[choice] <= 0.9:
        choice = 1 + int(np.abs(like_share[1:] - 0.5).argmin())
    return float(str(values[choice]))
