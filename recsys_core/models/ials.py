"""Hu, Koren and Volinsky 2008, Collaborative Filtering for Implicit Feedback Datasets."""

from collections.abc import Callable, Generator, Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from recsys_core import kernels
from recsys_core.contract.abilities import OwnEmbeddings
from recsys_core.contract.costs import SECONDS_PER_PRODUCT, Cost
from recsys_core.contract.custom_model import ResumableModel
from recsys_core.contract.model import Card, Size
from recsys_core.contract.training_data import TrainingData
from recsys_core.model_parts.inverting import blocks
from recsys_core.parallel import in_parallel
from recsys_core.scoring.scorers import Picks, Scorer, Vectors
from recsys_core.settings import Setting, Settings
from recsys_core.splits.split import ITEM, UNKNOWN, USER
from recsys_core.training.optimizers import TYPICAL_USES

SIDES = {USER: "users", ITEM: "items"}
ROWS_PER_BLOCK, BLOCKS_PER_TURN = 512, 8
GRADIENT_STEPS, USUAL_EPOCHS = 3, 8
LEAST_PENALTY = 1e-3  # with none, more factors than users or items would have no one solution


class IALS(ResumableModel, OwnEmbeddings):
    title = "iALS"
    summary = "Matrix factorization over every pair, solved for users and for items in turn."
    equation = (
        r"\hat y = p_u \cdot q_i,\quad \min \sum_{u, i} (1 + \alpha x_{ui})"
        r"\,([x_{ui} > 0] - \hat y)^2"
    )
    page_card = Card(
        family="Factorization",
        plainly="matches tastes to traits, solving for each in turn",
        worth_trying="For ranking at any size. It needs no learning rate and few epochs.",
        diagram=(("vectors", "dot"),),
        memory_advice="Use fewer factors.",
    )
    tasks = ("ranking",)
    uses = ResumableModel.uses | {"factors", "l2"}
    defaults = {"factors": 64, "l2": 0.1, "epochs": 20, "patience": 3}
    confidence = Setting(
        8.0, "iALS's alpha: the extra weight of a pair that was observed.", 0, 1e4, search=(1, 100)
    )

    def start(self, data: TrainingData) -> None:
        factors = self.settings.factors
        items = 0.1 * torch.randn(self.item_count, factors).numpy() / factors**0.5
        self.arrays["items"] = items * self.history.rankable[:, None]
        self.arrays["users"] = np.zeros((self.user_count, factors), np.float32)

    def fit_epoch(self, data: TrainingData) -> Generator[float, None, float]:
        x, users, items = data.matrix, self.arrays["users"], self.arrays["items"]
        for half, (pairs, moved, fixed) in enumerate([(x, users, items), (x.T, items, users)]):
            # Turning both tables changes no score, and makes the fixed one's factors orthogonal.
            gram, axes = np.linalg.eigh(fixed.T @ fixed)
            for table in users, items:
                for turn in _turns(len(table)):
                    in_parallel(partial(_rotate, table, axes), turn)
                    yield half / 2
            solve, error = self._solver(pairs.tocsr(), moved, fixed, gram.clip(0)), 0.0
            for turn in _turns(len(moved)):
                error += sum(in_parallel(solve, turn))
                yield (half + turn[-1].stop / len(moved)) / 2
        return error / (x.nnz + self.confidence * float(x.sum()))  # scores of 0 have a loss of 1

    def _solver(
        self, pairs: csr_array, moved: np.ndarray, fixed: np.ndarray, gram: np.ndarray
    ) -> Callable[[slice], float]:
        """It solves some rows of `moved`, and gives their error."""
        extras, penalties = self.confidence * pairs.data, self._penalty(pairs.sum(axis=1))

        def solve(rows: slice) -> float:
            observed = pairs.indptr[rows.start : rows.stop + 1], pairs.indices, extras
            given, error = (moved[rows], fixed, gram, observed, penalties[rows]), np.zeros(1)
            if kernels.ran("least_squares:solve_rows", *given, GRADIENT_STEPS, error):
                return float(error[0])
            return _solve_rows(*given)

        return solve

    def _penalty(self, uses: np.ndarray) -> np.ndarray:
        """As for the other models, half grows with a row's uses and half is the same for all."""
        return self.settings.l2 * (1 + self.confidence) * (uses + TYPICAL_USES) / 2 + LEAST_PENALTY

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return np.einsum("rf,rf->r", self.arrays["users"][users], self.arrays["items"][items])

    def embed(self, side: int, codes: np.ndarray) -> np.ndarray:
        return self.arrays[SIDES[side]][codes]

    def scorer(self) -> Scorer:
        return Vectors(self, self._vectors, new_user=self._new_user)

    def _vectors(self, side: int, keys: Tensor) -> Tensor:
        codes = keys[:, side]
        return torch.from_numpy(self.embed(side, codes.numpy())) * (codes != UNKNOWN)[:, None]

    def _new_user(self, picks: Picks) -> np.ndarray | None:
        """The least-squares vector of a user who had the liked items."""
        table = self.arrays["items"]
        liked = table[picks.chosen].astype(float)
        if not len(liked):
            return None
        extras = self.confidence * picks.chosen_weights
        system = table.T @ table + (liked.T * extras) @ liked
        system += self._penalty(picks.chosen_weights.sum()) * np.eye(len(system))
        return table @ np.linalg.solve(system, (1 + extras) @ liked)

    @classmethod
    def time_to_train(cls, size: Size, used: Mapping[str, Any]) -> Cost:
        factors, epochs = used.get("factors", 1), min(used.get("epochs", 1), USUAL_EPOCHS)
        each = 3e-9 * size.rows * factors + 2e-10 * (size.users + size.items) * factors**2
        # Its rare items have short vectors, so lists pass over most of a large catalogue.
        return Cost(epochs * each, SECONDS_PER_PRODUCT * size.items / 4, epochs)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        # The tables, those of the best epoch, and a checkpoint of both.
        tables = 4 * 4 * (size.users + size.items) * settings.factors
        return tables + 32 * size.rows + 32 * settings.factors**2


def _solve_rows(
    vectors: np.ndarray,
    fixed: np.ndarray,
    gram: np.ndarray,
    observed: tuple[np.ndarray, ...],
    penalties: np.ndarray,
) -> float:
    """What the kernel computes: conjugate gradients on each vector, and the weighted error."""
    (starts, others, extras), error = observed, 0.0
    for vector, penalty, (start, end) in zip(vectors, penalties, pairwise(starts), strict=True):
        had, extra, diagonal = fixed[others[start:end]], extras[start:end], gram + penalty
        residual = (1 + extra * (1 - had @ vector)) @ had - diagonal * vector
        direction, before = np.zeros_like(vector), np.inf
        for _ in range(GRADIENT_STEPS):
            if (left := residual @ (residual / diagonal)) < 1e-20:
                break
            direction = residual / diagonal + left / before * direction
            product = diagonal * direction + (extra * (had @ direction)) @ had
            length, before = left / (direction @ product), left
            vector += length * direction
            residual -= length * product
        scores = had @ vector
        error += float(gram @ vector**2 + ((1 + extra) * (1 - scores) ** 2 - scores**2).sum())
    return error


def _turns(rows: int) -> list[list[slice]]:
    """Blocks of rows, in lists between which progress is reported."""
    every = blocks(rows, ROWS_PER_BLOCK)
    return [every[turn] for turn in blocks(len(every), BLOCKS_PER_TURN)]


def _rotate(table: np.ndarray, axes: np.ndarray, rows: slice) -> None:
    table[rows] = table[rows] @ axes
