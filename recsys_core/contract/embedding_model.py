"""Models that are a function of rows gathered from one embedding table."""

from collections.abc import Callable
from itertools import pairwise
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from recsys_core.contract.abilities import pretraining
from recsys_core.contract.model import Model, Size
from recsys_core.scoring.scorers import KEYS_PER_BLOCK, keys_of
from recsys_core.settings import Settings
from recsys_core.splits.encoding import NEUTRAL_ROW
from recsys_core.splits.split import UNKNOWN

GRADIENT_SETTINGS = frozenset(
    {"bucket_size", "learning_rate", "epochs", "batch_size", "l2", "optimizer", "loss"}
    | {"negatives", "patience", "seed"}
)
LAYER_SETTINGS = frozenset({"layers", "dropout", "activation", "batch_norm"})
VALUES_PER_BLOCK = 500_000  # scoring works in blocks that stay in the processor's cache
INITIAL_SPREAD = 0.01


class Fields(NamedTuple):
    """A batch's gathered rows. Field 0 is the user id and field 1 the item id."""

    linear: Tensor  # [rows]: the sum of w_i x_i
    vectors: Tensor  # [rows, fields, width]: x_i v_i
    index: Tensor  # type: ignore[assignment]  # [rows, slots]: the table rows they came from
    weight: Tensor  # [rows, slots]


class EmbeddingModel(Model):
    """A function of gathered rows. The table is a buffer: training updates only rows it touches.

    >>> class Dot(rc.EmbeddingModel):
    ...     def forward(self, fields):
    ...         return self.offset + fields.vectors.prod(1).sum(1)
    """

    uses = GRADIENT_SETTINGS | {"factors"}
    uses_gpu = True
    replays: ClassVar[bool] = True  # whether `forward` may be recorded; see kernels/replay.py
    has_biases: ClassVar[bool] = True
    # Shares of the learning rate, for the table's rows and for every other weight.
    rate_shares: ClassVar[tuple[float, float]] = (1.0, 1.0)
    biases: Tensor
    vectors: Tensor
    _field_of_slot: Tensor

    def prepare(self, spread: float = INITIAL_SPREAD) -> None:
        encoding, self.field_count = self.encoding, len(self.encoding.fields)
        vectors = large_zeros(encoding.table_rows, self.width(self.settings))
        vectors.normal_(0, spread)[NEUTRAL_ROW] = 0
        self.register_buffer("vectors", vectors)
        self.register_buffer("biases", torch.zeros(encoding.table_rows))
        self.offset = nn.Parameter(torch.zeros(()))
        lookups = {"_field_of_slot": encoding.field_of_slot}
        for n, field in enumerate(encoding.fields):
            lookups |= {f"index_{n}": field.index, f"weight_{n}": field.weight}
        for name, lookup in lookups.items():
            self.register_buffer(name, torch.from_numpy(lookup), persistent=False)

    def forward(self, fields: Fields) -> Tensor:
        """[rows] logits."""
        raise NotImplementedError(f"{self.title} needs a method forward.")

    @classmethod
    def width(cls, settings: Settings) -> int:
        """Numbers in each table row."""
        return settings.factors

    def slots(self, keys: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's table rows and weights, both [rows, slots]."""
        index, weight = [], []
        for n, field in enumerate(self.encoding.fields):
            codes = keys[:, field.key_column]
            codes = torch.where(codes == UNKNOWN, len(field.index) - 1, codes)
            index.append(_rows_at(getattr(self, f"index_{n}"), codes))
            weight.append(_rows_at(getattr(self, f"weight_{n}"), codes))
        return torch.cat(index, 1), torch.cat(weight, 1)

    def gather(self, index: Tensor, weight: Tensor) -> Fields:
        rows = index.flatten()
        linear = (self.biases.index_select(0, rows).view_as(weight) * weight).sum(1)
        vectors = self.vectors.index_select(0, rows).unflatten(0, index.shape)
        vectors *= weight[:, :, None]
        if index.shape[1] > (count := len(self.encoding.fields)):
            pooled = vectors.new_zeros(len(index), count, vectors.shape[2])
            vectors = pooled.index_add_(1, self._field_of_slot.long(), vectors)
        return Fields(linear, vectors, index, weight)

    def score(self, keys: Tensor) -> Tensor:
        per_row = len(self._field_of_slot) * self.vectors.shape[1] + sum(self.settings.layers)
        block = max(64, VALUES_PER_BLOCK // max(1, per_row)) * (1 if keys.is_cpu else 100)
        index, weight = self.slots(keys)
        blocks = zip(index.split(block), weight.split(block), strict=True)
        return torch.cat([self(self.gather(*slots)) for slots in blocks])

    def parameter_count(self) -> int:
        table = (len(self.vectors) - 1) * (self.vectors.shape[1] + self.has_biases)
        return table + sum(parameter.numel() for parameter in self.parameters())

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        widths = [
            size.fields * cls.width(settings),
            *(settings.layers if "layers" in cls.uses else ()),
        ]
        dense = sum(a * b for a, b in pairwise(widths))
        table = size.table_rows * (cls.width(settings) + 1)
        # The weights, the best ones so far, the optimiser's two moments, and a pre-trained copy.
        copies = 5 if pretraining(cls, settings) else 4
        return 4 * (
            copies * table + 6 * dense + 5 * min(settings.batch_size, 5 * size.rows) * sum(widths)
        )


def fields_of(model: EmbeddingModel, keys: Tensor) -> Fields:
    return model.gather(*model.slots(keys))


@torch.no_grad()
def vectors_of(
    model: EmbeddingModel, side: int, codes: np.ndarray, of_fields: Callable[[Fields], Tensor]
) -> np.ndarray:
    """[codes, width]: a function of the fields of each user, or each item, alone."""
    blocks = keys_of(model, side, codes).split(KEYS_PER_BLOCK)
    return torch.cat([of_fields(fields_of(model, keys)) for keys in blocks]).numpy()


def large_zeros(rows: int, width: int) -> Tensor:
    """NumPy asks for huge pages, which makes random access to a large table much quicker."""
    return torch.from_numpy(np.zeros((rows, width), np.float32))


def _rows_at(lookup: Tensor, codes: Tensor) -> Tensor:
    """Most fields have one slot, and single numbers are picked twice as fast as rows of one."""
    if lookup.shape[1] == 1:
        return lookup[:, 0].index_select(0, codes)[:, None]
    return lookup.index_select(0, codes)
