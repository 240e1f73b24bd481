"""What the commands that use a model share: their RUN, and their -o for a table."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from recsys_core.cli.output import print_note
from recsys_core.cli.training import train_with_bars
from recsys_core.errors import InputError
from recsys_core.experiments.reproduce import FILE_ROLES
from recsys_core.experiments.trained_runs import recommender_of, refitted
from recsys_core.outputs import OutputKind, holds_data
from recsys_core.serving.recommender import Recommender
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.store.store import Store
from recsys_core.table_files import check_table_name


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


def check_table_output(path: Path, kind: OutputKind) -> None:
    """A file that was trained on is data, however much it looks like an output."""
    kind.check(path)
    check_table_name(path)
    for data in Store().datasets.summaries() if holds_data(path) else ():
        if any(is_same_file(path, data.source.get(role)) for role in ("source", *FILE_ROLES)):
            raise InputError(
                f"{path} was read into the data set {data.name}, so it is left as it is. Choose "
                "another name, or delete it first."
            )


def is_same_file(path: Path, other: str | Path | None) -> bool:
    with suppress(OSError):
        return other is not None and path.samefile(other)
    return False
