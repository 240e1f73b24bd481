"""Which of a user's own items their list leaves out."""

from dataclasses import dataclass, field
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse

from recsys_core.splits.split import Rows, Split
from recsys_core.tasks import Task


@dataclass(frozen=True, eq=False)
class Exclusions:
    """Each matrix is bool [users, items]."""

    lists_repeats: bool
    training: sparse.csr_array
    held_out: sparse.csr_array  # what users had in rows that did not train
    before_test: sparse.csr_array  # those of them that the lists which were judged left out
    disliked: sparse.csr_array
    _sums: dict[str, sparse.csr_array] = field(default_factory=dict)

    @classmethod
    def of(cls, split: Split, task: Task, part: str = "test") -> "Exclusions":
        """As they stand when this part is judged."""
        held_out = _pairs(split, split.valid, split.test, split.others)
        earlier, disliked = [], [split.dislikes]
        if part == "test":
            earlier = [split.valid, split.valid_others]
            disliked.append(split.valid_dislikes)
        if split.dislikes is None and not len(split.test):
            earlier.append(split.others)  # an earlier release's refit, whose dislikes are in there
        # No list of a model of ratings or likes is judged, so none needs to hold a test item.
        before_test = _pairs(split, *earlier) if task.ranks else held_out
        seen = split.history.seen
        return cls(task.lists_repeats, seen, held_out, before_test, _pairs(split, *disliked))

    def matrix(self, exclude: str) -> sparse.csr_array:
        """For one of `EXCLUSIONS`."""
        if exclude not in self._sums:
            own = [] if self.lists_repeats else [self.training, self.before_test]
            parts = {
                "judged": [self.disliked, *own],
                "seen": [self.training, self.held_out],
                "training": [self.training, self.disliked],
                "nothing": [sparse.csr_array(self.training.shape, dtype=bool)],
            }
            self._sums[exclude] = reduce(add, parts[exclude])
        return self._sums[exclude]


def _pairs(split: Split, *parts: Rows | None) -> sparse.csr_array:
    given = (rows.keys for rows in parts if rows is not None)
    return split.pairs(np.concatenate([split.train.keys[:0], *given]))
