"""The splits that the benchmarks write for themselves, and keep for next time."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers.environments import python_for
from recsys_core.readers.builtin.shop import generate_shop


def movielens(folder: Path) -> Path:
    """RecBole's copy of MovieLens-100K, split at random. The goals were set on these very rows."""
    split, peers = folder / "split", folder / "peers"
    if not (split / "test.csv").exists():
        python_for("recbole", peers)
        copy, names = next(peers.rglob("ml-100k.inter")), ["user", "item", "rating", "timestamp"]
        _write(pd.read_csv(copy, sep="\t", header=0, names=names), split)
    return split


def many_ids(folder: Path) -> Path:
    """Generated rows, with enough ids to fill the buckets."""
    split = folder / "many-ids"
    if not (split / "test.csv").exists():
        coded = generate_shop(150_000, users=138_000, items=27_000).coded
        _write(coded[["user", "item", "rating"]].astype(int), split)
    return split


def _write(rows: pd.DataFrame, folder: Path) -> None:
    shuffled, tenth = rows.take(np.random.default_rng(0).permutation(len(rows))), len(rows) // 10
    folder.mkdir(parents=True, exist_ok=True)
    parts = {
        "train": shuffled[: -2 * tenth],
        "valid": shuffled[-2 * tenth : -tenth],
        "test": shuffled[-tenth:],
    }
    for name, part in parts.items():
        part.to_csv(folder / f"{name}.csv", index=False)
