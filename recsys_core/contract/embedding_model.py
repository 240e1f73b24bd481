"""Models that are a function of rows gathered from one embedding table."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from recsys_core.contract.model import Model, ScoreParts, Size
from recsys_core.contract.versions import is_edited
from recsys_core.scoring.picks import Picks
from recsys_core.scoring.scorers import EveryItem, Scorer
from recsys_core.settings import Settings
from recsys_core.splits.encoding import NEUTRAL_ROW
from recsys_core.splits.split import ITEM, UNKNOWN
from recsys_core.tasks import Task
from recsys_core.training.fields import Fields, large_zeros
from recsys_core.training.fold_in import NewUser
from recsys_core.training.learner import Learner, TrainingContext
from recsys_core.training.table_learner import TableLearner

GRADIENT_SETTINGS = frozenset(
    {"bucket_size", "learning_rate", "epochs", "batch_size", "l2", "optimizer", "loss"}
    | {"negatives", "patience", "seed"}
)
LAYER_SETTINGS = frozenset({"layers", "dropout", "activation", "batch_norm"})
VALUES_PER_BLOCK = 500_000  # scoring works in blocks that stay in the processor's cache
CODES_PER_BLOCK = 20_000
NEEDED_TO_TRAIN = ("softmax_vectors",)  # so it holds for an edited model too
DEFINE_THE_SCORE = frozenset(
    {"__init__", "prepare", "build", "__call__", "forward", "slots", "gather", "fields_of", "score"}
)


class EmbeddingModel(Model):
    """A function of gathered rows. The table is a buffer: training updates only rows it touches."""

    uses = GRADIENT_SETTINGS | {"factors"}
    uses_gpu = True
    memory_advice = "Use fewer factors, narrower layers, a smaller batch or a smaller bucket size."
    is_fm: ClassVar[bool] = False  # whose whole steps one kernel takes, without `forward`
    replays: ClassVar[bool] = True  # whether `forward` may be recorded; see kernels/replay.py
    has_biases: ClassVar[bool] = True
    initial_spread: ClassVar[float] = 0.01
    softmax_rows: ClassVar[int | None] = None  # whose items compete; None for the whole batch
    shuffles: ClassVar[bool] = True
    # Shares of the learning rate, for the table's rows and for every other weight.
    rate_shares: ClassVar[tuple[float, float]] = (1.0, 1.0)
    biases: Tensor
    vectors: Tensor
    field_of_slot: Tensor

    def prepare(self) -> None:
        encoding, self.field_count = self.encoding, len(self.encoding.fields)
        vectors = large_zeros(encoding.table_rows, self.width(self.settings))
        vectors.normal_(0, self.initial_spread)[NEUTRAL_ROW] = 0
        self.register_buffer("vectors", vectors)
        self.register_buffer("biases", torch.zeros(encoding.table_rows))
        self.offset = nn.Parameter(torch.zeros(()))
        lookups = {"field_of_slot": encoding.field_of_slot}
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

    @classmethod
    def offers(cls, name: str) -> bool:
        """Whether an optional method holds: it does only for the score that it was written for."""
        for kind in cls.__mro__[: cls.__mro__.index(EmbeddingModel)]:
            if name in vars(kind):
                return name in NEEDED_TO_TRAIN or not is_edited(kind)
            replaced = {n for n in vars(kind) if callable(getattr(super(kind, cls), n, None))}
            if replaced - (set(dir(EmbeddingModel)) - DEFINE_THE_SCORE):
                break
        return False

    @classmethod
    def losses(cls, task: Task) -> tuple[str, ...]:
        """Only a vector for each side can score every pair in a batch."""
        has_sides = cls.offers("softmax_vectors")
        return tuple(loss for loss in task.losses if loss != "softmax" or has_sides)

    def learner(self, context: TrainingContext) -> Learner:
        if context.pretrained:
            self.start_from(context.pretrained)
        elif self.task.ranks:
            self.offset.data.fill_(-math.log(self.settings.negatives))
        else:
            self.offset.data.fill_(context.scale.neutral_logit(context.split.train.ratings))
        return TableLearner(self, context)

    def start_from(self, trained: Sequence[Any]) -> None:
        """Take over from the models that `pretraining` named."""
        raise NotImplementedError

    @classmethod
    def learning_rates(cls, settings: Settings) -> tuple[float, float]:
        rows, others = cls.rate_shares
        if cls.pretraining(settings):
            # Faster layers would undo the first phase's L2, and the more of them, the sooner.
            rows, others = 0.1, 0.02 / max(1, len(settings.layers)) ** 2
        return rows * settings.learning_rate, others * settings.learning_rate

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
            vectors = pooled.index_add_(1, self.field_of_slot.long(), vectors)
        return Fields(linear, vectors, index, weight)

    def fields_of(self, keys: Tensor) -> Fields:
        return self.gather(*self.slots(keys))

    def score(self, keys: Tensor) -> Tensor:
        per_row = len(self.field_of_slot) * self.vectors.shape[1] + sum(self.settings.layers)
        block = max(64, VALUES_PER_BLOCK // max(1, per_row)) * (1 if keys.is_cpu else 100)
        index, weight = self.slots(keys)
        blocks = zip(index.split(block), weight.split(block), strict=True)
        return torch.cat([self(self.gather(*slots)) for slots in blocks])

    def scorer(self) -> Scorer:
        quick = self.quick_scorer() if self.offers("quick_scorer") else None
        return replace(quick or EveryItem(self), new_user=self._new_user)

    def quick_scorer(self) -> Scorer | None:
        """Optional: one that need not score every pair. See contract/sides.py."""
        return None

    def softmax_vectors(self, fields: Fields) -> tuple[Tensor, Tensor]:
        """Optional: each row's user and item, as the softmax loss multiplies them."""
        raise NotImplementedError

    def sum_of(self) -> ScoreParts:
        """Optional: how the score can be taken apart."""
        raise NotImplementedError

    def parts_of_score(self) -> ScoreParts | None:
        return self.sum_of() if self.offers("sum_of") else None

    @property
    def has_embeddings(self) -> bool:
        return self.vectors.shape[1] > 0

    @torch.no_grad()
    def embed(self, side: int, codes: np.ndarray) -> np.ndarray:
        """The id's vector plus those of its own features."""
        if not self.has_embeddings:
            return super().embed(side, codes)
        blocks = map(self.fields_of, self.keys_of(side, codes).split(CODES_PER_BLOCK))
        return torch.cat([self.side_vectors(side, fields) for fields in blocks]).numpy()

    def side_vectors(self, side: int, fields: Fields) -> Tensor:
        return fields.vectors.sum(1)

    def _new_user(self, picks: Picks) -> np.ndarray:
        return NewUser(self, picks).scores(np.arange(self.item_count))

    def random_keys(self, rows: int) -> Tensor:
        keys = self.keys_of(ITEM, np.zeros(rows, int))
        for field in self.encoding.fields:
            keys[:, field.key_column].random_(len(field.index) - 1)
        return keys.to(self.vectors.device)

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
        copies = 5 if cls.pretraining(settings) else 4
        return 4 * (
            copies * table + 6 * dense + 5 * min(settings.batch_size, 5 * size.rows) * sum(widths)
        )


def _rows_at(lookup: Tensor, codes: Tensor) -> Tensor:
    """Most fields have one slot, and single numbers are picked twice as fast as rows of one."""
    if lookup.shape[1] == 1:
        return lookup[:, 0].index_select(0, codes)[:, None]
    return lookup.index_select(0, codes)
