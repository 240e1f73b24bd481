"""Users with so many rows, as a bot has, that they would decide the protocol for everyone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

FEWEST_USERS = 10
BUSY_QUANTILE, TIMES_A_BUSY_USER = 0.95, 20
SHARE_OF_ROWS = 0.03


def find_outsized(users: np.ndarray) -> list[int]:
    """Their codes, from the user of each row."""
    rows = np.bincount(users)
    if len(rows) < FEWEST_USERS:
        return []
    busy = np.quantile(rows, BUSY_QUANTILE, method="lower")
    most = max(TIMES_A_BUSY_USER * busy, SHARE_OF_ROWS * len(users))
    return np.flatnonzero(rows > most).tolist()


def without_users(events: pd.DataFrame, users: Sequence[int]) -> pd.DataFrame:
    return events[~events["user"].isin(users)] if users else events
