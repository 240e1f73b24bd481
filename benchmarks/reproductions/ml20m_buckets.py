"""NFM with hashed ids on MovieLens-20M: accuracy by factors and bucket size.

DATA is ml-20m to download it, or its zip or folder.
"""

from pathlib import Path
from typing import Any

import pandas as pd

import recsys_core as rc
from benchmarks.reproductions.running import Trial, main, run_trials

PUBLISHED = {
    (128, 10_000): 0.7054,
    (128, 20_000): 0.7191,
    (256, 10_000): 0.7057,
    (256, 20_000): 0.7246,
}
SHARED = {"task": "like", "threshold": 4, "split": "random", "optimizer": "adam", "epochs": 5}
NETWORK = {"layers": (128, 64, 32), "dropout": 0.3, "pretrain": False}
TRIALS = [
    Trial(
        f"NFM, {factors} factors, {buckets:,} buckets",
        "nfm",
        accuracy,
        NETWORK | {"factors": factors, "bucket_size": buckets},
    )
    for (factors, buckets), accuracy in PUBLISHED.items()
]


def reproduce(source: Path, **settings: Any) -> pd.DataFrame:
    data = rc.load(source if source.exists() else str(source))
    return run_trials(data, TRIALS, "accuracy", **SHARED | settings)


if __name__ == "__main__":
    main(reproduce, __doc__)
