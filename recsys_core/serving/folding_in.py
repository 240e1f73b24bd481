"""Fit one new user's vector and bias to a few ratings, with every other weight frozen."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn import functional

from recsys_core.data.splits import ITEM, USER
from recsys_core.models.base import EmbeddingModel, Fields
from recsys_core.serving.trained import Trained

MOST_USERS_IN_PRIOR = 2000
# Trained vectors have been shrunk by L2, so they understate how much users differ.
PRIOR_WIDENING = 2.0
RATING_NOISE = 0.6  # the share of the variance of ratings that no model explains
RIVALS = 500
MOST_STEPS = 30
ITEMS_PER_BLOCK = 10_000


class NewUser:
    """A place among the trained users, in standard deviations along their main directions."""

    def __init__(self, trained: Trained, model: EmbeddingModel) -> None:
        self.trained, self.model = trained, model
        users = trained.knows_users(np.arange(len(trained.catalogue.user_ids))).nonzero()[0]
        self.users = users = users[:: len(users) // MOST_USERS_IN_PRIOR + 1]
        rows = torch.from_numpy(model.encoding.fields[USER].index[users, 0])
        table = torch.cat([model.biases[rows, None], model.vectors[rows]], 1)
        self.centre = table.mean(0)
        places, spreads, directions = torch.linalg.svd(table - self.centre, full_matrices=False)
        self.axes = PRIOR_WIDENING * spreads[:, None] * directions / len(table) ** 0.5
        self.places = places * len(table) ** 0.5 / PRIOR_WIDENING
        self.place = torch.zeros(len(self.axes))

    def fit(self, items: np.ndarray, ratings: np.ndarray) -> None:
        """Move to the most probable place, with the trained users as a normal prior."""
        misfit = self._misfit(items, ratings)
        start = self._among_fans(items[ratings >= self.trained.ratings.liked_from])

        def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
            place = torch.tensor(values, dtype=torch.float32, requires_grad=True)
            loss = misfit(place) + place.square().sum() / 2
            return loss.item(), torch.autograd.grad(loss, place)[0].double().numpy()

        options = {"maxfun": MOST_STEPS, "ftol": 1e-5}
        with torch.enable_grad():
            found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        self.place = torch.from_numpy(found.x).float()

    def _among_fans(self, items: np.ndarray) -> np.ndarray:
        """The mean place of users who had these items. At the very centre, layers can mislead."""
        had = self.trained.history.seen[self.users][:, items].sum(axis=1) ** 2
        return had @ self.places.numpy() / max(had.sum(), 1)

    def scores(self, items: np.ndarray) -> np.ndarray:
        blocks = np.split(items, range(ITEMS_PER_BLOCK, len(items), ITEMS_PER_BLOCK))
        return torch.cat([self._logits(self._fields(part), self.place) for part in blocks]).numpy()

    def _fields(self, items: np.ndarray) -> Fields:
        keys = torch.from_numpy(self.trained.keys(ITEM, items))
        return self.model.gather(*self.model.slots(keys))

    def _logits(self, fields: Fields, place: Tensor) -> Tensor:
        own = self.centre + place @ self.axes
        vectors = torch.cat([own[1:].expand(len(fields.linear), 1, -1), fields.vectors[:, 1:]], 1)
        return self.model(fields._replace(linear=fields.linear + own[0], vectors=vectors))

    def _misfit(self, items: np.ndarray, ratings: np.ndarray) -> Callable[[Tensor], Tensor]:
        """The negative log-likelihood of the ratings, as a function of the place."""
        trained, scale = self.trained, self.trained.scale
        if scale.task == "ranking":
            # A liked item was chosen from among the items that most people choose.
            liked = items[ratings >= trained.ratings.liked_from]
            rivals = np.argsort(-trained.item_counts, kind="stable")[:RIVALS]
            rivals = np.setdiff1d(rivals[trained.knows_items(rivals)], liked)
            logits = partial(self._logits, self._fields(np.r_[liked, rivals]))
            return lambda place: -logits(place).log_softmax(0)[: len(liked)].sum()
        logits = partial(self._logits, self._fields(items))
        targets = torch.from_numpy(scale.targets(ratings)).float()
        if scale.squashed:
            entropy = partial(functional.binary_cross_entropy_with_logits, reduction="sum")
            return lambda place: entropy(logits(place), targets)
        return lambda place: (logits(place) - targets).square().sum() / (2 * RATING_NOISE)
