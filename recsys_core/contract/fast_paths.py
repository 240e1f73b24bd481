"""Quicker ways to a network's score. Each is taken only while it agrees with `forward`."""

from collections.abc import Callable
from functools import cache
from inspect import isfunction

import numpy as np
import torch
from torch import Tensor

from recsys_core.contract.embedding_model import EmbeddingModel, Fields, fields_of
from recsys_core.scoring.scorers import EveryItem, Scorer, Vectors, keys_of
from recsys_core.splits.split import ITEM, UNKNOWN, USER

AROUND_FORWARD = ("__call__", "slots", "gather", "score")
PROBE_ROWS = 16
TOLERANCE = 1e-4  # of the largest score


def offers(model: type, name: str) -> bool:
    """Whether it has this attribute, and the score of the class that defined it."""
    owner = next((kind for kind in model.__mro__ if name in vars(kind)), None)
    if owner is None or not issubclass(owner, EmbeddingModel):
        return False
    methods = ["forward", *(each for each, value in vars(owner).items() if isfunction(value))]
    return all(getattr(model, each) is getattr(owner, each) for each in methods) and all(
        getattr(model, each) is getattr(EmbeddingModel, each) for each in AROUND_FORWARD
    )


def is_fm(model: EmbeddingModel) -> bool:
    """Whether it claims to be a factorization machine, and is one, with only the offset beside."""
    trained = [name for name, each in model.named_parameters() if each.requires_grad]
    if not (offers(type(model), "is_fm") and model.is_fm and trained == ["offset"]):
        return False
    *_, fields = _probes(model)
    pairs = (fields.vectors.sum(1).square() - fields.vectors.square().sum(1)).sum(1) / 2
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        logits = torch.func.functional_call(model, {"offset": torch.ones(())}, (fields,))
    return _agree(1 + fields.linear + pairs, logits)


def by_vectors(
    model: EmbeddingModel, terms: Callable[[int, Fields], tuple[Tensor, Tensor | None]]
) -> Scorer:
    """`terms` gives a side's vector, and whatever it adds to the offset and the dot product."""

    def vectors(side: int, fields: Fields) -> Tensor:
        found, own = terms(side, fields)
        own = found.new_zeros(len(found)) if own is None else own
        return with_biases(side, found, own if side == ITEM else own + model.offset)

    if not _holds(model, lambda query, item: vectors(USER, query) @ vectors(ITEM, item).T):
        return EveryItem(model)
    return Vectors(model, lambda side, keys: vectors(side, fields_of(model, keys)))


def by_sides(model: EmbeddingModel, on_every_pair: Callable[[Fields, Fields], Tensor]) -> Scorer:
    """`on_every_pair` gives [queries, items] logits, and does each side's own work only once."""

    @cache
    def items() -> Fields:
        return fields_of(model, keys_of(model, ITEM, np.arange(model.item_count)).to(model.device))

    def scores(queries: Tensor) -> Tensor:
        without_item = queries.clone()
        without_item[:, ITEM] = UNKNOWN
        return on_every_pair(fields_of(model, without_item), items())

    return EveryItem(model, scores if _holds(model, on_every_pair) else None)


def with_biases(side: int, vectors: Tensor, biases: Tensor) -> Tensor:
    """Two more columns, so that an inner product with the other side adds both sides' biases."""
    ones = torch.ones_like(biases)
    return torch.column_stack([vectors, *((ones, biases) if side == ITEM else (biases, ones))])


@torch.no_grad()
def _holds(model: EmbeddingModel, on_every_pair: Callable[[Fields, Fields], Tensor]) -> bool:
    if not offers(type(model), "scorer"):
        return False
    query, item, pair = _probes(model.eval())
    return _agree(on_every_pair(query, item).diagonal(), model(pair))


def _probes(model: EmbeddingModel) -> tuple[Fields, Fields, Fields]:
    """Made-up queries, items, and their pairs. A table's own rows may be too small to tell by."""
    random, encoding = np.random.default_rng(0), model.encoding
    on_item = np.array([[field.key_column == ITEM] for field in encoding.fields])
    vectors = random.normal(0, 0.5, (PROBE_ROWS, len(on_item), model.vectors.shape[1]))
    linear = random.normal(size=(2, PROBE_ROWS))
    rows = random.integers(encoding.table_rows, size=(PROBE_ROWS, len(encoding.field_of_slot)))
    index = torch.from_numpy(rows).to(model.device, torch.int32)
    weight = torch.ones(index.shape, device=index.device)

    def fields(*values: np.ndarray) -> Fields:
        linear, vectors = (torch.from_numpy(each).to(weight) for each in values)
        return Fields(linear, vectors, index, weight)

    sides = fields(linear[0], vectors * ~on_item), fields(linear[1], vectors * on_item)
    return *sides, fields(linear.sum(0), vectors)


def _agree(quick: Tensor, plain: Tensor) -> bool:
    """A model that has diverged scores NaN either way, and so keeps its fast path."""
    limit = TOLERANCE * float(plain.nan_to_num().abs().max().clamp(min=1))
    return quick.shape == plain.shape and torch.allclose(quick, plain, 0, limit, equal_nan=True)
