"""What the commands that train share."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from recsys_core.charts.plain_board import plain_board
from recsys_core.cli.arguments import given
from recsys_core.cli.data_argument import read
from recsys_core.cli.output import Bars, print_note, print_table, print_text, print_warnings
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.request import Request
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.search.grid import request_of
from recsys_core.store.runs import Plan, Run
from recsys_core.workers.pool import Pool


def request_from(
    pool: Pool, options: Namespace, every_model: bool = False, **defaults: Any
) -> Request:
    data, chosen = read(options), defaults | given(options, options.settings)
    request = request_of(data.summary, chosen, every_model)
    print_warnings(request.warnings())
    pool.store.datasets.add(data)
    return request


def train_with_bars(pool: Pool, plans: Sequence[Plan]) -> list[Run]:
    with Bars() as bars:
        runs = pool.complete(plans, bars.show)
    print_failures(runs)
    return runs


def print_failures(runs: Sequence[Run]) -> None:
    for run in runs:
        if not run.finished:
            print_note(f"{run.label}: {run.status}. {run.error or ''}")


def print_board(board: Leaderboard, costs: ServingCosts | None = None) -> None:
    print_text(f"{board.data.name}, {board.protocol.task.key}: {board.protocol.description}\n")
    print_table(*plain_board(board, costs))
    if more := board.more_metrics():
        print_text("")
        print_table(*more)
    print_text("\n".join([f"\n{board.verdict}", *board.notes, *(costs.notes if costs else ())]))


def exit_status(runs: Sequence[Run]) -> int:
    return 0 if all(run.finished for run in runs) else 1
