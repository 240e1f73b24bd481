"""One trial of our hashed NFM as it is usually written, with `nn.Embedding` and `torch.optim`.

The model is "dense" or "fused" for Adam over every weight, or "sparse" for SparseAdam's tables.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.peers.parts import LIKE_FROM
from benchmarks.peers.torch_sides import use_threads
from benchmarks.peers.trial import Fit, Trial, Watch, serve

# A whole epoch would take dense Adam a minute, and its steps all cost the same.
STEPS_PER_EPOCH = {"dense": 6, "fused": 20, "sparse": 100}


class PlainNFM(nn.Module):
    def __init__(
        self, rows: int, factors: int, layers: list[int], dropout: float, sparse: bool
    ) -> None:
        super().__init__()
        self.vectors, self.biases = (nn.Embedding(rows, n, sparse=sparse) for n in (factors, 1))
        nn.init.normal_(self.vectors.weight, std=0.01)
        nn.init.zeros_(self.biases.weight)
        self.tower = nn.Sequential(nn.Dropout(dropout))
        for inputs, width in pairwise((factors, *layers)):
            self.tower.extend([nn.Linear(inputs, width), nn.ReLU(), nn.Dropout(dropout)])
        self.tower.append(nn.Linear(layers[-1], 1))

    def forward(self, rows: Tensor) -> Tensor:
        users, items = self.vectors(rows).unbind(1)
        return (self.biases(rows).sum(1) + self.tower(users * items)).squeeze(1)


def optimizers(model: PlainNFM, kind: str) -> list[torch.optim.Optimizer]:
    if kind != "sparse":
        return [torch.optim.Adam(model.parameters(), fused=kind == "fused")]
    tables = torch.optim.SparseAdam([model.vectors.weight, model.biases.weight])
    return [tables, torch.optim.Adam(model.tower.parameters(), fused=True)]


def prepare(trial: Trial) -> Fit:
    use_threads(trial.threads)
    options, train = trial.options, trial.parts.train
    buckets, batch = options["bucket_size"], options["batch_size"]
    rows = torch.from_numpy(train[:, :2] % buckets + [0, buckets])
    likes = torch.from_numpy(np.float32(train[:, 2] >= LIKE_FROM))
    shape = (options[name] for name in ("factors", "layers", "dropout"))
    network = (2 * buckets, *shape, trial.model == "sparse")

    def fit(seed: int, watch: Watch) -> None:
        torch.manual_seed(seed)
        model = PlainNFM(*network)
        movers, count = optimizers(model, trial.model), sum(p.numel() for p in model.parameters())
        while True:
            drawn = torch.randint(len(rows), (STEPS_PER_EPOCH[trial.model], batch))
            for own in drawn:
                model.zero_grad()
                logits = model(rows[own])
                nn.functional.binary_cross_entropy_with_logits(logits, likes[own]).backward()
                for mover in movers:
                    mover.step()
            watch.after_epoch(count, rows=drawn.numel())

    return fit


if __name__ == "__main__":
    serve(prepare)
