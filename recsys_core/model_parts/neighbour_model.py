"""Models in which each item votes for a few neighbours, found from the users that they share."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from recsys_core import kernels
from recsys_core.contract.costs import Cost
from recsys_core.contract.model import Size
from recsys_core.contract.training_data import TrainingData
from recsys_core.model_parts.item_weights_model import USUAL_LOOKS, ItemWeightsModel
from recsys_core.parallel import in_parallel, thread_count
from recsys_core.scoring.scorers import ItemToItem, Scorer, row_lengths
from recsys_core.scoring.shortlists import sort_keys, spread
from recsys_core.settings import Setting, Settings
from recsys_core.text.finding import Finding
from recsys_core.text.runs import RunNote

MEMORY_ADVICE = "Use fewer neighbours for each of the {items:,} items."
FEWEST_TERMS_FOR_KERNEL = 1_000_000  # a smaller job would not earn back the import of numba
PAIRS_PER_BLOCK = 2_000_000
PAIRS_THAT_COST_LITTLE = 2000**2
MOST_CHOSEN = 200
NEIGHBOURS = {str(count): count for count in (MOST_CHOSEN, 100, 50, 20, 10)}

# From the sums over shared users, their source items and their target items.
Similarity = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class NeighbourModel(ItemWeightsModel):
    fit_half_lives = (1 / 4, 1 / 10)
    neighbours = Setting(
        0,
        "The similar items that are kept for each item. 0 chooses up to 200 on validation.",
        high=100_000,
        search=(10, 1000),
    )

    def choose_own(self, data: TrainingData) -> Iterator[float]:
        """Fewer neighbours are the best of those that were found, so one fit serves for all."""
        if self.neighbours:
            return iter(())
        whole = dict(self.arrays)
        places = cache(lambda: _places(whole["weights"], whole["starts"]))

        def keep(count: int) -> None:
            is_whole = count >= np.diff(whole["starts"]).max()
            self.arrays |= whole if is_whole else _pruned(whole, places() < count, count)

        return data.choose(self, "neighbours", NEIGHBOURS, keep, cautious=True)

    def rows_to_link(self, x: sparse.csr_array) -> sparse.csr_array:
        x.data[_has_too_many_pairs(x).repeat(np.diff(x.indptr))] = 0
        x.eliminate_zeros()
        return x

    def warnings(self, data: TrainingData) -> list[Finding]:
        seen = self.history.seen
        if not len(lengths := np.diff(seen.indptr)[_has_too_many_pairs(seen)]):
            return []
        return [RunNote.BUSY_USERS(users=len(lengths), items=lengths.min())]

    def link(self, x: sparse.csr_array, similarity: Similarity) -> Iterator[float]:
        """Keep the best of each row of `similarity(x' x)`, scaled to add up to 1."""
        count = self.neighbours or MOST_CHOSEN
        by_item, found = x.T.tocsr(), list[tuple[np.ndarray, np.ndarray]]()
        most_pairs = (by_item.astype(bool) @ np.diff(x.indptr).astype(int)).clip(max=x.shape[1])
        edges = np.flatnonzero(np.diff(most_pairs.cumsum() // PAIRS_PER_BLOCK, prepend=-1))

        def neighbours(block: tuple[int, int]) -> list[tuple[np.ndarray, np.ndarray]]:
            """For each item of the block: its neighbours, and their weights."""
            shared = sparse_product(by_item[slice(*block)], x)
            sources = np.arange(*block).repeat(np.diff(shared.indptr))
            values = similarity(shared.data, sources, shared.indices).astype(np.float32)
            if not self.task.lists_repeats:  # or else an item is its own neighbour
                values[sources == shared.indices] = 0
            rows = pairwise(shared.indptr)
            best = (start + _largest(values[start:stop], count) for start, stop in rows)
            return [(shared.indices[each], values[each] / values[each].sum()) for each in best]

        blocks = list(pairwise([*edges, self.item_count]))
        while turn := blocks[: thread_count()]:
            found += chain(*in_parallel(neighbours, turn))
            del blocks[: len(turn)]
            yield len(found) / self.item_count
        items, weights = zip(*found, strict=True)
        starts = np.cumsum([0, *map(len, items)])
        index = sparse.get_index_dtype(maxval=starts[-1])  # or SciPy would convert at every use
        self.arrays |= {
            "weights": np.concatenate(weights),
            "items": np.concatenate(items, dtype=index),
            "starts": starts.astype(index),
        }

    def predict_all(self, users: np.ndarray) -> np.ndarray:
        return (self.had[users] @ self._weights).toarray()

    def scorer(self) -> Scorer:
        weights, nothing = self._weights, np.zeros(self.item_count, np.float32)
        each = weights.nnz / max(1, np.count_nonzero(np.diff(weights.indptr)))
        of_histories = partial(sparse_product, right=weights)
        return ItemToItem(self.had, of_histories, each, self.weigh_picks, others=nothing)

    @property
    def _weights(self) -> sparse.csr_array:
        weights, items, starts = (self.arrays[name] for name in ("weights", "items", "starts"))
        # Items that were added since the fit have no neighbours.
        parts = weights, items, np.pad(starts, (0, self.item_count + 1 - len(starts)), "edge")
        return sparse.csr_array(parts, (self.item_count, self.item_count))

    @classmethod
    def time_to_train(cls, size: Size, used: Mapping[str, Any]) -> Cost:
        pairs = min(2 * size.rows * size.rows_per_user, size.items**2)
        candidates = min(size.rows_per_user * (used["neighbours"] or MOST_CHOSEN), size.items)
        return Cost(4e-8 * pairs, 1.2e-8 * candidates, USUAL_LOOKS)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        kept = size.items * min(size.items, settings.own.get("neighbours") or MOST_CHOSEN)
        return 3 * 8 * kept + 32 * size.rows + 48 * PAIRS_PER_BLOCK


def sparse_product(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    """`left @ right`, digit for digit, and in half the time where it is large."""
    terms = np.diff(np.append(0, row_lengths(right, left.indices).cumsum())[left.indptr])
    if terms.sum() < FEWEST_TERMS_FOR_KERNEL:
        return left @ right
    shape = left.shape[0], right.shape[1]
    room = terms.clip(max=shape[1]).sum()
    index = sparse.get_index_dtype(maxval=max(room, *shape))
    values, columns = np.empty(room, np.result_type(left.data, right.data)), np.empty(room, index)
    ends = np.zeros(shape[0] + 1, index)
    factors = ((each.data, each.indices, each.indptr) for each in (left, right))
    if not kernels.ran("sparse_rows:multiply", *factors, shape[1], (values, columns, ends)):
        return left @ right
    return sparse.csr_array((values[: ends[-1]], columns[: ends[-1]], ends), shape)


def _has_too_many_pairs(x: sparse.csr_array) -> np.ndarray:
    """bool [users]. The work is the square of a user's items, so one bot could be most of it."""
    lengths = np.diff(x.indptr)
    pairs = np.sort(lengths).astype(float) ** 2
    too_many = pairs > np.maximum(pairs.cumsum() - pairs, PAIRS_THAT_COST_LITTLE)
    too_many[: len(pairs) // 2 + 1] = False  # or they would be the usual ones
    return lengths.astype(float) ** 2 >= pairs[too_many].min(initial=np.inf)


def _places(weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Of each weight in its row, from 0 for the largest."""
    row, place = spread(np.diff(starts))
    found = np.empty(len(weights), np.uint8)
    found[sort_keys(row, weights).argsort()] = place
    return found


def _pruned(whole: dict[str, np.ndarray], kept: np.ndarray, count: int) -> dict[str, np.ndarray]:
    lengths = np.diff(whole["starts"]).clip(max=count)
    row, weights = np.arange(len(lengths)).repeat(lengths), whole["weights"][kept]
    weights /= np.bincount(row, weights)[row].astype(np.float32)
    starts = np.append(0, lengths.cumsum()).astype(whole["starts"].dtype)
    return {"weights": weights, "items": whole["items"][kept], "starts": starts}


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of up to `count` of the positive values."""
    if len(values) <= count:
        return np.flatnonzero(values > 0)
    best = np.argpartition(-values, count)[:count]
    return best[values[best] > 0]
