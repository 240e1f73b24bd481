"""Columns that give the answer away."""

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue, Feature

LEAKAGE_SHARE = 0.8
LEAKAGE_SAMPLE = 200_000


def find_leaks(catalogue: Catalogue, rated: pd.DataFrame, threshold: float) -> list[str]:
    """The names of the features that do, from the coded rows that have a rating or a label."""
    sample = rated.iloc[:: len(rated) // LEAKAGE_SAMPLE + 1]
    return [f.name for f in catalogue.features if leaks_label(f, catalogue, sample, threshold)]


def leaks_label(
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
        if np.mean((label[~fitted] - guess) ** 2) < (1 - LEAKAGE_SHARE) * label.var():
            return True
    return False


def leakage_warning(feature_name: str) -> str:
    return (
        f"The feature {feature_name} all but gives away the label. If it is only known after "
        "the rating, scores that use it are too good to be true."
    )
