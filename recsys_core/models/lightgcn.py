"""He et al. 2020, LightGCN: Simplifying and Powering Graph Convolution Network."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import normalize

from recsys_core.contract.abilities import CountsLayers, layer_count
from recsys_core.contract.costs import Cost, cost_of_vectors
from recsys_core.contract.model import Card, Size
from recsys_core.contract.training_data import TrainingData
from recsys_core.model_parts.cosine_model import CosineModel
from recsys_core.settings import Setting, Settings
from recsys_core.splits.encoding import NEUTRAL_ROW
from recsys_core.splits.split import ITEM, USER

STEPS_PER_EPOCH = 10  # propagation costs the same for any batch, so each step takes every row
DRAWN_ITEMS = 512
START_SPREAD = 0.1
Map = Callable[[Tensor], Tensor]


class LightGCN(CosineModel, CountsLayers):
    title = "LightGCN"
    summary = "Embeddings smoothed over the graph of who had what, joined by their cosine."
    equation = (
        r"\hat y = \cos(z_u, z_i) / \tau + \beta \log d_i,\quad"
        r" Z = \textstyle\sum_{k=0}^{K} (D^{-1/2} A D^{-1/2})^k E"
    )
    page_card = Card(
        family="Graph and sequence",
        plainly="spreads tastes among users with items in common",
        worth_trying="For ranking sparse data, where most users and items have few interactions.",
        diagram=(("vectors", "counted layers", "cosine"),),
    )
    layer_name = "propagation step"
    defaults = {"factors": 64, "layers": (3,), "learning_rate": 0.1, "patience": 15}
    popularity_bonus = Setting(
        0.3,
        "Times the log of an item's users, added to LightGCN's score. A cosine alone lists too "
        "many rare items.",
        0,
        10,
        search=(0.0, 0.8),
    )
    _scoring: tuple[Tensor, ...] = ()  # the propagated users and items, until the weights change

    def build(self) -> None:
        had, fields = self.history.matrix, self.encoding.fields
        edges = sparse.block_array([[None, had], [had.T, None]], format="csr")
        degrees = edges.sum(axis=1)
        degrees[degrees == 0] = 1
        scaling = sparse.diags_array(degrees**-0.5)
        self.bonus += self.popularity_bonus * torch.from_numpy(degrees[self.user_count :]).log()
        self.graph = SparseMatrix(scaling @ edges @ scaling)
        self.by_user, self.by_item = SparseMatrix(had), SparseMatrix(had.T)
        rows = np.concatenate([fields[side].index[:-1, 0] for side in (USER, ITEM)])
        self.rows = nn.Buffer(torch.from_numpy(rows).long(), persistent=False)
        self.table = nn.Embedding(self.encoding.table_rows, self.settings.factors, NEUTRAL_ROW)
        self.table.weight.data *= START_SPREAD

    def forward(self) -> tuple[Tensor, ...]:
        """Every user's vector, and every item's. The graph is symmetric: its own transpose."""
        summed = LinearMap.apply(self.table(self.rows), self._propagate, self._propagate)
        return normalize(summed).split([self.user_count, self.item_count])

    def _propagate(self, start: Tensor) -> Tensor:
        total = start
        for _ in range(layer_count(self.settings.layers)):
            total = self.graph(total).add_(start)
        return total

    def batches(self, data: TrainingData) -> list[tuple[Tensor, Tensor]]:
        weights = self.history.matrix.sum(axis=1), self.history.rankable.nonzero()[0]
        user_weights, known_items = (torch.from_numpy(each).to(self.device) for each in weights)
        return [(user_weights, known_items)] * STEPS_PER_EPOCH

    def loss(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        """Softmax over the catalogue, whose denominator all of a user's rows share.

        Users and items are dealt into groups, and a group's items stand for the catalogue.
        """
        (weights, known), (users, items) = batch, self()
        had = LinearMap.apply(items, self.by_user, self.by_item)  # each user's items, summed
        total = -(users * had).sum() / self.temperature
        groups = -(-len(known) // DRAWN_ITEMS)
        askers, drawn = torch.randperm(len(users)), known[torch.randperm(len(known))]
        dealt = (_dealt(values, askers, groups) for values in (users, weights))
        for own, weight, rivals in zip(*dealt, _dealt(items, drawn, groups), strict=True):
            sums = (own / self.temperature @ rivals.T).exp_().sum(1) * (len(known) / len(rivals))
            total = total + weight @ sums.log()
        return total / weights.sum()

    def train(self, mode: bool = True) -> Self:
        self._scoring = () if mode else self._scoring
        return super().train(mode)

    def set_state(self, state: Mapping[str, Tensor]) -> None:
        super().set_state(state)
        self._scoring = ()

    @torch.no_grad()
    def _side(self, side: int) -> Tensor:
        self._scoring = self._scoring or self()
        return self._scoring[side]

    def user_vectors(self, users: Tensor) -> Tensor:
        return self._side(USER)[users]

    def item_vectors(self) -> Tensor:
        return self._side(ITEM)

    @classmethod
    def time_to_train(cls, size: Size, used: Mapping[str, Any]) -> Cost:
        return cost_of_vectors(size, used, times=3)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        vectors = settings.factors * (6 * size.table_rows + 10 * (size.users + size.items))
        return 4 * (vectors + size.users * min(size.items, DRAWN_ITEMS) + 25 * size.rows)


class SparseMatrix(nn.Module):
    """Multiplies as bags of embeddings, which on a CPU is twice as fast as `torch.sparse.mm`."""

    def __init__(self, matrix: sparse.sparray) -> None:
        super().__init__()
        rows = matrix.tocsr()
        self.columns = nn.Buffer(torch.tensor(rows.indices).int(), persistent=False)
        self.starts = nn.Buffer(torch.tensor(rows.indptr[:-1]).int(), persistent=False)
        self.values = nn.Buffer(torch.tensor(rows.data).float(), persistent=False)

    def forward(self, vectors: Tensor) -> Tensor:
        """Carries no gradient: see `LinearMap`."""
        return nn.functional.embedding_bag(
            self.columns, vectors.detach(), self.starts, mode="sum", per_sample_weights=self.values
        )


class LinearMap(torch.autograd.Function):
    """`apply(vectors, map, transpose)`. The transpose gives the gradient: nothing is stored."""

    @staticmethod
    def forward(context: Any, vectors: Tensor, function: Map, transpose: Map) -> Tensor:
        context.transpose = transpose
        return function(vectors)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.transpose(gradient.contiguous()), None, None


def _dealt(values: Tensor, order: Tensor, groups: int) -> tuple[Tensor, ...]:
    """`tensor_split` would make a gradient of the whole size for each group."""
    sizes = [len(part) for part in order.tensor_split(groups)]
    return values.index_select(0, order.to(values.device)).split(sizes)
