"""Work out a data set's Summary from its rows."""

from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue, Dataset, Notes, Summary, content_key
from recsys_core.data.quality_checks import leakage_warning, leaks_label

LEAKAGE_SAMPLE = 200_000


def make_dataset(
    name: str,
    catalogue: Catalogue,
    coded: pd.DataFrame,
    value_kind: str,
    notes: Notes,
    source: dict[str, Any],
) -> Dataset:
    mean, span, threshold, leaking = None, [], None, []
    if "rating" in coded:
        counts = coded["rating"].value_counts().sort_index()
        # Through text, so that a float32 4.1 is shown and compared as 4.1.
        span = [float(str(value)) for value in counts.index.to_numpy()[[0, -1]]]
        mean = float(coded["rating"].to_numpy().mean(dtype=np.float64))
        if len(counts) == 1:
            value_kind = "none"
            notes.warn(f"Every rating is {span[0]:g}, so only the ranking task is possible.")
        else:
            threshold = like_threshold(counts, value_kind)
            sample = coded.iloc[:: len(coded) // LEAKAGE_SAMPLE + 1]
            leaking = [
                feature.name
                for feature in catalogue.features
                if leaks_label(feature, catalogue, sample, threshold)
            ]
    for feature_name in leaking:
        notes.warn(leakage_warning(feature_name))
    summary = Summary(
        key=content_key(catalogue, coded, value_kind),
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
    )
    return Dataset(summary, catalogue, coded)


def like_threshold(counts: pd.Series, value_kind: str) -> float:
    """The top quarter of the scale (4 of 5, 8 of 10), unless that leaves a class nearly empty."""
    values = counts.index.to_numpy()
    like_share = counts.to_numpy()[::-1].cumsum()[::-1] / counts.sum()
    choice = int(np.searchsorted(values, values[0] + 0.75 * (values[-1] - values[0])))
    if value_kind == "counts" or not 0.1 <= like_share[choice] <= 0.9:
        choice = 1 + int(np.abs(like_share[1:] - 0.5).argmin())
    return float(str(values[choice]))
