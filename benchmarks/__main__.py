"""Every figure in docs/performance.md. Run it on an idle machine.

python -m benchmarks FOLDER [--gowalla DIR] [--repeats N]

FOLDER keeps the split, the peers' environments and the generated files for next time.
"""

import argparse
import json
from pathlib import Path

from benchmarks import clicks, large_log, loading, products, scale, scoring, serving, speed, splits


def show(name: str, figures: object) -> None:
    print(f"\n{name}: {json.dumps(figures, indent=2)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gowalla", type=Path, help=speed.GOWALLA_HELP)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    folder, gowalla, repeats = given.folder.absolute(), given.gowalla, given.repeats
    split = splits.movielens(folder)
    for table in speed.tables(folder, gowalla, repeats):
        print(table, flush=True)
    if gowalla:
        print(serving.as_table(serving.measure(gowalla, folder / "peers", repeats)), end="\n\n")
        print(scoring.as_table(scoring.measure(gowalla, folder / "peers", repeats)), end="\n\n")
    else:
        print("Top lists and scoring on Gowalla: not measured without --gowalla.\n")
    print(products.as_table(products.measure(split, repeats)), flush=True)
    show("The page", clicks.measure(split, repeats))
    show("A large log", large_log.measure(folder, repeats))
    show("Loading", loading.measure(folder, repeats))
    show("20 million rows in the app", scale.measure(folder))


if __name__ == "__main__":
    main()
