"""Fit one new user's vector and bias to a few ratings, with every other weight frozen."""

from collections.abc import Callable
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recsys_core.contract.embedding_model import EmbeddingModel, Fields, fields_of
from recsys_core.scoring.scorers import Picks
from recsys_core.splits.split import USER

MOST_USERS_IN_PRIOR = 2000
# L2 has shrunk trained vectors, so they understate how much users' ratings differ.
PRIOR_WIDENING = 2.0
RATING_NOISE = 0.6  # the share of the variance of ratings that no model explains
RIVALS = 500
MOST_STEPS = 30
ITEMS_PER_BLOCK = 10_000
_PRIORS: WeakKeyDictionary[EmbeddingModel, "UserPrior"] = WeakKeyDictionary()


class UserPrior:
    """The trained users as a normal distribution, and the items that a chosen one has beaten."""

    def __init__(self, model: EmbeddingModel) -> None:
        seen = model.history.seen
        users = np.diff(seen.indptr).nonzero()[0]
        users = users[:: len(users) // MOST_USERS_IN_PRIOR + 1]
        rows = torch.from_numpy(model.encoding.fields[USER].index[users, 0])
        table = torch.cat([model.biases[rows, None], model.vectors[rows]], 1)
        self.centre = table.mean(0)
        places, spreads, directions = torch.linalg.svd(table - self.centre, full_matrices=False)
        widening = 1.0 if model.task.ranks else PRIOR_WIDENING
        self.axes = widening * spreads[:, None] * directions / len(table) ** 0.5
        self.places = places * len(table) ** 0.5 / widening
        self.fans = seen[users].T.tocsr()

        # The most popular items, and an even sample of the others that stands for them all.
        counts = np.bincount(seen.indices)
        items = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        step = len(items[RIVALS:]) // RIVALS + 1
        self.rivals = np.r_[items[:RIVALS], items[RIVALS::step]]
        self.rival_weights = np.where(np.arange(len(self.rivals)) < RIVALS, 1, step)

    def among_fans(self, items: np.ndarray) -> Tensor:
        """The mean place of users who had these items. At the very centre, layers can mislead."""
        had = torch.from_numpy(self.fans[items].sum(axis=0) ** 2).float()
        return had @ self.places / had.sum().clamp(min=1)


class NewUser:
    """A place among the trained users, in standard deviations along their main directions."""

    def __init__(self, model: EmbeddingModel, picks: Picks) -> None:
        if model not in _PRIORS:
            _PRIORS[model] = UserPrior(model)
        self.model, self.picks, self.prior = model, picks, _PRIORS[model]
        self.place = self._most_probable_place(picks)

    def _most_probable_place(self, picks: Picks) -> Tensor:
        # Not SciPy's L-BFGS: its threads and PyTorch's would wait for each other at every step.
        misfit, place = self._misfit(picks), self.prior.among_fans(picks.chosen).requires_grad_()
        search = torch.optim.LBFGS(
            [place], max_iter=MOST_STEPS, tolerance_change=1e-3, line_search_fn="strong_wolfe"
        )

        def objective() -> Tensor:
            loss = misfit(place) + place.square().sum() / 2
            (place.grad,) = torch.autograd.grad(loss, place)
            return loss.detach()

        search.step(objective)
        return place.detach()

    def scores(self, items: np.ndarray) -> np.ndarray:
        blocks = np.split(items, range(ITEMS_PER_BLOCK, len(items), ITEMS_PER_BLOCK))
        return torch.cat([self._logits(self._fields(part), self.place) for part in blocks]).numpy()

    def _fields(self, items: np.ndarray) -> Fields:
        return fields_of(self.model, self.picks.keys(self.model, items))

    def _logits(self, fields: Fields, place: Tensor) -> Tensor:
        own = self.prior.centre + place @ self.prior.axes
        vectors = torch.cat([own[1:].expand(len(fields.linear), 1, -1), fields.vectors[:, 1:]], 1)
        return self.model(fields._replace(linear=fields.linear + own[0], vectors=vectors))

    def _misfit(self, picks: Picks) -> Callable[[Tensor], Tensor]:
        """The negative log-likelihood of the ratings, as a function of the place."""
        items, ratings, scale = picks.items, picks.ratings, picks.scale
        if scale.task.ranks:
            # Each liked item was chosen from the whole catalogue.
            liked, prior = picks.chosen, self.prior
            others = ~np.isin(prior.rivals, liked)
            weights = np.r_[np.ones(len(liked)), prior.rival_weights[others]]
            shift = torch.from_numpy(np.log(weights)).float()
            logits = partial(self._logits, self._fields(np.r_[liked, prior.rivals[others]]))
            return lambda place: -(logits(place) + shift).log_softmax(0)[: len(liked)].sum()
        logits = partial(self._logits, self._fields(items))
        targets = torch.from_numpy(scale.targets(ratings)).float()
        if scale.squashed:
            entropy = partial(functional.binary_cross_entropy_with_logits, reduction="sum")
            return lambda place: entropy(logits(place), targets)
        return lambda place: (logits(place) - targets).square().sum() / (2 * RATING_NOISE)
