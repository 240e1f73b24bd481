"""Models that are asked about users and items by their codes, and see no features."""

from typing import Any

import torch
from torch import Tensor

from recsys_core.contract.model import Model
from recsys_core.errors import TrainingError
from recsys_core.scoring.scorers import EveryItem, Scorer
from recsys_core.splits.split import ITEM, UNKNOWN, USER

USERS_PER_BLOCK = 128


class IdModel(Model):
    """Define `predict`, `predict_all` or both. An id that is not in the data scores 0."""

    def predict(self, users: Any, items: Any) -> Any:
        """[rows] logits."""
        raise NotImplementedError(f"{self.title} needs a method predict or predict_all.")

    def predict_all(self, users: Any) -> Any:
        """[users, items] logits."""
        raise NotImplementedError

    def codes(self, column: Tensor) -> Any:
        """In the form that those two take."""
        return column.long()

    def score(self, keys: Tensor) -> Tensor:
        scores = torch.zeros(len(keys), device=keys.device)
        known = (keys[:, [USER, ITEM]] != UNKNOWN).all(1).nonzero()[:, 0]
        if type(self).predict is IdModel.predict and self._predicts_all:
            for block in known[keys[known, USER].argsort()].split(USERS_PER_BLOCK):
                users, row = keys[block, USER].unique(return_inverse=True)
                scores[block] = self._of_queries(users[:, None])[row, keys[block, ITEM]]
        elif len(known):
            given = self.predict(self.codes(keys[known, USER]), self.codes(keys[known, ITEM]))
            scores[known] = self._checked(given, "predict", len(known))
        return scores

    def scorer(self) -> Scorer:
        return EveryItem(self, self._of_queries if self._predicts_all else None)

    def _of_queries(self, queries: Tensor) -> Tensor:
        given = self.predict_all(self.codes(queries[:, USER].clamp(min=0)))
        scores = self._checked(given, "predict_all", len(queries), self.item_count)
        return scores * (queries[:, USER, None] != UNKNOWN)

    @property
    def _predicts_all(self) -> bool:
        return type(self).predict_all is not IdModel.predict_all

    def _checked(self, given: Any, method: str, *shape: int) -> Tensor:
        scores = torch.as_tensor(given, dtype=torch.float32)
        if scores.shape != shape:
            raise TrainingError(f"{method} must give the shape {shape}; got {tuple(scores.shape)}.")
        return scores
