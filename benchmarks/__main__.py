"""Every figure in docs/performance.md. Run it on an idle machine.

python -m benchmarks FOLDER [--repeats N]

FOLDER keeps the split, the peers' environments and the generated files for next time.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import clicks, loading, scale, speed
from benchmarks.peers.environments import python_for


def write_split(peers: Path, folder: Path) -> None:
    """RecBole's copy of MovieLens-100K, split at random. The goals were set on these very rows."""
    python_for("recbole", peers)
    copy = next(peers.rglob("ml-100k.inter"))
    ratings = pd.read_csv(copy, sep="\t", header=0, names=["user", "item", "rating", "timestamp"])
    shuffled = ratings.take(np.random.default_rng(0).permutation(len(ratings)))
    folder.mkdir(parents=True, exist_ok=True)
    parts = {
        "train": shuffled[:80_000],
        "valid": shuffled[80_000:90_000],
        "test": shuffled[90_000:],
    }
    for name, rows in parts.items():
        rows.to_csv(folder / f"{name}.csv", index=False)


def show(name: str, figures: object) -> None:
    print(f"\n{name}: {json.dumps(figures, indent=2)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    folder, repeats = given.folder.absolute(), given.repeats
    split, peers = folder / "split", folder / "peers"
    if not (split / "test.csv").exists():
        write_split(peers, split)
    rows = speed.measure(split, peers, repeats)
    print(speed.as_tables(rows, speed.matrix_product_shares(split, repeats)), flush=True)
    show("RecBole's start", speed.recbole_start_seconds(split, peers, repeats))
    show("The page", clicks.measure(split, repeats))
    show("Loading", loading.measure(folder, repeats))
    show("20 million rows in the app", scale.measure(folder))


if __name__ == "__main__":
    main()
