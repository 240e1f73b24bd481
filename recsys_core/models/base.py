"""What every model declares, and the embedding table that most of them share."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from recsys_core.data.encoding import NEUTRAL_ROW, Encoding
from recsys_core.data.history import History
from recsys_core.data.splits import ITEM, UNKNOWN
from recsys_core.settings import Settings

GRADIENT_SETTINGS = frozenset(
    {"bucket_size", "learning_rate", "epochs", "batch_size", "l2", "optimizer", "loss"}
    | {"negatives", "patience", "seed"}
)
LAYER_SETTINGS = frozenset({"layers", "dropout", "activation", "batch_norm"})
VALUES_PER_BLOCK = 500_000  # scoring works in blocks that stay in the processor's cache


def large_zeros(rows: int, width: int) -> Tensor:
    """NumPy asks for huge pages, which makes random access to a large table much quicker."""
    return torch.from_numpy(np.zeros((rows, width), np.float32))


class Size(NamedTuple):
    """What decides a model's memory, known before it is built."""

    users: int
    items: int
    rows: int
    table_rows: int
    fields: int


class Model(nn.Module):
    """Scores `keys`: int32 [rows, 2 + context] codes, with -1 for anything unknown."""

    title: ClassVar[str]
    summary: ClassVar[str]
    equation: ClassVar[str]
    version: ClassVar[int] = 1  # raise it when a change alters the numbers
    tasks: ClassVar[tuple[str, ...]] = ("rating", "like", "ranking")
    uses: ClassVar[frozenset[str]] = frozenset()
    defaults: ClassVar[dict[str, Any]] = {}
    task_defaults: ClassVar[dict[str, dict[str, Any]]] = {}

    def __init__(self, encoding: Encoding, settings: Settings, task: str) -> None:
        super().__init__()
        self.encoding, self.settings, self.task = encoding, settings, task

    def score(self, keys: Tensor) -> Tensor:
        """[rows] logits."""
        raise NotImplementedError

    def score_catalogue(self, queries: Tensor) -> Tensor:
        """[queries, items] logits: every item in each query's context."""
        items = self.encoding.item_count
        keys = queries[:, None, :].repeat(1, items, 1)
        keys[:, :, ITEM] = torch.arange(items, device=keys.device)
        return self.score(keys.flatten(0, 1)).view(len(queries), items)

    def parameter_count(self) -> int:
        return sum(buffer.numel() for buffer in self.state_dict().values())

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        return 0


class SolvedModel(Model):
    """Fitted in one step from who had which items."""

    tasks = ("ranking",)
    history: History

    def solve(self) -> Iterator[float]:
        """Fit to `history`, often yielding the share that is done."""
        raise NotImplementedError


class Fields(NamedTuple):
    """A batch's gathered rows. Field 0 is the user id and field 1 the item id."""

    linear: Tensor  # [rows]: the sum of w_i x_i
    vectors: Tensor  # [rows, fields, width]: x_i v_i
    index: Tensor  # type: ignore[assignment]  # [rows, slots]: the table rows they came from
    weight: Tensor  # [rows, slots]


class EmbeddingModel(Model):
    """A function of gathered rows. The table is a buffer: training updates only rows it touches."""

    uses = GRADIENT_SETTINGS | {"factors"}
    has_biases: ClassVar[bool] = True
    initial_spread: ClassVar[float] = 0.01
    shuffles: ClassVar[bool] = True
    # Shares of the learning rate, for the table's rows and for every other weight.
    rate_shares: ClassVar[tuple[float, float]] = (1.0, 1.0)
    biases: Tensor
    vectors: Tensor
    field_of_slot: Tensor

    def __init_subclass__(cls) -> None:
        # A parent's short cut to the catalogue's scores holds only for the parent's own score.
        if {"forward", "gather", "slots"} & vars(cls).keys() and "score_catalogue" not in vars(cls):
            cls.score_catalogue = Model.score_catalogue  # type: ignore[method-assign]

    def __init__(self, encoding: Encoding, settings: Settings, task: str) -> None:
        super().__init__(encoding, settings, task)
        vectors = large_zeros(encoding.table_rows, self.width(settings))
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
        raise NotImplementedError

    @classmethod
    def width(cls, settings: Settings) -> int:
        """Numbers in each table row."""
        return settings.factors

    @classmethod
    def pretraining(cls, settings: Settings) -> list[type["EmbeddingModel"]]:
        """The models to train first and hand to `start_from`."""
        return []

    def start_from(self, trained: Sequence[Any]) -> None:
        raise NotImplementedError

    def learning_rates(self) -> tuple[float, float]:
        """For the table's rows, and for every other weight."""
        rows, others = self.rate_shares
        if self.pretraining(self.settings):
            # Faster layers would undo the first phase's L2, and the more of them, the sooner.
            rows, others = 0.1, 0.02 / max(1, len(self.settings.layers)) ** 2
        return rows * self.settings.learning_rate, others * self.settings.learning_rate

    def slots(self, keys: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's table rows and weights, both [rows, slots]."""
        index, weight = [], []
        for n, field in enumerate(self.encoding.fields):
            codes = keys[:, field.key_column]
            codes = torch.where(codes == UNKNOWN, len(field.index) - 1, codes)
            index.append(getattr(self, f"index_{n}").index_select(0, codes))
            weight.append(getattr(self, f"weight_{n}").index_select(0, codes))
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

    def score(self, keys: Tensor) -> Tensor:
        per_row = len(self.field_of_slot) * self.vectors.shape[1] + sum(self.settings.layers)
        block = max(64, VALUES_PER_BLOCK // max(1, per_row)) * (1 if keys.is_cpu else 100)
        index, weight = self.slots(keys)
        blocks = zip(index.split(block), weight.split(block), strict=True)
        return torch.cat([self(self.gather(*slots)) for slots in blocks])

    def sides(self, queries: Tensor) -> tuple[Fields, Fields]:
        """The queries with no item, and every item with no query."""
        without_item = queries.clone()
        without_item[:, ITEM] = UNKNOWN
        items = queries.new_full((self.encoding.item_count, queries.shape[1]), UNKNOWN)
        items[:, ITEM] = torch.arange(len(items), device=items.device)
        return self.gather(*self.slots(without_item)), self.gather(*self.slots(items))

    def random_keys(self, rows: int) -> Tensor:
        fields = self.encoding.fields
        keys = torch.zeros(rows, max(field.key_column for field in fields) + 1, dtype=torch.int32)
        for field in fields:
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
