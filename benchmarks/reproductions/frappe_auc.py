"""Six models on Frappe under log loss, beside the BARS benchmark's Frappe_x1.

DATA is frappe.csv, or the zip that holds it.
"""

from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.reproductions.frappe_rows import frappe
from benchmarks.reproductions.running import Trial, main, run_trials

SHARED = {"task": "like", "threshold": 1, "features": "all", "factors": 10, "batch_size": 4096}
ADAM = {"optimizer": "adam", "learning_rate": 0.01, "l2": 0.003, "epochs": 80, "patience": 6}
DEEP = ADAM | {"layers": (128, 128), "activation": "relu", "batch_norm": True, "dropout": 0.1}
GENTLE = DEEP | {"learning_rate": 0.005, "l2": 0.01}
TRIALS = [
    Trial("FM", "fm", 0.9671, ADAM),
    Trial("NFM", "nfm", 0.9804, DEEP | {"pretrain": False}),
    Trial("Two-tower", "two-tower", 0.9832, GENTLE | {"learning_rate": 0.02, "dropout": 0.2}),
    Trial("Wide & Deep", "wide-deep", 0.9841, GENTLE),
    Trial("DeepFM", "deepfm", 0.9842, GENTLE),
    Trial("DCNv2", "dcn-v2", 0.9845, GENTLE | {"learning_rate": 0.01, "l2": 0.1, "dropout": 0.2}),
]


def reproduce(path: Path, **settings: Any) -> pd.DataFrame:
    return run_trials(frappe(path), TRIALS, "auc", **SHARED | settings)


if __name__ == "__main__":
    main(reproduce, __doc__)
