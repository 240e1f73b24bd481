"""NFM as it is usually written: nn.Embedding tables, and Adam over every weight at every step."""

import time
from itertools import pairwise

import torch
from torch import Tensor, nn

WARM_STEPS, TIMED_STEPS = 3, 15


class DenseNFM(nn.Module):
    def __init__(self, rows: int, factors: int, layers: tuple[int, ...], dropout: float) -> None:
        super().__init__()
        self.vectors, self.biases = nn.Embedding(rows, factors), nn.Embedding(rows, 1)
        nn.init.normal_(self.vectors.weight, std=0.01)
        self.tower = nn.Sequential(nn.Dropout(dropout))
        for inputs, width in pairwise((factors, *layers)):
            self.tower.extend([nn.Linear(inputs, width), nn.ReLU(), nn.Dropout(dropout)])
        self.tower.append(nn.Linear(layers[-1], 1))

    def forward(self, rows: Tensor) -> Tensor:
        users, items = self.vectors(rows).unbind(1)
        return (self.biases(rows).sum(1) + self.tower(users * items)).squeeze(1)


def dense_adam_rows_per_second(
    factors: int,
    layers: tuple[int, ...],
    dropout: float,
    bucket_size: int,
    batch_size: int,
    threads: int,
    fused: bool,
) -> float:
    """A step's cost does not depend on which rows it holds, so they are random."""
    torch.set_num_threads(threads)
    model = DenseNFM(2 * bucket_size, factors, layers, dropout)
    optimizer = torch.optim.Adam(model.parameters(), fused=fused)
    rows = torch.randint(2 * bucket_size, (WARM_STEPS + TIMED_STEPS, batch_size, 2))
    likes, ends = torch.rand(batch_size).round(), []
    for batch in rows:
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(model(batch), likes).backward()
        optimizer.step()
        ends.append(time.perf_counter())
    return TIMED_STEPS * batch_size / (ends[-1] - ends[WARM_STEPS - 1])
