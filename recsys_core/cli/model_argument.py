"""The RUN argument of the commands that use a model, with --refit."""

from argparse import Namespace

from recsys_core.cli.output import print_note
from recsys_core.cli.training import train_with_bars
from recsys_core.experiments.trained_runs import recommender_of, refitted
from recsys_core.serving.recommender import Recommender
from recsys_core.store.runs import Run
from recsys_core.store.store import Store


def read_model(options: Namespace) -> tuple[Run, Recommender]:
    store = Store()
    run = store.find(options.run)
    if options.refit:
        run = refitted(store, run, train_with_bars)
    model = recommender_of(store, run)
    if run.plan.refit_of:
        print_note(f"Run {run.id} is {run.plan.description}.")
    return run, model
