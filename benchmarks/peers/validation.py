"""One judge for every side, ours too. It reads no test row."""

from collections.abc import Callable

import numpy as np

from benchmarks.peers.parts import LIKE_FROM, Parts

# Scores for equally long arrays of user and item ids.
Pairs = Callable[[np.ndarray, np.ndarray], np.ndarray]
# [users, item ids]: every item's score for these users.
Catalogue = Callable[[np.ndarray], np.ndarray]
MOST_USERS = 3000  # of a large split, every side is judged on the same sample
SCORES_PER_BLOCK = 2_000_000


def judge(metric: str, parts: Parts, pairs: Pairs | None, catalogue: Catalogue | None) -> float:
    """`metric` is rmse, auc, ndcg@k or recall@k."""
    name, _, k = metric.partition("@")
    if k:
        return _list_metric(name, int(k), parts, catalogue or _every_item(pairs, parts.shape[1]))
    users, items, ratings = parts.valid.T
    scores = np.asarray(pairs(users, items), float).ravel()
    if name == "rmse":
        return float(np.sqrt(np.mean(np.square(scores.clip(1, 5) - ratings))))
    _, level, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    ranks, liked = (sizes.cumsum() - (sizes - 1) / 2)[level], ratings >= LIKE_FROM
    return float((ranks[liked].mean() - (liked.sum() + 1) / 2) / (~liked).sum())


def _every_item(pairs: Pairs, count: int) -> Catalogue:
    return lambda users: np.stack([pairs(np.full(count, n), np.arange(count)) for n in users])


def _list_metric(name: str, k: int, parts: Parts, catalogue: Catalogue) -> float:
    """Lists hold the items of the training rows, less the user's own. A tie counts against."""
    users = np.sort(np.random.default_rng(0).permutation(np.unique(parts.valid[:, 0]))[:MOST_USERS])
    seen, wanted = (_items_of(users, rows) for rows in (parts.train, parts.valid))
    untrained = np.setdiff1d(np.arange(parts.shape[1]), parts.train[:, 1])
    gains = 1 / np.log2(np.arange(k) + 2) if name == "ndcg" else np.ones(k)
    figures, size = [], max(1, SCORES_PER_BLOCK // parts.shape[1])
    for start in range(0, len(users), size):
        for n, scores in enumerate(catalogue(users[start : start + size]), start):
            scores[untrained] = scores[seen[n]] = -np.inf
            own = scores[wanted[n]]
            places = (scores >= own[np.isfinite(own), None]).sum(1) - 1
            best = gains[: len(own)].sum() if name == "ndcg" else len(own)
            figures.append(gains[places[places < k]].sum() / best)
    return float(np.mean(figures))


def _items_of(users: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    rows = rows[np.isin(rows[:, 0], users)]
    rows = rows[np.argsort(rows[:, 0])]
    return np.split(rows[:, 1], np.searchsorted(rows[:, 0], users[1:]))
