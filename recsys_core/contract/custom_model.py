"""Models that fit themselves: solved, sampled, or wrapped round another library."""

from collections.abc import Generator, Iterator, Mapping

import numpy as np
import torch
from torch import Tensor

from recsys_core.contract.id_model import IdModel
from recsys_core.contract.training_data import TrainingData
from recsys_core.errors import TrainingError
from recsys_core.text.finding import Finding


class CustomModel(IdModel):
    """Whatever `fit` learns goes into `self.arrays`, which is all that is saved.

    >>> class Counts(rc.CustomModel):
    ...     def fit(self, data):
    ...         self.arrays["counts"] = data.matrix.sum(axis=0)
    ...
    ...     def predict(self, users, items):
    ...         return self.arrays["counts"][items]
    """

    def prepare(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}

    def fit(self, data: TrainingData) -> Iterator[float | None] | None:
        """A bare `yield` ends an epoch. A number is the share of the epoch that is done."""
        raise NotImplementedError(f"{self.title} needs a method fit.")

    def warnings(self, data: TrainingData) -> list[Finding]:
        """What the leaderboard should say of this fit."""
        return []

    def get_state(self) -> dict[str, Tensor]:
        arrays = {name: np.require(each, None, ["C", "W"]) for name, each in self.arrays.items()}
        for name, array in arrays.items():
            if array.dtype.kind not in "biuf":
                got = type(self.arrays[name]).__name__
                raise TrainingError(
                    f"self.arrays[{name!r}] must be a dense array of numbers; got {got}."
                )
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    def set_state(self, state: Mapping[str, Tensor]) -> None:
        self.arrays = {name: tensor.numpy() for name, tensor in state.items()}

    def codes(self, column: Tensor) -> np.ndarray:
        return column.long().numpy()


class ResumableModel(CustomModel):
    """One whose next epoch depends on `self.arrays` alone, so that a stopped run can go on.

    It has these two methods in place of `fit`, and draws its random numbers from torch.
    """

    uses = frozenset({"epochs", "patience", "seed"})

    def start(self, data: TrainingData) -> None:
        """Make every one of `self.arrays`, in the shape that it will keep."""
        raise NotImplementedError

    def fit_epoch(self, data: TrainingData) -> Generator[float, None, float]:
        """Yield the share that is done, and return the training loss."""
        raise NotImplementedError
