"""Models that are an ordinary `nn.Module`, with a loss of their own."""

from collections.abc import Iterable
from typing import Any

from torch import Tensor

from recsys_core.contract.id_model import IdModel
from recsys_core.contract.training_data import TrainingData


class ModuleModel(IdModel):
    """Make the layers in `build`, and define `loss` and `predict` or `predict_all`.

    >>> class ItemMeans(rc.ModuleModel):
    ...     def build(self):
    ...         self.mean = torch.nn.Parameter(torch.zeros(self.item_count))
    ...
    ...     def predict(self, users, items):
    ...         return self.mean[items]
    ...
    ...     def loss(self, batch):
    ...         return (self.mean[batch.items] - batch.targets).square().mean()
    """

    uses = frozenset(
        {"factors", "learning_rate", "epochs", "batch_size", "optimizer"}
        | {"negatives", "patience", "seed"}
    )
    uses_gpu = True

    def loss(self, batch: Any) -> Tensor:
        """One number to minimise."""
        raise NotImplementedError(f"{self.title} needs a method loss.")

    def batches(self, data: TrainingData) -> Iterable[Any] | None:
        """Optional: one epoch's batches, in place of shuffled rows with drawn negatives."""
        return None

    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())
