"""FM and NFM on Frappe under squared error, beside He and Chua 2017.

DATA is frappe.csv, or the zip that holds it.
"""

from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.reproductions.frappe_rows import frappe
from benchmarks.reproductions.running import Trial, main, run_trials

SHARED = {"task": "rating", "loss": "squared", "features": "all", "factors": 128}
FM = {"optimizer": "adagrad", "learning_rate": 0.05, "batch_size": 1024, "l2": 0.02}
NFM = {"optimizer": "adam", "learning_rate": 0.01, "batch_size": 4096, "l2": 0, "pretrain": False}
LAYERS = {"layers": (128,), "activation": "relu", "batch_norm": True, "dropout": 0.4}
TRIALS = [
    Trial("FM", "fm", 0.3437, FM | {"epochs": 100, "patience": 12}),
    Trial("NFM", "nfm", 0.3127, NFM | LAYERS | {"epochs": 70, "patience": 12}),
]


def reproduce(path: Path, **settings: Any) -> pd.DataFrame:
    return run_trials(frappe(path), TRIALS, "rmse", **SHARED | settings)


if __name__ == "__main__":
    main(reproduce, __doc__)
