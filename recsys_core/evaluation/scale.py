"""Between the user's units and what a model is trained to output."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from recsys_core.data.problem import Problem


@dataclass(frozen=True)
class Scale:
    """Ratings are trained as standard scores, or as 0-1, so that defaults suit any rating scale."""

    task: str
    squashed: bool  # whether a sigmoid follows the logit
    origin: float = 0.0
    unit: float = 1.0
    low: float = 0.0
    high: float = 1.0
    threshold: float | None = None

    @classmethod
    def fit(cls, problem: Problem, loss: str, ratings: np.ndarray) -> "Scale":
        if problem.task != "rating":
            return cls(problem.task, problem.task == "like", threshold=problem.threshold)
        low, high = float(ratings.min()), float(ratings.max())
        if loss == "cross-entropy":
            return cls("rating", True, low, high - low or 1.0, low, high)
        return cls("rating", False, float(ratings.mean()), float(ratings.std()) or 1.0, low, high)

    def targets(self, ratings: Any) -> Any:
        """For an array or a tensor."""
        if self.task == "like":
            return (ratings >= self.threshold) * 1.0
        return (ratings - self.origin) / self.unit

    def neutral_logit(self, ratings: np.ndarray) -> float:
        """The best constant output, at which training starts."""
        mean = float(self.targets(ratings[:1_000_000]).mean())
        return float(logit(np.clip(mean, 0.01, 0.99))) if self.squashed else mean

    def predictions(self, logits: np.ndarray) -> np.ndarray:
        """Ratings within the training range, chances of a like, or ranking scores."""
        if self.task == "ranking":
            return logits
        outputs = expit(logits) if self.squashed else logits
        return np.clip(self.origin + self.unit * outputs, self.low, self.high)

    @property
    def loss_unit(self) -> float:
        """Puts squared error back in the user's units."""
        return 1.0 if self.squashed else self.unit**2
