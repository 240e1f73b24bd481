"""Fitting the Bayesian FM by Gibbs sampling. Likes use a probit link."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from recsys_core import kernels
from recsys_core.contract.embedding_model import INITIAL_SPREAD
from recsys_core.contract.training_data import TrainingContext
from recsys_core.data.schema import FIELD
from recsys_core.scoring.scorers import score
from recsys_core.splits.encoding import NEUTRAL_ROW
from recsys_core.training.learner import Learner

SWEEPS_PER_EPOCH = 4
FIRST_VECTOR_SPREAD, FIRST_BIAS_SPREAD = 0.1, 0.4
# Adler's over-relaxation: the posterior is the same, and successive samples' errors cancel.
OVERSHOOT = 0.6
USES_PER_STEP = 500_000
ROWS_IN_TRAIN_LOSS = 20_000
LOGIT_PER_PROBIT = math.sqrt(8 / math.pi)  # the two curves then have the same slope at zero


class GibbsLearner(Learner):
    """The model has a method `blend_in` for each new sample. `first` is an untrained FM."""

    model: Any

    def __init__(self, model: Any, context: TrainingContext, first: Any) -> None:
        super().__init__(model, context)
        split, scale, self.probit = context.split, context.scale, model.task.has_classes
        self.targets = scale.targets(torch.from_numpy(split.train.ratings))
        index, weight = (part.numpy() for part in model.slots(torch.from_numpy(split.train.keys)))
        self.slots = (index, weight, model.encoding.field_of_slot)
        rows = model.encoding.table_rows
        narrowest = np.min_scalar_type(-index.size - 1)
        starts = np.arange(0, index.size + 1, index.shape[1], dtype=narrowest)
        shape = len(index), rows
        by_row = sparse.csr_array((weight.ravel(), index.ravel(), starts), shape).tocsc()
        examples = by_row.indices.astype(np.int32, copy=False)
        self.uses = (by_row.indptr.astype(np.int64), examples, by_row.data)
        # A sweep goes from edge to edge, so that it can report on the way.
        steps = np.diff(by_row.indptr[1:] // USES_PER_STEP).nonzero()[0] + 2
        self.edges = sorted({1, *steps.tolist(), rows})
        sizes = [field.row_count for field in model.encoding.fields]
        self.field_of_row = np.r_[0, np.arange(len(sizes)).repeat(sizes)]
        self.counts = torch.from_numpy(np.diff(by_row.indptr)).float()
        self.counts[NEUTRAL_ROW] = 0
        self.used = self.counts > 0

        # The first priors follow from these spreads, and narrow ones take long to widen.
        first.vectors *= FIRST_VECTOR_SPREAD / INITIAL_SPREAD
        first.biases[1:].normal_(0, FIRST_BIAS_SPREAD)
        self.table = torch.cat([first.biases[:, None], first.vectors], 1)
        self.offset = torch.zeros(())
        self.latent = self.targets.clone() if self.probit else self.targets
        self.residuals = self.latent - torch.from_numpy(score(first, split.train.keys))

    def epoch(self, number: int) -> Iterator[float]:
        samples = []
        for done in range(SWEEPS_PER_EPOCH):
            for share in self._sweep():
                yield (done + share) / SWEEPS_PER_EPOCH
            samples.append(self._centred_sample())
        offsets, tables = zip(*samples, strict=True)
        gain = LOGIT_PER_PROBIT if self.probit else 1.0
        biases = torch.stack([table[:, 0] for table in tables]).mean(0) * gain
        vectors = torch.cat([table[:, 1:] for table in tables], 1) * (gain / len(tables)) ** 0.5
        # Later samples weigh more, which forgets the burn-in without having to choose its length.
        offset, share = gain * float(np.mean(offsets)), 2 / (number + 1)
        self.model.blend_in(offset, biases, vectors, share, self.counts)

    def _centred_sample(self) -> tuple[float, Tensor]:
        """The same scores, from ids centred on zero: an unseen id then counts as an average one."""
        offset, table = float(self.offset), self.table.clone()
        # Those in which every row has a value.
        for field in (each for each in self.model.encoding.inputs if each.side in ("", FIELD)):
            own = slice(field.first_row, field.first_row + field.row_count)
            mean = table[own][self.used[own]].mean(0)
            through_mean = table[:, 1:] @ mean[1:]
            through_mean[own] = 0
            table[:, 0] += through_mean
            table[own] -= mean
            offset += float(mean[0])
        return offset, table * self.used[:, None]

    def _sweep(self) -> Iterator[float]:
        count, precision = len(self.residuals), 1.0
        if self.probit:
            for start in range(0, count, USES_PER_STEP):
                self._draw_latent(slice(start, start + USES_PER_STEP))
                yield 0.2 * start / count
        else:
            precision = float(_gamma((count + 1) / 2, (1 + self.residuals.square().sum()) / 2))
        shift = self.residuals.mean() + torch.randn(()) / math.sqrt(count * precision)
        self.offset += shift
        self.residuals -= shift
        noise = torch.randn(self.table.shape).mul_(math.sqrt(1 - OVERSHOOT**2)).numpy()
        priors = self._draw_priors()
        table, residuals = self.table.numpy(), self.residuals.numpy()
        fixed = (self.slots, self.uses, self.field_of_row, priors, precision, noise, OVERSHOOT)
        for done, (first, end) in enumerate(pairwise(self.edges), 1):
            if not kernels.ran("gibbs:sweep", table, first, end, *fixed, residuals):
                self._draw_rows(range(first, end), priors, precision, noise)
            yield 0.2 + 0.8 * done / len(self.edges)

    def _draw_rows(
        self, rows: range, priors: tuple[np.ndarray, ...], precision: float, noise: np.ndarray
    ) -> None:
        """What the kernel computes: each row from a Bayesian linear regression on its examples."""
        (index, weight, field_of_slot), (starts, examples, amounts) = self.slots, self.uses
        table, residuals = self.table.numpy(), self.residuals.numpy()
        for row in rows:
            field, own = self.field_of_row[row], slice(starts[row], starts[row + 1])
            used, (prior_mean, prior_precision) = examples[own], (each[field] for each in priors)
            others = weight[used] * (field_of_slot != field) * amounts[own, None]
            design = np.einsum("es,esf->ef", others, table[index[used]], dtype=float)
            design[:, 0] = amounts[own]
            root = np.linalg.cholesky(precision * design.T @ design + np.diag(prior_precision))
            prior_pull = prior_precision * (prior_mean - table[row])
            pull = precision * residuals[used] @ design + prior_pull
            step = np.linalg.solve(root, (1 + OVERSHOOT) * pull) + noise[row]
            moved = np.linalg.solve(root.T, step)
            table[row] += moved
            residuals[used] -= design @ moved

    def _draw_latent(self, rows: slice) -> None:
        """A normal value around each score, on the side of zero that the label demands."""
        scores, side = self.latent[rows] - self.residuals[rows], 2 * self.targets[rows] - 1
        room = torch.special.ndtr(side * scores)
        chance = (torch.rand(len(scores)) * room).clamp_(1e-30, 1 - 1e-7)
        self.residuals[rows] = -side * torch.special.ndtri(chance)
        self.latent[rows] = scores + self.residuals[rows]

    def _draw_priors(self) -> tuple[np.ndarray, np.ndarray]:
        """A mean and a precision for each field and factor, from a normal-gamma posterior."""
        means, precisions = [], []
        for field in self.model.encoding.fields:
            own = slice(field.first_row, field.first_row + field.row_count)
            rows = self.table[own][self.used[own]]
            centre = rows.sum(0) / (len(rows) + 1)
            spread = (rows - centre).square().sum(0) + centre.square()
            precision = _gamma((len(rows) + 1) / 2, (1 + spread) / 2)
            means.append(centre + torch.randn(len(centre)) / (precision * (len(rows) + 1)).sqrt())
            precisions.append(precision)
        return torch.stack(means).numpy(), torch.stack(precisions).numpy()

    def train_loss(self) -> float:
        rows = self.context.split.train
        rows = rows.take(np.arange(0, len(rows), len(rows) // ROWS_IN_TRAIN_LOSS + 1))
        return self.mean_loss(rows, score(self.model, rows.keys))

    def state(self) -> dict[str, Tensor]:
        return {name: getattr(self, name) for name in ("table", "offset", "latent", "residuals")}


def _gamma(shape: float, rate: Tensor) -> Tensor:
    shapes = torch.full_like(rate, shape)
    return torch.distributions.Gamma(shapes, rate, validate_args=False).sample()
