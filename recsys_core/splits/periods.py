"""The three periods of a split in time: everyone's, or each user's own."""

from typing import NamedTuple

import numpy as np
import pandas as pd

HELD_OUT_SHARE = 0.2
FEWEST_ROWS_TO_HOLD_OUT = 3  # of one user: one for each part


class Periods(NamedTuple):
    """Seconds since 1970. Each period holds its first moment, and not the next one's."""

    valid: float
    test: float
    end: float = np.inf

    def part_of(self, times: np.ndarray) -> np.ndarray:
        """0 for training, 1 for validation, 2 for test, and 3 after that."""
        return (times >= self.valid).astype(np.int8) + (times >= self.test) + (times >= self.end)


def seconds(cutoff: str) -> float:
    return pd.Timestamp(cutoff).timestamp()


def date_text(moment: float) -> str:
    return pd.Timestamp(round(moment), unit="s").isoformat(" ").removesuffix(" 00:00:00")


def known_times(events: pd.DataFrame) -> np.ndarray:
    """Where a row with no time has to be put in order, it comes first."""
    return events["time"].fillna(-np.inf).to_numpy()


def tenth_of(rows: np.ndarray) -> np.ndarray:
    """Of each user's rows, how many are for the test. As many are for validation."""
    return np.maximum(np.rint(rows / 10), rows >= FEWEST_ROWS_TO_HOLD_OUT).astype(int)


def find_periods(
    times: np.ndarray, cutoff: str | None = None, test_cutoff: str | None = None, fold: int = 0
) -> Periods:
    """Each `fold` moves all three back by the length of the test period."""
    if cutoff:
        valid = seconds(cutoff)
    elif test_cutoff:
        valid = _boundary(times[times < seconds(test_cutoff)], 8 / 9)
    else:
        valid = _boundary(times, 1 - HELD_OUT_SHARE)
        valid = valid if (times > valid).any() else _before(times, valid)
    test = seconds(test_cutoff) if test_cutoff else _boundary(times[times >= valid], 0.5)
    if not fold or not (times >= test).any():
        return Periods(valid, test)
    # Dates stand for whole days or weeks, so the last one lasts as long as the step to it.
    length = 2 * times.max() - _before(times, times.max()) - test
    return Periods(valid - fold * length, test - fold * length, test - (fold - 1) * length)


def _boundary(times: np.ndarray, share_before: float) -> float:
    """Where many rows share the first moment, the next one, so that some are left before it."""
    if not len(times):
        return np.inf
    moment = np.quantile(times, share_before, method="higher")
    return float(
        moment if moment > times.min() else times.min(where=times > moment, initial=np.inf)
    )


def _before(times: np.ndarray, moment: float) -> float:
    return float(times.max(where=times < moment, initial=-np.inf))
