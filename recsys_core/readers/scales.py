"""Whether numbers lie on a rating scale, stray from one, or are amounts with a long tail.

Each function takes the distinct values in order, and the number of rows that hold each.
"""

import numpy as np

SMALL_SCALE, LARGE_SCALE = 10, 100
RARE_SHARE = 0.02
FEWEST_ROWS = 10


def has_long_tail(levels: np.ndarray, rows: np.ndarray, named_as_rating: bool = False) -> bool:
    """Most values are small, and many different ones are several times as large."""
    if levels[-1] <= SMALL_SCALE or rows[levels < 0].sum() > 0.05 * rows.sum():
        return False
    # The lowest value may be a pile of zeros that stand for no rating.
    above = levels > max(0, levels[0])
    values, weights = levels[above].astype(float), rows[above]
    if len(values) <= SMALL_SCALE:
        return False
    median = values[np.searchsorted(weights.cumsum(), weights.sum() / 2)]
    if (values > 3 * median).sum() < 5:
        return False
    gaps = values - np.average(values, weights=weights)
    skew = np.average(gaps**3, weights=weights) / np.average(gaps**2, weights=weights) ** 1.5
    if named_as_rating and levels[-1] <= LARGE_SCALE:  # a harsh 0-100 scale is skewed too
        return bool(skew > 3 and levels[-1] < LARGE_SCALE)
    return bool(skew > 1.5)


def off_the_scale(levels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Which values lie far outside the rating scale that the others keep to, if there is one."""
    low, high = _usual_range(levels, rows)
    while high + 1 < len(levels) and not _is_far(levels[high + 1], levels[low], levels[high]):
        high += 1
    while low > 0 and not _is_far(levels[low - 1], levels[low], levels[high]):
        low -= 1
    strays = np.ones(len(levels), bool)
    strays[low : high + 1] = False
    return strays & (low < high and _is_scale(levels[~strays], rows[~strays]))


def _usual_range(levels: np.ndarray, rows: np.ndarray) -> tuple[int, int]:
    """The first and last value, leaving out the rare ones at each end."""
    total, last = rows.sum(), len(levels) - 1
    rare = max(1, min(3, total // 20), RARE_SHARE * total)
    low = int(np.searchsorted(rows.cumsum(), rare, side="right"))
    high = last - int(np.searchsorted(rows[::-1].cumsum(), rare, side="right"))
    # A code such as 999 need not be rare, if it stands alone above an unbroken scale.
    if last > 1 and levels[-2] <= LARGE_SCALE < levels[-1] and (last > 3 or rows[-1] < total / 2):
        is_unbroken = last == 2 or not _is_far(levels[-2], levels[0], levels[-3])
        high = min(high, last - 1) if is_unbroken else high
    return (low, high) if low <= high else (0, last)


def _is_far(value: float, low: float, high: float) -> bool:
    if value < low:
        return value < -SMALL_SCALE and low - value > high - low
    if value > LARGE_SCALE >= high:
        return value - high >= (high - low) / 10
    return value > SMALL_SCALE and value - high > high - low


def _is_scale(levels: np.ndarray, rows: np.ndarray) -> bool:
    total = rows.sum()
    if total < FEWEST_ROWS or levels[0] < -LARGE_SCALE or levels[-1] > LARGE_SCALE:
        return False
    # Counts start with a pile of ones and thin out.
    thins_out = len(levels) > 5 and rows[:2].sum() > total / 2 and rows[-1] < RARE_SHARE * total
    return not thins_out and not has_long_tail(levels, rows)


def unrated_mark(levels: np.ndarray, rows: np.ndarray) -> float | None:
    """A value at either end, such as 0, -1 or 99, that does not seem to belong to the scale."""
    if len(levels) <= 3:
        return None
    for end in -1, 0:
        rest = np.delete(levels, end)
        is_common = rows[end] >= max(FEWEST_ROWS, RARE_SHARE * rows.sum())
        if np.abs(rest - levels[end]).min() > np.ptp(rest) and (
            is_common or rest[-1] <= SMALL_SCALE
        ):
            return float(levels[end])
    if levels[-1] > LARGE_SCALE:
        return None
    if levels[0] == -1 and levels[-1] > 2:
        return -1 if levels[1] >= 0 else None
    if levels[0] != 0 or rows[0] < FEWEST_ROWS:
        return None
    has_gap = levels[1] > 1 and levels[1] >= 2 * np.diff(levels[1:]).max()
    # Counts start with a pile of zeros too, but thin out from there.
    is_pile = rows[0] == rows.max() and 2 * rows[1] < rows[2:].max()
    return 0 if is_pile or (has_gap and rows[0] > RARE_SHARE * rows.sum()) else None
