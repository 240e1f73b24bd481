"""Scorers for a network whose fields fall on two sides: the query's, and the item's."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor

from recsys_core.contract.embedding_model import EmbeddingModel, Fields
from recsys_core.scoring.scorers import EveryItem, Vectors
from recsys_core.splits.split import ITEM, UNKNOWN


def by_vectors(
    model: EmbeddingModel, terms: Callable[[int, Fields], tuple[Tensor, Tensor | None]]
) -> Vectors:
    """`terms` gives a side's vector, and whatever it adds to the offset and the dot product."""

    def vectors(side: int, keys: Tensor) -> Tensor:
        found, own = terms(side, model.fields_of(keys))
        own = found.new_zeros(len(found)) if own is None else own
        return with_biases(side, found, own if side == ITEM else own + model.offset)

    return Vectors(model, vectors)


def by_sides(model: EmbeddingModel, on_every_pair: Callable[[Fields, Fields], Tensor]) -> EveryItem:
    """`on_every_pair` gives [queries, items] logits, and does each side's own work only once."""

    @cache
    def items() -> Fields:
        return model.fields_of(model.keys_of(ITEM, np.arange(model.item_count)).to(model.device))

    def scores(queries: Tensor) -> Tensor:
        without_item = queries.clone()
        without_item[:, ITEM] = UNKNOWN
        return on_every_pair(model.fields_of(without_item), items())

    return EveryItem(model, scores)


def with_biases(side: int, vectors: Tensor, biases: Tensor) -> Tensor:
    """Two more columns, so that an inner product with the other side adds both sides' biases."""
    ones = torch.ones_like(biases)
    return torch.column_stack([vectors, *((ones, biases) if side == ITEM else (biases, ones))])
