"""Each network's training speed as a share of its matrix products' alone, and on two cores.

python -m benchmarks.products SPLIT_DIR [--repeats N]
"""

import argparse
import itertools
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import torch
from torch import nn

from benchmarks.copy_of_deepfm import CopyOfDeepFM
from benchmarks.peers.setups import BATCHES, SHAPE
from benchmarks.quality import job_and_split, load_split
from benchmarks.targets import marked
from recsys_core import parallel
from recsys_core.contract.model import Model
from recsys_core.contract.training_data import TrainingContext
from recsys_core.data.dataset import Dataset
from recsys_core.registry.models import MODELS
from recsys_core.splits.encoding import encode
from recsys_core.training.job import learner_for
from recsys_core.training.learner import Learner

Row = dict[str, Any]
BUILT_IN = ("mlp", "neumf", "nfm", "wide-deep", "deepfm", "dcn-v2", "two-tower")
NETWORKS = (*(MODELS[key] for key in BUILT_IN), CopyOfDeepFM)
PRODUCT_ROWS = 41_000
LEAST_SHARE, LEAST_TWO_CORE_GAIN = 0.4, 1.5  # the targets at the largest batch


def measure(split_dir: Path, repeats: int = 3) -> list[Row]:
    parallel.keep_pytorch_to_one_thread()
    data = load_split(Path(split_dir))
    return [
        _row(data, model, batch, 2 * repeats + 1)
        for batch, model in itertools.product(BATCHES, NETWORKS)
    ]


def _row(data: Dataset, model: type[Model], batch: int, rounds: int) -> Row:
    """Each round takes every measure once, so that a change in the machine's load falls on all."""
    job, split = job_and_split(data, "like", model, batch_size=batch, pretrain=False, **SHAPE)
    network = model(encode(split, None, ()), job.settings, job.task, split.history)
    scale = job.task.scale(job.settings.loss, split.train.ratings)
    learner = learner_for(network, TrainingContext(split, scale, "cpu", compiled=True))
    epoch = partial(_epoch, learner, itertools.count(1))
    linears = [layer for layer in network.modules() if isinstance(layer, nn.Linear)]
    # A large batch may go faster in blocks that fit the cache, and the limit allows for that.
    products = [_products(linears, block) for block in sorted({256, min(batch, 1024), batch})]
    twice = [_products(linears, min(batch, 1024)) for _ in range(2)]
    side_by_side = partial(_side_by_side, twice)
    measures = [(epoch, 1), (epoch, 2), (side_by_side, 1), (side_by_side, 2)]
    measures += [(each, 1) for each in products]
    _, *rates = ([_rate(*each) for each in measures] for _ in range(1 + rounds))
    one, two, bare_one, bare_two, *limits = zip(*rates, strict=True)
    limit = max(limits, key=median)
    return {
        "work": f"{model.title}, batch {batch}",
        "batch": batch,
        "ours": median(one),
        "products": median(limit),
        "share": _ratio(one, limit),
        "two_cores": _ratio(two, one),
        "products_two_cores": _ratio(bare_two, bare_one),
    }


def _ratio(above: tuple[float, ...], below: tuple[float, ...]) -> float:
    return median(a / b for a, b in zip(above, below, strict=True))


def _rate(work: Callable[[], int], threads: int) -> float:
    parallel.set_threads(threads)
    started = time.perf_counter()
    rate = work() / (time.perf_counter() - started)
    parallel.set_threads(1)
    return rate


def _epoch(learner: Learner, numbers: "itertools.count[int]") -> int:
    """With shuffling, and without validation."""
    list(learner.epoch(next(numbers)))
    return len(learner.context.split.train)


def _side_by_side(works: list[Callable[[], int]]) -> int:
    return sum(parallel.in_parallel(lambda work: work(), works))


def _products(linears: list[nn.Linear], batch: int) -> Callable[[], int]:
    """Each layer's three products: outputs, and the two gradients."""
    products, steps = [], PRODUCT_ROWS // batch
    for layer in linears:
        inputs, outputs = (torch.randn(batch, n) for n in (layer.in_features, layer.out_features))
        weight = layer.weight.detach()
        for a, b in (inputs, weight.T), (outputs, weight), (outputs.T, inputs):
            products.append(partial(torch.mm, a, b, out=a @ b))

    def work() -> int:
        for product in products * steps:
            product()
        return steps * batch

    return work


def as_table(shares: list[Row]) -> str:
    names = "Work | Rows/s | Matrix products alone | Share | On two cores | Products on two cores"
    line = (
        "| {work} | {ours:,.0f} | {products:,.0f} | {share:.0%} | {two_cores:.2f}x "
        "| {products_two_cores:.2f}x | {targets} |"
    )
    lines = (line.format(**row, targets=_targets(row)) for row in shares)
    return "\n".join([f"| {names} | Targets |", "|---" * 7 + "|", *lines])


def _targets(row: Row) -> str:
    if row["batch"] != max(BATCHES):
        return ""
    share = marked(f"{LEAST_SHARE:.0%}", row["share"] >= LEAST_SHARE)
    gain = marked(f"{LEAST_TWO_CORE_GAIN}x", row["two_cores"] >= LEAST_TWO_CORE_GAIN)
    return f"{share}, {gain}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split_dir", type=Path, help="holds train.csv, valid.csv and test.csv")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    print(as_table(measure(given.split_dir, given.repeats)))
