"""Items that a user does not have in training, drawn exactly and with no retries."""

from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from recsys_core import kernels
from recsys_core.splits.history import History
from recsys_core.text.runs import RunNote


class Negatives:
    """Draw r below the user's count of unseen items, and find the r-th of those by search."""

    def __init__(self, history: History, device: str, compiled: bool) -> None:
        tensor = partial(torch.as_tensor, device=device)
        self.history, self.compiled = history, compiled
        starts, counts = history.seen.indptr.astype(np.int64), np.diff(history.seen.indptr)
        self.seen = history.seen.indices.astype(np.int32, copy=False)
        # How many unseen items come before each seen one.
        gaps = (history.rankable.cumsum(dtype=np.int32) - 1)[self.seen]
        gaps -= np.arange(len(gaps), dtype=np.int32)
        gaps += starts[:-1].astype(np.int32).repeat(counts)
        self.catalogue = tensor(history.rankable.nonzero()[0].astype(np.int32))
        self.starts, self.unseen = tensor(starts), tensor(len(self.catalogue) - counts)
        full = int((counts == len(self.catalogue)).sum())
        self.warnings = [RunNote.NO_NEGATIVES(users=full)] if full else []
        self.gaps, self.device = gaps, device

    def _by_user(self, values: np.ndarray) -> Tensor:
        """A value for each seen item, shifted so that one search serves every user."""
        counts = np.diff(self.history.seen.indptr)
        owners = np.arange(len(counts)).repeat(counts)
        return torch.from_numpy(owners * len(self.history.rankable) + values).to(self.device)

    @cached_property
    def _sorted_gaps(self) -> Tensor:
        return self._by_user(self.gaps)

    @cached_property
    def _pairs(self) -> Tensor:
        return self._by_user(self.seen)

    def draw(self, users: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """[users, count] items, and [users] whether there was any to draw."""
        unseen = self.unseen[users, None]
        lots = torch.rand(len(users), count, device=users.device)
        ranks = torch.minimum((lots * unseen).long(), unseen - 1).clamp_(min=0)
        users = users.long().contiguous()  # or numba compiles another kernel
        if not self.compiled or not kernels.ran(
            "sampling:skip_seen", self.starts.numpy(), self.gaps, users.numpy(), ranks.numpy()
        ):
            wanted = users[:, None] * len(self.history.rankable) + ranks
            skipped = torch.searchsorted(self._sorted_gaps, wanted, right=True)
            ranks += skipped - self.starts[users, None]
        items = self.catalogue.index_select(0, ranks.clamp_(max=len(self.catalogue) - 1).flatten())
        return items.view_as(ranks), unseen[:, 0] > 0

    def seen_among(self, users: Tensor, items: Tensor) -> Tensor:
        """bool [users, items]."""
        if self.compiled:
            marks = np.empty((len(users), len(items)), bool)
            batch = (codes.numpy().astype(np.int32) for codes in (users, items))
            history = self.starts.numpy(), self.seen, len(self.history.rankable)
            if kernels.ran("sampling:mark_seen", *history, *batch, marks):
                return torch.from_numpy(marks)
        wanted = users[:, None].long() * len(self.history.rankable) + items
        nearest = torch.searchsorted(self._pairs, wanted).clamp_(max=len(self._pairs) - 1)
        return self._pairs[nearest] == wanted
