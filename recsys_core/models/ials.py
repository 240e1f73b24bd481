"""Hu, Koren and Volinsky 2008, Collaborative Filtering for Implicit Feedback Datasets."""

from collections.abc import Callable, Generator
from functools import partial

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from recsys_core.contract.custom_model import ResumableModel, TrainingData
from recsys_core.contract.model import Size
from recsys_core.models.inverting import blocks
from recsys_core.parallel import in_parallel
from recsys_core.scoring.picks import Picks
from recsys_core.scoring.scorers import Scorer, Vectors
from recsys_core.settings import Setting, Settings
from recsys_core.splits.split import ITEM, UNKNOWN, USER
from recsys_core.training.penalty import TYPICAL_USES

SIDES = {USER: "users", ITEM: "items"}
ROWS_PER_BLOCK, BLOCKS_PER_TURN = 512, 8
GRADIENT_STEPS = 3
LEAST_PENALTY = 1e-3  # with none, more factors than users or items would have no one solution


class IALS(ResumableModel):
    title = "iALS"
    summary = "Matrix factorization over every pair, solved for users and for items in turn."
    family = "Factorization"
    worth_trying = "For ranking at any size. It needs no learning rate and few epochs."
    equation = (
        r"\hat y = p_u \cdot q_i,\quad \min \sum_{u, i} (1 + \alpha x_{ui})"
        r"\,([x_{ui} > 0] - \hat y)^2"
    )
    diagram = (("vectors", "dot"),)
    tasks = ("ranking",)
    uses = ResumableModel.uses | {"factors", "l2"}
    defaults = {"factors": 64, "l2": 0.1, "epochs": 20, "patience": 3}
    memory_advice = "Use fewer factors."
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
        from recsys_core.kernels.loops.least_squares import solve_rows  # it needs numba

        extras, penalties = self.confidence * pairs.data, self._penalty(pairs.sum(axis=1))

        def solve(rows: slice) -> float:
            observed = pairs.indptr[rows.start : rows.stop + 1], pairs.indices, extras
            return solve_rows(moved[rows], fixed, gram, observed, penalties[rows], GRADIENT_STEPS)

        return solve

    def _penalty(self, uses: np.ndarray) -> np.ndarray:
        """As for the other models, half grows with a row's uses and half is the same for all."""
        return self.settings.l2 * (1 + self.confidence) * (uses + TYPICAL_USES) / 2 + LEAST_PENALTY

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return np.einsum("rf,rf->r", self.arrays["users"][users], self.arrays["items"][items])

    @property
    def has_embeddings(self) -> bool:
        return True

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
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        # The tables, those of the best epoch, and a checkpoint of both.
        tables = 4 * 4 * (size.users + size.items) * settings.factors
        return tables + 32 * size.rows + 32 * settings.factors**2


def _turns(rows: int) -> list[list[slice]]:
    """Blocks of rows, in lists between which progress is reported."""
    every = list(blocks(rows, ROWS_PER_BLOCK))
    return [every[turn] for turn in blocks(len(every), BLOCKS_PER_TURN)]


def _rotate(table: np.ndarray, axes: np.ndarray, rows: slice) -> None:
    table[rows] = table[rows] @ axes
