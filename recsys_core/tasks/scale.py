"""Between the user's units and what a model is trained to output."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import expit, logit

if TYPE_CHECKING:
    from recsys_core.tasks.task import Task


@dataclass(frozen=True)
class Scale:
    task: "Task"
    squashed: bool  # whether a sigmoid follows the logit
    origin: float = 0.0
    unit: float = 1.0
    low: float = 0.0
    high: float = 1.0

    def targets(self, ratings: Any) -> Any:
        """For an array or a tensor."""
        return (self.task.targets(ratings) - self.origin) / self.unit

    def neutral_logit(self, ratings: np.ndarray) -> float:
        """The best constant output, at which training starts."""
        mean = float(self.targets(ratings[:1_000_000]).mean())
        return float(logit(np.clip(mean, 0.01, 0.99))) if self.squashed else mean

    def predictions(self, logits: np.ndarray) -> np.ndarray:
        """Ratings within the training range, chances of a like, or ranking scores."""
        if self.task.ranks:
            return logits
        outputs = expit(logits) if self.squashed else logits
        return np.clip(self.origin + self.unit * outputs, self.low, self.high)

    @property
    def is_linear(self) -> bool:
        """Whether a logit is the prediction itself, in other units."""
        return not self.squashed and not self.task.ranks

    @property
    def loss_unit(self) -> float:
        """Puts squared error back in the user's units."""
        return 1.0 if self.squashed else self.unit**2
