"""Bayesian FM on MovieLens-100K's official u1 split, with and without side features.

DATA is the unpacked ml-100k folder.
"""

from pathlib import Path
from typing import Any

import pandas as pd

import recsys_core as rc
from benchmarks.reproductions.running import Trial, main, run_trials
from recsys_core.data.dataset import Dataset

BEST_PUBLISHED = 0.887
VALID_SHARE = 0.02
SHARED = {"task": "rating", "factors": 12, "epochs": 40, "patience": 0}
TRIALS = [
    Trial("Ids only", "bayes-fm", None, {"features": "none"}),
    Trial("With side features", "bayes-fm", BEST_PUBLISHED, {"features": "all"}),
]


def u1(folder: Path, valid_share: float = VALID_SHARE) -> Dataset:
    """u1 has no validation part, so one is drawn from its training part."""

    def part(name: str) -> pd.DataFrame:
        return pd.read_csv(folder / name, sep="\t", names=["user", "item", "rating", "timestamp"])

    base = part("u1.base")
    valid = base.sample(frac=valid_share, random_state=0)
    return rc.load(
        base.drop(valid.index),
        valid=valid,
        test=part("u1.test"),
        users=folder / "u.user",
        items=folder / "u.item",
    )


def reproduce(folder: Path, **settings: Any) -> pd.DataFrame:
    return run_trials(u1(folder), TRIALS, "rmse", **SHARED | settings)


if __name__ == "__main__":
    main(reproduce, __doc__)
