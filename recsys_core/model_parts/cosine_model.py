"""Rankers whose score is the cosine of a user's vector and an item's, over a temperature."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from recsys_core.contract.abilities import OwnEmbeddings
from recsys_core.contract.fast_paths import with_biases
from recsys_core.contract.module_model import ModuleModel
from recsys_core.contract.training_data import TrainingContext
from recsys_core.scoring.scorers import Picks, Scorer, Vectors
from recsys_core.settings import Setting
from recsys_core.splits.split import ITEM, UNKNOWN
from recsys_core.training.learner import Learner, OwnLearner
from recsys_core.training.module_learner import ModuleLearner


class CosineModel(ModuleModel, OwnLearner, OwnEmbeddings):
    """Every vector has length 1, or is zero for an id that training never saw."""

    tasks = ("ranking",)
    uses = frozenset(
        {"factors", "layers", "learning_rate", "bucket_size", "epochs", "patience", "seed"}
    )
    temperature = Setting(
        0.1,
        "Divides the cosine of a user and an item. The lower it is, the more training heeds the "
        "wrong items that score highest.",
        0.02,
        10,
        search=(0.05, 0.3),
    )

    def prepare(self) -> None:
        # Added to every score, but not in training.
        self.bonus: Tensor = nn.Buffer(torch.zeros(self.item_count), persistent=False)

    def user_vectors(self, users: Tensor) -> Tensor:
        """[users, factors]."""
        raise NotImplementedError

    def item_vectors(self) -> Tensor:
        """[items, factors], for the whole catalogue."""
        raise NotImplementedError

    def new_user_vector(self, liked: Tensor) -> Tensor:
        """[factors], from item codes in the order that they were picked."""
        return normalize(self.item_vectors()[liked.unique()].sum(0), dim=0)

    def learner(self, context: TrainingContext) -> Learner:
        return ModuleLearner(self, context, fused=True)

    def predict(self, users: Tensor, items: Tensor) -> Tensor:
        distinct, row = users.unique(return_inverse=True)
        products = self.user_vectors(distinct)[row] * self.item_vectors()[items]
        return products.sum(1) / self.temperature + self.bonus[items]

    @torch.no_grad()
    def embed(self, side: int, codes: np.ndarray) -> np.ndarray:
        chosen = torch.tensor(codes).long()
        return (self.item_vectors()[chosen] if side == ITEM else self.user_vectors(chosen)).numpy()

    def scorer(self) -> Scorer:
        return Vectors(self, self._vectors, new_user=self._new_user)

    def _vectors(self, side: int, keys: Tensor) -> Tensor:
        codes = keys[:, side].long()
        if side == ITEM:
            vectors = with_biases(side, self.item_vectors()[codes], self.bonus[codes])
        else:
            scaled = self.user_vectors(codes) / self.temperature
            vectors = with_biases(side, scaled, scaled.new_zeros(len(codes)))
        return vectors * (codes != UNKNOWN)[:, None]

    @torch.no_grad()
    def _new_user(self, picks: Picks) -> np.ndarray | None:
        if not picks.liked.any():
            return None
        user = self.new_user_vector(torch.tensor(picks.items[picks.liked]).long())
        return (self.item_vectors() @ user / self.temperature + self.bonus).numpy()
