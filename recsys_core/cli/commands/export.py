"""`recsys export`: a model file."""

from argparse import Namespace
from pathlib import Path

from recsys_core.cli.output import print_note
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.store.store import Store


def main(options: Namespace) -> int:
    store = Store()
    run = store.find(options.run)
    path = options.output or Path(run.file_name)
    recommender_of(store, run).save(path)
    print_note(f"Wrote {path}")
    return 0
