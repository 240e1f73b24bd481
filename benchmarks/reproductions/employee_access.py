"""LightGBM on Amazon's Employee Access Challenge, beside CatBoost's benchmark.

DATA is a folder with train.csv.gz, valid.csv.gz and test.csv.gz.
"""

from pathlib import Path
from typing import Any

import pandas as pd

import recsys_core as rc
from benchmarks.reproductions.running import Trial, main, run_trials
from recsys_core.data.dataset import Dataset

LABEL = "ACTION"
TRIALS = [
    Trial("LightGBM", "lightgbm", None),
    Trial("LightGBM, refitted", "lightgbm", 0.1377, {"refit": True}),  # CatBoost's own figure
]


def employee_access(folder: Path) -> Dataset:
    """Every column is a code, and must not be read as a quantity."""
    train, valid, test = (folder / f"{part}.csv.gz" for part in ("train", "valid", "test"))
    return rc.load(train, valid=valid, test=test, label_column=LABEL, category_columns="all")


def reproduce(path: Path, **settings: Any) -> pd.DataFrame:
    return run_trials(employee_access(path), TRIALS, "logloss", **settings)


if __name__ == "__main__":
    main(reproduce, __doc__)
