"""Losses, summed over a batch and without the L2 penalty.

For ranking, each positive row (target 1) is followed by its negatives (target 0). A target of
SKIPPED marks a negative that could not be drawn.
"""

import torch
from torch import Tensor
from torch.nn import functional

SKIPPED = -1.0
MASKING_PENALTY = 1e4  # as good as infinite, and several times quicker than masked_fill
LOSS_LABELS = {
    "squared": "Squared error",
    "cross-entropy": "Cross-entropy",
    "bpr": "BPR loss",
    "softmax": "In-batch softmax",
}


def summed_loss(name: str, logits: Tensor, targets: Tensor, group: int) -> Tensor:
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


def in_batch_softmax(users: Tensor, items: Tensor, log_frequency: Tensor, liked: Tensor) -> Tensor:
    """Row n's user must pick row n's item out of the batch's items.

    Popular items are in more batches, which `log_frequency` corrects for. `liked` [rows, rows]
    marks the items that each user has in training, which are not negatives.
    """
    logits = torch.addmm(-log_frequency, users, items.T)
    with torch.no_grad():  # the softmax already gives a masked logit no gradient
        logits.sub_(liked.fill_diagonal_(False).view(torch.uint8), alpha=MASKING_PENALTY)
    own = torch.arange(len(users), device=users.device)
    return functional.cross_entropy(logits, own, reduction="sum")
