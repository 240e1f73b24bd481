"""Every figure in docs/performance.md. Run it on an idle machine.

python -m benchmarks FOLDER [--ml-100k ZIP] [--repeats N]

FOLDER keeps the split, the peers' environments and the generated files for next time.
"""

import argparse
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import clicks, loading, scale, speed
from recsys_core.data.downloads import download


def write_split(archive: Path, folder: Path) -> None:
    """MovieLens-100K, split 80/10/10 at random. The quality goals were set on these very rows."""
    with zipfile.ZipFile(archive) as zipped, zipped.open("ml-100k/u.data") as file:
        ratings = pd.read_csv(file, sep="\t", names=["user", "item", "rating", "timestamp"])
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
    parser.add_argument("--ml-100k", type=Path, help="GroupLens's zip; downloaded if not given")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    folder, repeats = given.folder.absolute(), given.repeats
    split, peers = folder / "split", folder / "peers"
    if not (split / "test.csv").exists():
        write_split(given.ml_100k or download("ml-100k"), split)
    rows = speed.measure(split, peers, repeats)
    print(speed.as_tables(rows, speed.matrix_product_shares(split, repeats)), flush=True)
    show("RecBole's start", speed.recbole_start_seconds(split, peers, repeats))
    show("The page", clicks.measure(split, repeats))
    show("Loading", loading.measure(folder, repeats))
    show("20 million rows in the app", scale.measure(folder))


if __name__ == "__main__":
    main()
