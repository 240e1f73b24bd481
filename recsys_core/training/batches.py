"""Rows and targets for an epoch, made on the training device a chunk of batches at a time."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor

from recsys_core.contract.training_data import TrainingContext
from recsys_core.settings import Settings
from recsys_core.splits.split import ITEM, USER, Rows
from recsys_core.training.losses import SKIPPED
from recsys_core.training.negatives import Negatives

ROWS_PER_CHUNK = 32_768
MOST_BATCHES_PER_CHUNK = 512
MOST_ROWS_SHUFFLED_SINGLY = 1_000_000
ROWS_PER_RUN = 8


def draw_by_weight(weights: np.ndarray) -> Tensor:
    """An epoch's rows, in order. A row of twice the weight comes twice as often."""
    edges = torch.from_numpy(weights).double().cumsum(0)
    points = (torch.arange(len(edges)) + torch.rand(1, dtype=torch.float64)) / len(edges)
    return torch.searchsorted(edges, points * edges[-1]).clamp_(max=len(edges) - 1)


class Batches:
    def __init__(self, settings: Settings, context: TrainingContext) -> None:
        self.device, self.scale, ranks = context.device, context.scale, context.scale.task.ranks
        self.keys, self.ratings = self.on_device(context.split.train)
        history, self.weights = context.split.history, context.split.train.weights
        self.negatives = Negatives(history, self.device, context.compiled) if ranks else None
        self.group = 1 + settings.negatives if ranks and settings.loss != "softmax" else 1
        self.size = max(1, settings.batch_size // self.group) * self.group
        self.per_epoch = math.ceil(len(self.keys) * self.group / self.size)

    def on_device(self, rows: Rows) -> tuple[Tensor, Tensor]:
        keys, ratings = torch.from_numpy(rows.keys), torch.from_numpy(rows.ratings)
        return keys.to(self.device), ratings.to(self.device)

    def chunks(self, shuffled: bool) -> Iterator[tuple[Tensor, Tensor]]:
        """Keys and targets for a whole number of batches."""
        drawn = None if self.weights is None else draw_by_weight(self.weights).to(self.device)
        for rows in self._order(shuffled):
            rows = rows if drawn is None else drawn.index_select(0, rows)
            yield self.examples(self.keys.index_select(0, rows), self.ratings.index_select(0, rows))

    def _order(self, shuffled: bool) -> Iterator[Tensor]:
        """Large data is dealt to chunks in short runs of rows, then shuffled within each chunk.

        A full shuffle would stall for a second, and miss the processor's cache on every row.
        """
        count = len(self.keys)
        run = ROWS_PER_RUN if shuffled and count > MOST_ROWS_SHUFFLED_SINGLY else 1
        batches = min(MOST_BATCHES_PER_CHUNK, math.ceil(ROWS_PER_CHUNK / self.size))
        chunk_rows = math.ceil(batches / run) * run * self.size // self.group
        counting = partial(torch.arange, dtype=torch.int32, device=self.device)
        shuffling = partial(torch.randperm, dtype=torch.int32, device=self.device)
        runs = counting(math.ceil(count / run))
        if shuffled:
            runs[: count // run] = shuffling(count // run)  # a short last run stays last
        for done in range(0, count, chunk_rows):
            own = runs[done // run : (done + chunk_rows) // run]
            rows = (run * own[:, None] + counting(run)).flatten()[: count - done]
            yield rows.index_select(0, shuffling(len(rows))) if run > 1 else rows

    def examples(self, keys: Tensor, ratings: Tensor) -> tuple[Tensor, Tensor]:
        if self.negatives is None:
            return keys, self.scale.targets(ratings)
        targets = ratings.new_ones(len(keys), self.group)
        if self.group > 1:
            items, drawn = self.negatives.draw(keys[:, USER], self.group - 1)
            keys = keys[:, None, :].repeat(1, self.group, 1)
            keys[:, 1:, ITEM] = items
            targets[:, 1:] = torch.where(drawn, 0.0, SKIPPED)[:, None]
            keys = keys.flatten(0, 1)
        return keys, targets.flatten()
