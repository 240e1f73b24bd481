"""Top-k lists, a block of users at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from recsys_core.data.splits import USER
from recsys_core.evaluation.evaluator import score_catalogue
from recsys_core.serving.trained_model import TrainedModel

SCORES_PER_BLOCK = 2_000_000
EXCLUSIONS = ("seen", "training", "nothing")


class Entries(NamedTuple):
    """One value for each place in each list."""

    query: np.ndarray
    rank: np.ndarray  # from 1
    item: np.ndarray
    score: np.ndarray


def best_of(scores: np.ndarray, k: int, counts: np.ndarray) -> Entries:
    """`scores` is [queries, items], -inf where excluded. Of equals, the better known goes first."""
    k = min(k, scores.shape[1])
    by_fame = np.argsort(-counts, kind="stable")
    scores = np.nan_to_num(scores[:, by_fame], copy=False, nan=-np.inf, neginf=-np.inf)
    best, top = (part.numpy() for part in torch.from_numpy(scores).topk(k))
    # topk settles a tie for the last places at will.
    spills = np.isfinite(best[:, -1]) & ((scores >= best[:, -1:]).sum(1) > k)
    for row in spills.nonzero()[0]:
        tied = best[row] == best[row, -1]
        top[row, tied] = (scores[row] == best[row, -1]).nonzero()[0][: tied.sum()]
    top = np.take_along_axis(top, np.lexsort((top, -best)), 1)
    query, place = np.isfinite(best).nonzero()
    return Entries(query, place + 1, by_fame[top[query, place]], best[query, place])


def top_lists(
    trained: TrainedModel, queries: np.ndarray, k: int, exclude: str, min_count: int | None
) -> Iterator[Entries]:
    """Scores are in the user's units, but lists are ordered before any are clipped."""
    candidates = trained.candidates(k, min_count) | (trained.is_new & (min_count is None))
    removed = {"seen": [trained.history.seen, trained.held_out], "training": [trained.history.seen]}
    size = max(1, SCORES_PER_BLOCK // len(candidates))
    for start in range(0, len(queries), size):
        block = queries[start : start + size]
        users = block[:, USER]
        known = trained.can_score_users(users)
        scores = np.tile(np.where(trained.is_new, -np.inf, trained.fallback), (len(block), 1))
        if known.any():
            scores[known] = score_catalogue(trained.model, block[known]).numpy()
        scores[:, ~candidates] = -np.inf
        present = (users >= 0).nonzero()[0]
        for had in removed.get(exclude, []):
            rows, items = had[users[present]].nonzero()
            scores[present[rows], items] = -np.inf
        query, rank, item, score = best_of(scores, k, trained.item_counts)
        shown = np.where(known[query], trained.scale.predictions(score), score)
        yield Entries(query + start, rank, item, shown)
