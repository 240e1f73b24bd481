"""Training speed beside other libraries, on MovieLens-100K's split.

python -m benchmarks.speed SPLIT_DIR ENVS_DIR [--repeats N] [--json]

We train on one thread, as a worker does. Each peer is tried once in each of its set-ups and on
one thread and on all cores; only its fastest is repeated. Every figure is a median of the repeats.
"""

import argparse
import itertools
import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch
from torch import nn

from benchmarks.peers.dense_adam import dense_adam_rows_per_second
from benchmarks.peers.environments import TITLES, python_for, run_trial
from benchmarks.peers.setups import GOALS, SHAPE, Goal, Setup, throughput_setups
from benchmarks.quality import fit, load_split
from recsys_core.data.dataset import Dataset
from recsys_core.data.encoding import encode
from recsys_core.data.protocol import Protocol
from recsys_core.data.shop import generate_shop
from recsys_core.data.splits import split_dataset
from recsys_core.models.registry import MODELS
from recsys_core.settings import Settings
from recsys_core.tasks import Like
from recsys_core.tasks.metrics import direction
from recsys_core.training.records import Point
from recsys_core.workers.warm_up import warm_up

Row = dict[str, Any]
THROUGHPUT_TARGETS = {"nfm": {256: 5.0, 4096: 3.0}, "wide-deep": {256: 4.0, 4096: 2.5}}
NEURAL_MODELS = ("mlp", "neumf", "nfm", "wide-deep", "deepfm", "two-tower")
HASHED = SHAPE | {"factors": 256, "bucket_size": 20_000, "batch_size": 256}
MOST_EPOCHS = 30
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def rows_per_second(data: Dataset, model: str, **chosen: Any) -> float:
    """The median epoch after the first, with shuffling and without validation."""
    records = fit(data, "like", model, epochs=3, patience=0, pretrain=False, **chosen)
    points = [record.values for record in records if isinstance(record, Point)]
    ends = [point["seconds"] for point in points if point["epoch"] % 1 == 0]
    rows = len(split_dataset(data, Protocol.from_options(data.summary, {})).train)
    return rows / float(np.median(np.diff(ends)))


def seconds_to_goal(data: Dataset, goal: Goal, seed: int) -> tuple[float, bool]:
    """The training time of the shortest default run whose test figure reaches the goal."""
    for epochs in range(1, MOST_EPOCHS + 1):
        result = fit(data, goal.task, goal.model, epochs=epochs, seed=seed)[-1].result
        if direction(goal.metric) * (result["test"][goal.metric] - goal.value) >= 0:
            return result["train_seconds"], True
    return result["train_seconds"], False


class Peers:
    def __init__(self, split_dir: Path, envs_dir: Path, repeats: int) -> None:
        self.run, self.repeats = partial(run_trial, split_dir=split_dir, envs_dir=envs_dir), repeats
        for peer in TITLES:
            python_for(peer, envs_dir)

    def fastest(
        self, setups: list[Setup], cost: Callable[[Row], Any], **trial: Any
    ) -> tuple[list[Row], str]:
        """The reports of the best set-up, and its name."""
        tried = []
        for setup in setups:
            for threads in sorted({1, CORES if setup.threaded else 1}):
                order = trial | {"model": setup.model, "options": setup.options, "threads": threads}
                tried.append((self.run(setup.peer, **order), setup.peer, order))
        first, peer, order = min(tried, key=lambda each: cost(each[0]))
        reports = [first, *(self.run(peer, seed=n, **order) for n in range(1, self.repeats))]
        return reports, f"{TITLES[peer]}, {order['threads']} thread(s)"


def _row(work: str, unit: str, ours: float, peer: float, target: float, against: str) -> Row:
    ratio = ours / peer if unit == "rows/s" else peer / ours
    print(f"{work}: {ratio:.1f}x", file=sys.stderr)
    figures = {"ours": ours, "peer": peer, "ratio": ratio, "target": target}
    return {"work": work, **figures, "met": ratio >= target, "unit": unit, "against": against}


def _throughput(data: Dataset, peers: Peers, model: str, batch: int, target: float) -> Row:
    setups = throughput_setups(model, batch)
    reports, against = peers.fastest(setups, lambda report: -report["rows_per_second"], epochs=2)
    peer = median(report["rows_per_second"] for report in reports)
    ours = median(rows_per_second(data, model, batch_size=batch, **SHAPE) for _ in reports)
    return _row(f"{MODELS[model].title}, batch {batch}", "rows/s", ours, peer, target, against)


