"""Losses, summed over a batch and without the L2 penalty.

For ranking, each positive row (target 1) is followed by its negatives (target 0). A target of
SKIPPED marks a negative that could not be drawn.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recsys_core.contract.layers import COMPILED
from recsys_core.parallel import row_blocks
from recsys_core.splits.split import ITEM, USER, Split
from recsys_core.training.negatives import Negatives

SKIPPED = -1.0
LOSS_LABELS = {
    "squared": "Squared error",
    "cross-entropy": "Cross-entropy",
    "bpr": "BPR loss",
    "softmax": "In-batch softmax",
}
MASKING_PENALTY = 1e4  # as good as infinite, and several times quicker than masked_fill


def summed_loss(name: str, logits: Tensor, targets: Tensor, group: int) -> Tensor:
    if (compiled := COMPILED.get()) and logits.dtype == torch.float32:
        return compiled.summed_loss(name, logits, targets)
    if name == "squared":
        return functional.mse_loss(logits, targets, reduction="sum")
    if name == "cross-entropy":
        drawn = (targets != SKIPPED).float()
        return functional.binary_cross_entropy_with_logits(logits, targets, drawn, reduction="sum")
    logits, targets = logits.view(-1, group), targets.view(-1, group)
    return (functional.softplus(logits - logits[:, :1]) * (targets == 0)).sum()


def terms_in(name: str, targets: Tensor) -> Tensor:
    """What the summed loss is divided by to give a mean."""
    if name == "squared":
        return targets.new_full((), len(targets))
    return (targets == 0).sum() if name == "bpr" else (targets != SKIPPED).sum()


class InBatchSoftmax:
    """Yi et al. 2019: each row's user must pick that row's item out of its block of the batch.

    Popular items are in more blocks, which `log_frequency` corrects for. The items that a user
    has in training are not negatives.
    """

    def __init__(self, split: Split, negatives: Negatives, block_rows: int | None) -> None:
        self.negatives, self.block_rows = negatives, block_rows
        uses = np.bincount(split.train.items, split.train.weights, len(split.item_counts))
        frequency = torch.from_numpy(np.where(uses > 0, uses, 1) / len(split.train))
        self.log_frequency = frequency.log().float().to(negatives.starts.device)

    def __call__(self, users: Tensor, items: Tensor, keys: Tensor) -> Tensor:
        """The summed loss, from each row's two vectors."""
        blocks = row_blocks(len(keys), self.block_rows or len(keys), most=len(keys))
        if compiled := COMPILED.get():
            arrays = self.log_frequency.numpy(), self.negatives.starts.numpy(), self.negatives.seen
            return compiled.softmax(arrays, blocks, users, items, keys)
        return torch.stack([self._of_block(users[b], items[b], keys[b]) for b in blocks]).sum()

    def _of_block(self, users: Tensor, items: Tensor, keys: Tensor) -> Tensor:
        liked = self.negatives.seen_among(keys[:, USER], keys[:, ITEM])
        logits = torch.addmm(-self.log_frequency[keys[:, ITEM]], users, items.T)
        with torch.no_grad():  # the softmax already gives a masked logit no gradient
            logits.sub_(liked.fill_diagonal_(False).view(torch.uint8), alpha=MASKING_PENALTY)
        own = torch.arange(len(users), device=users.device)
        return functional.cross_entropy(logits, own, reduction="sum")
