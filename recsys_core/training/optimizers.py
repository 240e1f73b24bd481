"""Adam, Adagrad and SGD that move only the table rows a batch touches. Plain PyTorch."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor

from recsys_core.contract.abilities import pretraining
from recsys_core.contract.embedding_model import EmbeddingModel, Fields, large_zeros
from recsys_core.contract.model import Model
from recsys_core.settings import Settings
from recsys_core.splits.encoding import Encoding
from recsys_core.splits.split import ITEM, USER, Split

BIAS_L2_SHARE = 0.2
# Biases must settle before the vectors start to overfit, or sparse data loses to biases alone.
BIAS_RATE_GAIN = 3.0
TYPICAL_USES = 50


def learning_rates(model: type[Model], settings: Settings) -> tuple[float, float]:
    """Those that it is really trained at: for its embeddings, and for every other weight."""
    rows, others = model.rate_shares if issubclass(model, EmbeddingModel) else (1.0, 1.0)
    if pretraining(model, settings):
        # Faster layers would undo the first phase's L2, and the more of them, the sooner.
        rows, others = 0.1, 0.02 / max(1, len(settings.layers)) ** 2
    return rows * settings.learning_rate, others * settings.learning_rate


def l2_shares(encoding: Encoding, split: Split, negatives: int) -> np.ndarray:
    """How much of the L2 setting a table row pays each time an example uses it.

    Half the penalty grows with a row's uses, and half is the same for every row.
    With the first half alone, rare ids overfit while features and busy ids are held back.
    `negatives` are drawn for each training row, and count as uses too.
    """
    drawn = negatives * len(split.train) / np.count_nonzero(split.item_counts)
    counted = {USER: split.user_counts * (1 + negatives), ITEM: split.item_counts + drawn}
    uses = np.zeros(encoding.table_rows)
    for field in encoding.fields:
        counts = counted.get(field.key_column)
        if counts is None:
            counts = np.bincount(split.train.keys[:, field.key_column]) * (1 + negatives)
        index, weight = field.index[: len(counts)], field.weight[: len(counts)]
        uses += np.bincount(index.ravel(), (counts[:, None] * weight**2).ravel(), len(uses))
    return ((1 + TYPICAL_USES / uses.clip(1)) / 2).astype(np.float32)


class Optimizer:
    """Nothing here reads a value back from the device, so a GPU never waits for the host."""

    def __init__(self, model: EmbeddingModel, l2_shares: Tensor) -> None:
        self.model, self.l2_shares = model, l2_shares
        self.row_rate, self.rate = learning_rates(type(model), model.settings)
        # The softmax loss reads no bias, so only the penalty would move one.
        self.bias_rate = 0.0 if model.settings.loss == "softmax" else BIAS_RATE_GAIN * self.row_rate
        self.name, self.l2 = model.settings.optimizer, model.settings.l2
        self.bias_l2, self.steps = BIAS_L2_SHARE * self.l2, 0
        # One flat tensor behind all dense parameters makes their update one call.
        self.parameters = [each for each in model.parameters() if each.requires_grad]
        self.dense = self._flat(self.parameters).detach()
        pieces = self.dense.split([parameter.numel() for parameter in self.parameters])
        for parameter, piece in zip(self.parameters, pieces, strict=True):
            parameter.data = piece.view_as(parameter)
        self.dense_moments = self.dense.new_zeros(2, len(self.dense))
        rows, width = model.vectors.shape
        # Per row: the vector's first moments, its second moments, and the bias's two.
        self.row_moments = large_zeros(rows, 2 * width + 2).to(self.dense.device)
        self.field_of_slot = torch.from_numpy(model.encoding.field_of_slot).to(self.dense.device)
        self.totals: Tensor | None = None

    def gradients(self, fields: Fields, loss: Tensor, slope: Tensor) -> tuple[Tensor, ...]:
        """Of each parameter, then `linear` and `vectors`. `slope` is the objective's at `loss`."""
        inputs = [*self.parameters, fields.linear, fields.vectors]
        return torch.autograd.grad(loss, inputs, slope, materialize_grads=True)

    def step(self, fields: Fields, loss: Tensor, slope: Tensor) -> None:
        *d_parameters, d_linear, d_vectors = self.gradients(fields, loss, slope)
        self.steps += 1
        with torch.no_grad():  # in PyTorch 2.9, an unused input's gradient itself needs one
            self._move(self.dense, self._flat(d_parameters), self.dense_moments, self.rate)
            self._move_rows(fields, d_linear, d_vectors)

    def _flat(self, tensors: Sequence[Tensor]) -> Tensor:
        return torch.cat([each.flatten() for each in tensors] or [self.model.biases[:0]])

    def _move(
        self, values: Tensor, gradient: Tensor, moments: Iterable[Tensor], rate: float
    ) -> None:
        """One step in place, as torch.optim takes it."""
        first, second = moments
        if self.name == "adam":
            first.lerp_(gradient, 0.1)
            second.mul_(0.999).addcmul_(gradient, gradient, value=0.001)
            spread = (second / (1 - 0.999**self.steps)).sqrt_().add_(1e-8)
            values.addcdiv_(first, spread, value=-rate / (1 - 0.9**self.steps))
        elif self.name == "adagrad":
            second.addcmul_(gradient, gradient)
            values.addcdiv_(gradient, second.sqrt().add_(1e-8), value=-rate)
        else:
            values.sub_(gradient, alpha=rate)

    def _move_rows(self, fields: Fields, d_linear: Tensor, d_vectors: Tensor) -> None:
        model, rows, x = self.model, fields.index.flatten().long(), fields.weight[:, :, None]
        vectors, biases = model.vectors[rows], model.biases[rows, None]
        width = vectors.shape[1]
        pull = 2 * self.l2 / len(x) * x.square().flatten(0, 1) * self.l2_shares[rows, None]
        per_vector = (d_vectors[:, self.field_of_slot] * x).flatten(0, 1) + pull * vectors
        per_bias = (d_linear[:, None, None] * x).flatten(0, 1) + BIAS_L2_SHARE * pull * biases
        # A row in several slots gets the same total in each, so writing all of them back is safe.
        if self.totals is None:
            self.totals = vectors.new_zeros(len(model.vectors), width + 1)
        self.totals.index_put_((rows,), torch.cat([per_vector, per_bias], 1), accumulate=True)
        gradient = self.totals[rows]
        self.totals.index_fill_(0, rows, 0)
        moments = self.row_moments[rows]
        parts = moments.split([width, width, 1, 1], 1)
        self._move(vectors, gradient[:, :width], parts[:2], self.row_rate)
        self._move(biases, gradient[:, width:], parts[2:], self.bias_rate)
        model.vectors[rows], model.biases[rows] = vectors, biases[:, 0]
        self.row_moments[rows] = moments
