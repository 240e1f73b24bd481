"""The NCF paper's protocol on MovieLens-1M, beside Ferrari Dacrema et al. 2021.

DATA is ml-1m to download it, or its zip or folder.
"""

from pathlib import Path
from typing import Any

import pandas as pd

import recsys_core as rc
from benchmarks.reproductions.running import Trial, main, run_trials

SHARED = {"task": "ranking", "split": "leave-last-out", "sampled": True, "k": 10}
NETWORK = {"factors": 64, "layers": (128, 64), "pretrain": True, "dropout": 0, "l2": 0}
TRAINING = {"optimizer": "adam", "learning_rate": 0.001, "batch_size": 256, "negatives": 4}
TRIALS = [
    Trial("Popularity", "popular", 0.453),
    Trial("NeuMF", "neumf", 0.709, NETWORK | TRAINING | {"loss": "cross-entropy", "epochs": 20}),
    Trial("EASE", "ease", 0.719, {"ridge": 500}),
]


def reproduce(source: Path, **settings: Any) -> pd.DataFrame:
    data = rc.load(source if source.exists() else str(source))
    return run_trials(data, TRIALS, "hit@10", **SHARED | settings)


if __name__ == "__main__":
    main(reproduce, __doc__)
