"""Work out a data set's Summary from its rows."""

from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue, Dataset, Feature, Notes, Summary, content_key

TELLTALE_SHARE = 0.8
TELLTALE_SAMPLE = 200_000


def make_dataset(
    name: str,
    catalogue: Catalogue,
    coded: pd.DataFrame,
    value_kind: str,
    notes: Notes,
    source: dict[str, Any],
) -> Dataset:
    mean, span, threshold, telltale = None, [], None, []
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
            sample = coded.iloc[:: len(coded) // TELLTALE_SAMPLE + 1]
            telltale = [
                feature.name
                for feature in catalogue.features
                if gives_away_label(feature, catalogue, sample, threshold)
            ]
    for feature_name in telltale:
        notes.warn(telltale_warning(feature_name))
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
        telltale_features=telltale,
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


def gives_away_label(
    feature: Feature, catalogue: Catalogue, rows: pd.DataFrame, threshold: float
) -> bool:
    """Whether the feature's group means, from half the rows, explain most of the other half."""
    values = pd.Series(feature.values)
    if feature.kind == "numeric" and values.nunique() > 20:
        values = pd.qcut(values, 20, duplicates="drop")
    keys = rows[catalogue.key_columns[catalogue.key_column(feature)]]
    groups = pd.factorize(values)[0][keys]
    fitted = np.random.default_rng(0).random(len(rows)) < 0.5
    if len(rows) < 40:
        return False
    for label in (rows["rating"].astype(float), (rows["rating"] >= threshold).astype(float)):
        means = label[fitted].groupby(groups[fitted]).mean()
        guess = means.reindex(groups[~fitted]).fillna(label[fitted].mean()).to_numpy()
        if np.mean((label[~fitted] - guess) ** 2) < (1 - TELLTALE_SHARE) * label.var():
            return True
    return False


def telltale_warning(feature_name: str) -> str:
    return (
        f"The feature {feature_name} all but gives away the label. If it is only known after "
        "the rating, scores that use it are too good to be true."
    )
