"""Fit one new user's vector and bias to a few ratings, with every other weight frozen."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn import functional

from recsys_core.data.splits import ITEM, USER
from recsys_core.tasks.scale import Scale
from recsys_core.training.fields import Fields

if TYPE_CHECKING:
    from recsys_core.models.base import Model
    from recsys_core.models.embedding_model import EmbeddingModel

MOST_USERS_IN_PRIOR = 2000
# Trained vectors have been shrunk by L2, so they understate how much users differ.
PRIOR_WIDENING = 2.0
RATING_NOISE = 0.6  # the share of the variance of ratings that no model explains
RIVALS = 500
MOST_STEPS = 30
ITEMS_PER_BLOCK = 10_000


class Picks(NamedTuple):
    """What is known of someone new."""

    items: np.ndarray  # oldest first. For ranking, an item may come more than once
    ratings: np.ndarray
    liked: np.ndarray  # bool
    scale: Scale
    query: np.ndarray | None = None  # a key that holds their context

    @property
    def chosen(self) -> np.ndarray:
        """Each liked item once."""
        return np.unique(self.items[self.liked])

    def keys(self, model: "Model", items: np.ndarray) -> Tensor:
        """These items in their context."""
        keys = model.keys_of(ITEM, items)
        if self.query is not None:
            keys[:, ITEM + 1 :] = torch.from_numpy(self.query[ITEM + 1 : keys.shape[1]])
        return keys


class NewUser:
    """A place among the trained users, in standard deviations along their main directions."""

    def __init__(self, model: "EmbeddingModel", picks: Picks) -> None:
        self.model, self.picks, self.seen = model, picks, model.history.seen
        users = np.diff(self.seen.indptr).nonzero()[0]
        self.users = users = users[:: len(users) // MOST_USERS_IN_PRIOR + 1]
        rows = torch.from_numpy(model.encoding.fields[USER].index[users, 0])
        table = torch.cat([model.biases[rows, None], model.vectors[rows]], 1)
        self.centre = table.mean(0)
        places, spreads, directions = torch.linalg.svd(table - self.centre, full_matrices=False)
        self.axes = PRIOR_WIDENING * spreads[:, None] * directions / len(table) ** 0.5
        self.places = places * len(table) ** 0.5 / PRIOR_WIDENING
        self.place = self._most_probable_place(picks)

    def _most_probable_place(self, picks: Picks) -> Tensor:
        """The trained users are a normal prior."""
        misfit, start = self._misfit(picks), self._among_fans(picks.chosen)

        def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
            place = torch.tensor(values, dtype=torch.float32, requires_grad=True)
            loss = misfit(place) + place.square().sum() / 2
            return loss.item(), torch.autograd.grad(loss, place)[0].double().numpy()

        options = {"maxfun": MOST_STEPS, "ftol": 1e-5}
        with torch.enable_grad():
            found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        return torch.from_numpy(found.x).float()

    def _among_fans(self, items: np.ndarray) -> np.ndarray:
        """The mean place of users who had these items. At the very centre, layers can mislead."""
        had = self.seen[self.users][:, items].sum(axis=1) ** 2
        return had @ self.places.numpy() / max(had.sum(), 1)

    def scores(self, items: np.ndarray) -> np.ndarray:
        blocks = np.split(items, range(ITEMS_PER_BLOCK, len(items), ITEMS_PER_BLOCK))
        return torch.cat([self._logits(self._fields(part), self.place) for part in blocks]).numpy()

    def _fields(self, items: np.ndarray) -> Fields:
        return self.model.fields_of(self.picks.keys(self.model, items))

    def _logits(self, fields: Fields, place: Tensor) -> Tensor:
        own = self.centre + place @ self.axes
        vectors = torch.cat([own[1:].expand(len(fields.linear), 1, -1), fields.vectors[:, 1:]], 1)
        return self.model(fields._replace(linear=fields.linear + own[0], vectors=vectors))

    def _misfit(self, picks: Picks) -> Callable[[Tensor], Tensor]:
        """The negative log-likelihood of the ratings, as a function of the place."""
        items, ratings, scale = picks.items, picks.ratings, picks.scale
        if scale.task.ranks:
            # A liked item was chosen from among the items that most people choose.
            liked, counts = picks.chosen, self.seen.sum(axis=0)
            rivals = np.argsort(-counts, kind="stable")[:RIVALS]
            rivals = np.setdiff1d(rivals[counts[rivals] > 0], liked)
            logits = partial(self._logits, self._fields(np.r_[liked, rivals]))
            return lambda place: -logits(place).log_softmax(0)[: len(liked)].sum()
        logits = partial(self._logits, self._fields(items))
        targets = torch.from_numpy(scale.targets(ratings)).float()
        if scale.squashed:
            entropy = partial(functional.binary_cross_entropy_with_logits, reduction="sum")
            return lambda place: entropy(logits(place), targets)
        return lambda place: (logits(place) - targets).square().sum() / (2 * RATING_NOISE)