def _time_to_goal(data: Dataset, peers: Peers, goal: Goal) -> Row:
    trial = {"metric": goal.metric, "goal": goal.value, "epochs": goal.most_peer_epochs}
    reports, against = peers.fastest(
        goal.setups, lambda report: (not report["reached"], report["seconds"]), **trial
    )
    if short := [report["value"] for report in reports if not report["reached"]]:
        against += f"; {len(short)} of {len(reports)} runs peaked short, at {median(short):.4f}"
    seconds, reached = zip(
        *(seconds_to_goal(data, goal, n) for n in range(len(reports))), strict=True
    )
    peer = median(report["seconds"] for report in reports)
    ours = median(s if done else float("inf") for s, done in zip(seconds, reached, strict=True))
    return _row(goal.work, "s", ours, peer, goal.target, against)


def _against_dense_adam(repeats: int) -> list[Row]:
    data = generate_shop(150_000, users=138_000, items=27_000)  # enough ids to fill the buckets
    ours = median(rows_per_second(data, "nfm", **HASHED) for _ in range(repeats))
    work, rows = "NFM, 256 factors, 20,000 buckets, batch 256", []
    for fused, name in (False, "dense Adam"), (True, "dense Adam with fused=True"):
        timed = partial(dense_adam_rows_per_second, fused=fused, **HASHED)
        threads = max({1, CORES}, key=lambda count: timed(threads=count))
        peer = median(timed(threads=threads) for _ in range(repeats))
        rows.append(_row(work, "rows/s", ours, peer, 30.0, f"{name}, {threads} thread(s)"))
    return rows


def measure(split_dir: Path, envs_dir: Path, repeats: int = 3) -> list[Row]:
    """Rows of work, ours, peer, ratio, target, met, unit and against. A high ratio is good."""
    data, peers = load_split(Path(split_dir)), Peers(Path(split_dir), Path(envs_dir), repeats)
    warm_up()
    return [
        *(
            _throughput(data, peers, model, batch, target)
            for model, targets in THROUGHPUT_TARGETS.items()
            for batch, target in targets.items()
        ),
        *(_time_to_goal(data, peers, goal) for goal in GOALS),
        *_against_dense_adam(repeats),
    ]


def recbole_start_seconds(split_dir: Path, envs_dir: Path, repeats: int = 3) -> dict[str, float]:
    """From launching RecBole's process to the end of its first epoch at batch 256: FM and NFM."""
    peers, seconds = Peers(Path(split_dir), Path(envs_dir), repeats), {}
    setup = throughput_setups("nfm", 256)[0]
    for model in "FM", "NFM":
        setups = [setup._replace(model=model)]
        reports, _ = peers.fastest(setups, lambda report: report["start_seconds"], epochs=1)
        seconds[model] = median(report["start_seconds"] for report in reports)
    return seconds


def matrix_product_shares(split_dir: Path, repeats: int = 3) -> list[Row]:
    """Each neural model's rows per second, beside those of its layers' matrix products alone."""
    data, rows = load_split(Path(split_dir)), []
    warm_up()
    split = split_dataset(data, Protocol.from_options(data.summary, {}))
    encoding = encode(split, None, ())
    for model, batch in itertools.product(NEURAL_MODELS, (256, 4096)):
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


def as_tables(rows: list[Row], shares: list[Row]) -> str:
    lines = ["| Work | Ours | Peer | Against | Ratio | Target |", "|---" * 6 + "|"]
    for row in rows:
        style = ",.0f" if row["unit"] == "rows/s" else ".3g"
        ours, peer = (f"{row[side]:{style}} {row['unit']}" for side in ("ours", "peer"))
        target = f"{row['target']:g}x{'' if row['met'] else ' (missed)'}"
        cells = (row["work"], ours, peer, row["against"], f"{row['ratio']:.1f}x", target)
        lines.append(f"| {' | '.join(cells)} |")
    lines += ["", "| Work | Rows/s | Matrix products alone | Share |", "|---" * 4 + "|"]
    line = "| {work} | {ours:,.0f} | {products:,.0f} | {share:.0%} |"
    return "\n".join([*lines, *(line.format(**row) for row in shares)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("split_dir", type=Path, help="holds train.csv, valid.csv and test.csv")
    parser.add_argument("envs_dir", type=Path, help="where the peers' environments are kept")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    rows = measure(given.split_dir, given.envs_dir, given.repeats)
    shares = matrix_product_shares(given.split_dir, given.repeats)
    print(json.dumps({"peers": rows, "shares": shares}) if given.json else as_tables(rows, shares))


if __name__ == "__main__":
    main()
