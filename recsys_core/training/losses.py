"""Losses, summed over a batch and without the L2 penalty.

For ranking, each positive row (target 1) is followed by its negatives (target 0). A target of
SKIPPED marks a negative that could not be drawn.
"""

import torch
from torch import Tensor
from torch.nn import functional

from recsys_core.training.layer_stages import COMPILED

SKIPPED = -1.0
LOSS_LABELS = {
    "squared": "Squared error",
    "cross-entropy": "Cross-entropy",
    "bpr": "BPR loss",
    "softmax": "In-batch softmax",
}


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
