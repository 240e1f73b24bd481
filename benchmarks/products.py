"""Each network's training speed as a share of its matrix products' alone, on one thread.

python -m benchmarks.products SPLIT_DIR [--repeats N]
"""

import argparse
import itertools
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch
from torch import nn

from benchmarks.peers.setups import BATCHES, SHAPE
from benchmarks.quality import fit, load_split
from recsys_core.data.dataset import Dataset
from recsys_core.data.encoding import encode
from recsys_core.data.protocol import Protocol
from recsys_core.data.splits import split_dataset
from recsys_core.models.registry import MODELS
from recsys_core.settings import Settings
from recsys_core.tasks import Like
from recsys_core.training.records import Point
from recsys_core.workers.warm_up import warm_up

Row = dict[str, Any]
NEURAL_MODELS = ("mlp", "neumf", "nfm", "wide-deep", "deepfm", "two-tower")


def rows_per_second(data: Dataset, model: str, **chosen: Any) -> float:
    """The median epoch after the first, with shuffling and without validation."""
    records = fit(data, "like", model, epochs=3, patience=0, pretrain=False, **chosen)
    points = [record.values for record in records if isinstance(record, Point)]
    ends = [point["seconds"] for point in points if point["epoch"] % 1 == 0]
    rows = len(split_dataset(data, Protocol.from_options(data.summary, {})).train)
    return rows / float(np.median(np.diff(ends)))


def measure(split_dir: Path, repeats: int = 3) -> list[Row]:
    """Each neural model's rows per second, beside those of its layers' matrix products alone."""
    data, rows = load_split(Path(split_dir)), []
    warm_up()
    split = split_dataset(data, Protocol.from_options(data.summary, {}))
    encoding = encode(split, None, ())
    for model, batch in itertools.product(NEURAL_MODELS, BATCHES):
        network = MODELS[model](encoding, Settings(**SHAPE), Like(), split.history)
        linears = [layer for layer in network.modules() if isinstance(layer, nn.Linear)]
        ours = median(
            rows_per_second(data, model, batch_size=batch, **SHAPE) for _ in range(repeats)
        )
        # A large batch may go faster in blocks that fit the cache, and the limit allows for that.
        limit = max(
            median(_products_per_second(linears, block) for _ in range(repeats))
            for block in {256, min(batch, 1024), batch}
        )
        work = f"{MODELS[model].title}, batch {batch}"
        rows.append({"work": work, "ours": ours, "products": limit, "share": ours / limit})
    return rows


@torch.no_grad()
def _products_per_second(linears: list[nn.Linear], batch: int) -> float:
    """Rows per second for each layer's three products: outputs, and the two gradients."""
    products = []
    for layer in linears:
        inputs, outputs = (torch.randn(batch, n) for n in (layer.in_features, layer.out_features))
        for a, b in (inputs, layer.weight.T), (outputs, layer.weight), (outputs.T, inputs):
            products.append(partial(torch.mm, a, b, out=a @ b))
    steps, started = 41_000 // batch, time.perf_counter()
    for product in products * steps:
        product()
    return steps * batch / (time.perf_counter() - started)


def as_table(shares: list[Row]) -> str:
    lines = ["| Work | Rows/s | Matrix products alone | Share |", "|---" * 4 + "|"]
    line = "| {work} | {ours:,.0f} | {products:,.0f} | {share:.0%} |"
    return "\n".join([*lines, *(line.format(**row) for row in shares)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split_dir", type=Path, help="holds train.csv, valid.csv and test.csv")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    print(as_table(measure(given.split_dir, given.repeats)))
