"""SASRec on Amazon Beauty, with each user's history in order and shuffled.

DATA is a table of user, item and timestamp.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import recsys_core as rc
from benchmarks.reproductions.running import Trial, main, run_trials

PUBLISHED = 0.0531
SHARED = {"split": "leave-last-out", "refit": True, "epochs": 12}


def shuffled(events: pd.DataFrame) -> pd.DataFrame:
    """Each user's items in a random order, but for the last, which stays the test item."""
    events = events.sort_values(["user", "timestamp"], ignore_index=True)
    is_last = ~events["user"].duplicated(keep="last").to_numpy()
    lots = np.random.default_rng(0).random(len(events))
    order = np.lexsort((lots + is_last, events.groupby("user").ngroup()))
    return events.assign(item=events["item"].to_numpy()[order])


def reproduce(path: Path, **settings: Any) -> pd.DataFrame:
    """The test items are the same in both. The refit trains on all the others."""
    events = pd.read_csv(path)
    cases = [
        (events, Trial("In order", "sasrec", PUBLISHED)),
        (shuffled(events), Trial("Shuffled", "sasrec", None)),
    ]
    tables = (run_trials(rc.load(rows), [t], "ndcg@10", **SHARED | settings) for rows, t in cases)
    return pd.concat(tables, ignore_index=True)


if __name__ == "__main__":
    main(reproduce, __doc__)
