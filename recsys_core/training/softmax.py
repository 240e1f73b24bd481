"""The in-batch softmax loss of Yi et al. 2019."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recsys_core.parallel import row_blocks
from recsys_core.splits.split import ITEM, USER, Split
from recsys_core.training.layer_stages import COMPILED
from recsys_core.training.negatives import Negatives

MASKING_PENALTY = 1e4  # as good as infinite, and several times quicker than masked_fill


class InBatchSoftmax:
    """Each row's user must pick that row's item out of the items of its block of the batch.

    Popular items are in more blocks, which `log_frequency` corrects for. The items that a user
    has in training are not negatives.
    """

    def __init__(self, split: Split, negatives: Negatives, block_rows: int | None) -> None:
        self.negatives, self.block_rows = negatives, block_rows
        uses = np.bincount(split.train.items, split.train.weights, len(split.item_counts))
        frequency = torch.from_numpy(np.where(uses > 0, uses, 1) / len(split.train))
        self.log_frequency = frequency.log().float().to(negatives.starts.device)

    def blocks(self, rows: int) -> tuple[slice, ...]:
        return row_blocks(rows, self.block_rows or rows, most=rows)

    def __call__(self, users: Tensor, items: Tensor, keys: Tensor) -> Tensor:
        """The summed loss, from each row's two vectors."""
        if compiled := COMPILED.get():
            return compiled.softmax(self, users, items, keys)
        losses = [self._of_block(users[b], items[b], keys[b]) for b in self.blocks(len(keys))]
        return torch.stack(losses).sum()

    def _of_block(self, users: Tensor, items: Tensor, keys: Tensor) -> Tensor:
        liked = self.negatives.seen_among(keys[:, USER], keys[:, ITEM])
        logits = torch.addmm(-self.log_frequency[keys[:, ITEM]], users, items.T)
        with torch.no_grad():  # the softmax already gives a masked logit no gradient
            logits.sub_(liked.fill_diagonal_(False).view(torch.uint8), alpha=MASKING_PENALTY)
        own = torch.arange(len(users), device=users.device)
        return functional.cross_entropy(logits, own, reduction="sum")
