"""The small interface between the loop and a way of fitting a model."""

from collections.abc import Iterator

from torch import Tensor

from recsys_core.models.base import Model, SolvedModel


class Learner:
    improves_within_epoch = False  # whether the model is worth scoring before an epoch ends

    def __init__(self, model: Model) -> None:
        self.model = model
        self.warnings: list[str] = []

    def epoch(self, number: int) -> Iterator[float]:
        """Train for one epoch, often yielding the share of it that is done."""
        raise NotImplementedError

    def train_loss(self) -> float | None:
        """The mean over this epoch so far, on the model's own scale."""
        return None

    def valid_loss(self) -> float | None:
        """For ranking, where the loss depends on how negatives are drawn."""
        return None

    def state(self) -> dict[str, Tensor]:
        """The live tensors, beside the model's, that a checkpoint must save and refill."""
        return {}


class Solver(Learner):
    model: SolvedModel

    def epoch(self, number: int) -> Iterator[float]:
        return self.model.solve()
