"""Every figure in docs/reference/performance.md, beside its target. Run it on an idle machine.

python -m benchmarks FOLDER [--gowalla DIR] [--repeats N]

FOLDER keeps the split, the peers' environments and the generated files for next time.
"""

import argparse
from pathlib import Path

from benchmarks import clicks, large_log, loading, products, scale, scoring, serving, speed, splits


def show(name: str, report: str) -> None:
    print(f"\n{name}: {report}", flush=True)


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
    show("The page", clicks.report(clicks.measure(split, repeats)))
    show("A large log", large_log.report(large_log.measure(folder, repeats)))
    show("Loading", loading.report(loading.measure(folder, repeats)))
    show("20 million rows in the app", scale.report(scale.measure(folder)))


if __name__ == "__main__":
    main()
