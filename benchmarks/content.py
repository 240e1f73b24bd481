"""How well models rank the items that first occur in the test period of a log.

python -m benchmarks.content LOG --cutoff DATE --test-cutoff DATE [--text-encoder NAME]
"""

import argparse
import os
import warnings
from tempfile import TemporaryDirectory

import recsys_core as rc

FIGURE = "new_item_ndcg@10"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--models", default="content,two-tower,fm")
    parser.add_argument("--features", default="title")
    for name in "--cutoff", "--test-cutoff", "--text-encoder":
        parser.add_argument(name)
    options = vars(parser.parse_args())
    warnings.simplefilter("ignore", UserWarning)
    data = rc.load(options.pop("log"))
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["RECSYS_HOME"] = home
        table = rc.compare(data, task="ranking", split="time", device="cpu", **options).table
    tested = [f"test_{FIGURE}{end}" for end in ("", "_low", "_high")]
    shown = ["label", f"valid_{FIGURE}", *tested, "test_ndcg@10", "train_seconds"]
    print(table[shown].round(3).to_string(index=False))


if __name__ == "__main__":
    main()
