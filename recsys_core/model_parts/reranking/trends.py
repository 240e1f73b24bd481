"""How each item has been selling, and whether people come back to it."""

import numpy as np

from recsys_core.model_parts.reranking.habits import OF_USER, Habits

WINDOWS = (1 / 32, 1 / 8, 1 / 4, 1 / 2, 1, 2, 6)  # in horizons
OLD = 4  # horizons. An age beyond that would only tell the snapshots apart
PRIOR_VISITS, PRIOR_USERS = 30, 5
DEMAND = 0  # the column by which best-sellers are listed
SHARE_IN_HORIZON, SHARE_IN_LONG_RUN = 1 + WINDOWS.index(1), len(WINDOWS)
OF_TASTE = (DEMAND, -3, -1)  # the columns that also describe a user, by the items that they had


def trends_of(habits: Habits, item_count: int, horizon: float) -> np.ndarray:
    """float32 [items, columns]. Sales are shares, so that a busy season looks like any other."""
    items, users, times = habits.items, habits.users, habits.column("times")
    last, first = (habits.column(name) / horizon for name in ("last", "first"))
    user_last = habits.of_user[:, OF_USER.index("last")] / horizon

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(items, values, item_count)

    def rate(hits: np.ndarray, chances: np.ndarray, prior: float) -> np.ndarray:
        usual = hits.sum() / max(chances.sum(), 1e-9)
        return (total(hits) + prior * usual) / (total(chances) + prior)

    active = [max(int((user_last <= window).sum()), 1) for window in WINDOWS]
    shares = [total(last <= window) / n for window, n in zip(WINDOWS, active, strict=True)]
    least = 2 / active[-3]
    growth = [
        (shares[a] + least) / (shares[b] + least) for a, b in ((1, 3), (2, 4), (3, 5), (4, 6))
    ]
    fading = 0.5 ** (last / 0.25) + 0.05 * 0.5 ** (last / 2)
    demand = total(fading) / fading.sum()
    newcomers = 0.5 ** (first / 0.5)
    chances = times / habits.column("share_since_first") - 1
    newest, oldest = np.full(item_count, np.inf, np.float32), np.zeros(item_count, np.float32)
    np.minimum.at(newest, items, last)
    np.maximum.at(oldest, items, first)
    size = np.log(np.diff(habits.starts).clip(1))[users]
    columns = [
        *(demand, *shares, *growth, total(newcomers) / newcomers.sum()),
        rate(times - 1, chances, PRIOR_VISITS),
        rate(times > 1, chances > 0, PRIOR_USERS),
        rate(size * fading, fading, 1),  # whether heavy or light users take it
        *(newest.clip(max=OLD), oldest.clip(max=OLD)),
    ]
    return np.array(columns, np.float32).T.copy()
