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


def fold_in(model: EmbeddingModel, picks: Picks) -> np.ndarray:
    """[items]: the logits of the user who most probably made these picks."""
    if model not in _PRIORS:
        _PRIORS[model] = UserPrior(model)
    prior = _PRIORS[model]
    # Among the trained users, in standard deviations along their main directions.
    place = prior.among_fans(picks.chosen).requires_grad_()

    def fields(items: np.ndarray) -> Fields:
        return fields_of(model, picks.keys(model, items))

    def logits(given: Fields) -> Tensor:
        own = prior.centre + place @ prior.axes
        vectors = torch.cat([own[1:].expand(len(given.linear), 1, -1), given.vectors[:, 1:]], 1)
        return model(given._replace(linear=given.linear + own[0], vectors=vectors))

    def objective() -> Tensor:
        loss = misfit(logits(judged)) + (place / reach).square().sum() / 2
        (place.grad,) = torch.autograd.grad(loss, place)
        return loss.detach()

    (items, misfit), reach = _misfit(picks, prior), _reach(model, picks)
    judged = fields(items)
    # Not SciPy's L-BFGS: its threads and PyTorch's would wait for each other at every step.
    torch.optim.LBFGS(
        [place], max_iter=MOST_STEPS, tolerance_change=1e-3, line_search_fn="strong_wolfe"
    ).step(objective)
    place.requires_grad_(False)
    starts = range(ITEMS_PER_BLOCK, model.item_count, ITEMS_PER_BLOCK)
    blocks = np.split(np.arange(model.item_count), starts)
    return torch.cat([logits(fields(block)) for block in blocks]).numpy()


def _reach(model: EmbeddingModel, picks: Picks) -> float:
    """Widens the prior for ranking, where a few picks would otherwise leave a list of best-sellers.

    A long history needs no such help, and layers make worse lists beyond their trained users.
    """
    few = 0 if model.takes("layers") and model.settings.layers else picks.scale.few_picks
    return 1 + few / (few + len(picks.chosen)) if few else 1.0


def _misfit(picks: Picks, prior: UserPrior) -> tuple[np.ndarray, Callable[[Tensor], Tensor]]:
    """Items, and the negative log-likelihood of the picks as a function of those items' logits."""
    if picks.scale.task.ranks:
        # Each liked item was chosen from the whole catalogue.
        liked, others = picks.chosen, ~np.isin(prior.rivals, picks.chosen)
        weights = np.r_[np.ones(len(liked)), prior.rival_weights[others]]
        shift = torch.from_numpy(np.log(weights)).float()
        items = np.r_[liked, prior.rivals[others]]
        return items, lambda logits: -(logits + shift).log_softmax(0)[: len(liked)].sum()
    targets = torch.from_numpy(picks.scale.targets(picks.ratings)).float()
    if picks.scale.squashed:
        entropy = functional.binary_cross_entropy_with_logits
        return picks.items, partial(entropy, target=targets, reduction="sum")
    return picks.items, lambda logits: (logits - targets).square().sum() / (2 * RATING_NOISE)
