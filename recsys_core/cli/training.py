"""What the commands that train share."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from recsys_core.cli.arguments import flag, given
from recsys_core.cli.data_argument import read
from recsys_core.cli.output import Bars, print_note
from recsys_core.experiments.request import Request
from recsys_core.search.grid import request_of
from recsys_core.store.runs import Plan, Run
from recsys_core.workers.pool import Pool
from recsys_core.workers.progress import run_bars


def request_from(
    pool: Pool, options: Namespace, every_model: bool = False, **defaults: Any
) -> Request:
    data, chosen = read(options), defaults | given(options, options.settings)
    request = request_of(data.summary, chosen, every_model)
    for warning in request.warnings(flag):
        print_note(f"Warning: {warning}")
    pool.store.datasets.add(data)
    return request


def train_with_bars(pool: Pool, plans: Sequence[Plan]) -> list[Run]:
    def show(runs: list[Run]) -> None:
        for bar in run_bars(runs):
            bars.set(*bar)

    with Bars() as bars:
        runs = pool.complete(plans, show)
    for run in runs:
        if not run.finished:
            print_note(f"{run.label}: {run.status}. {run.error or ''}")
    return runs


def exit_status(runs: Sequence[Run]) -> int:
    return 0 if all(run.finished for run in runs) else 1
