"""The RUN argument of the commands that use a model, which is its refit unless --no-refit."""

from argparse import Namespace
from collections.abc import Callable

from recsys_core.cli.output import print_note
from recsys_core.cli.training import train_with_bars
from recsys_core.experiments.trained_runs import recommender_of, refitted
from recsys_core.serving.recommender import Recommender
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.store.store import Store


def read_model(
    options: Namespace, check: Callable[[TrainedModel], object] | None = None
) -> Recommender:
    """`check` may refuse the model before its refit takes time."""
    store = Store()
    run = store.find(options.run)
    if options.refit and run.plan.protocol.holds_out:
        if check:
            check(recommender_of(store, run)._trained)
        run = refitted(store, run, train_with_bars)
    model = recommender_of(store, run)
    if run.plan.refit_of:
        print_note(f"Run {run.id} is {run.plan.description}.")
    elif run.plan.protocol.holds_out:
        print_note("This is the model that was tested, so it has not seen the test rows.")
    return model
