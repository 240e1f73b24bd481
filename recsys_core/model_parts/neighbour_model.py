"""Models in which each item votes for a few neighbours, found from the users that they share."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, pairwise

import numpy as np
from scipy import sparse

from recsys_core import kernels
from recsys_core.contract.abilities import ReadsHistory
from recsys_core.contract.custom_model import CustomModel
from recsys_core.contract.model import Size
from recsys_core.contract.training_data import TrainingData
from recsys_core.parallel import in_parallel, thread_count
from recsys_core.scoring.scorers import ItemToItem, Scorer, row_lengths
from recsys_core.settings import Setting, Settings
from recsys_core.text.finding import Finding
from recsys_core.text.runs import RunNote

MEMORY_ADVICE = "Use fewer neighbours for each of the {items:,} items."
FEWEST_TERMS_FOR_KERNEL = 1_000_000  # a smaller job would not earn back the import of numba
PAIRS_PER_BLOCK = 2_000_000
PAIRS_THAT_COST_LITTLE = 2000**2

# From the sums over shared users, their source items and their target items.
Similarity = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class NeighbourModel(CustomModel, ReadsHistory):
    tasks = ("ranking",)
    neighbours = Setting(
        200, "The similar items that are kept for each item.", 1, 100_000, search=(20, 1000)
    )

    def rows_to_link(self, data: TrainingData) -> sparse.csr_array:
        x = data.matrix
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
            best = (start + _largest(values[start:stop], self.neighbours) for start, stop in rows)
            return [(shared.indices[each], values[each] / values[each].sum()) for each in best]

        blocks = list(pairwise([*edges, self.item_count]))
        while turn := blocks[: thread_count()]:
            found += chain(*in_parallel(neighbours, turn))
            del blocks[: len(turn)]
            yield len(found) / self.item_count
        items, weights = zip(*found, strict=True)
        starts = np.cumsum([0, *map(len, items)])
        index = sparse.get_index_dtype(maxval=starts[-1])  # or SciPy would convert at every use
        self.arrays = {
            "weights": np.concatenate(weights),
            "items": np.concatenate(items, dtype=index),
            "starts": starts.astype(index),
        }

    def predict_all(self, users: np.ndarray) -> np.ndarray:
        return (self.history.matrix[users] @ self._weights).toarray()

    def scorer(self) -> Scorer:
        weights, nothing = self._weights, np.zeros(self.item_count, np.float32)
        each = weights.nnz / max(1, np.count_nonzero(np.diff(weights.indptr)))
        of_histories = partial(sparse_product, right=weights)
        return ItemToItem(self.history.matrix, of_histories, each, others=nothing)

    @property
    def _weights(self) -> sparse.csr_array:
        parts = tuple(self.arrays[name] for name in ("weights", "items", "starts"))
        return sparse.csr_array(parts, (self.item_count, self.item_count))

    def parameter_count(self) -> int:
        return len(self.arrays["weights"])

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        kept = size.items * min(size.items, settings.own.get("neighbours", cls.neighbours.default))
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


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of up to `count` of the positive values."""
    if len(values) <= count:
        return np.flatnonzero(values > 0)
    best = np.argpartition(-values, count)[:count]
    return best[values[best] > 0]
