"""`recsys compare`: train models on one split, and judge them."""

from argparse import Namespace

from recsys_core.cli.output import (
    print_json,
    print_note,
    print_table,
    print_text,
    print_warnings,
    visible,
)
from recsys_core.cli.training import exit_status, print_board, request_from, train_with_bars
from recsys_core.errors import InputError
from recsys_core.experiments.folds import Folds
from recsys_core.experiments.imported_runs import add_predictions
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.metrics import describe


def main(options: Namespace) -> int:
    pool, files = options.pool, _named_files(options.predictions)
    request = request_from(pool, options)
    plans = request.plans()
    print_warnings(request.skipped)
    folds = None if options.folds is None else Folds(pool.store, request, options.folds)
    imported = add_predictions(pool.store, request.data, request.protocol, files)
    for run in imported:
        for warning in run.warnings:
            print_note(visible(f"Warning: {run.label}: {warning}"))
    train_with_bars(pool, folds.plans if folds else request.with_baselines())
    ids = [*(plan.id for plan in plans), *(run.id for run in imported)]
    board = Leaderboard(pool.store, request.data, request.protocol, ids)
    costs = None
    if options.serving_cost:
        pool.close()  # a worker that is still starting would share the cores
        costs = ServingCosts.measure(board)
    if options.json:
        printed = board.to_dict()
        printed["notes"] += map(str, request.skipped)
        if costs:
            printed["serving_cost"] = costs.records()
            printed["notes"].append(costs.method)
        if folds:
            printed["folds"] = folds.records()
            printed["verdict"]["text"] += f" {folds.finding}"
        print_json(printed)
    else:
        print_board(board, costs)
        if folds:
            print_text(f"\nTest {describe(board.metric).label} in each period\n")
            print_table(*folds.table())
            print_text(f"\n{folds.finding}")
    runs = [run for each in (folds.boards if folds else [board]) for run in each.runs]
    return 1 if request.unavailable else exit_status(runs)


def _named_files(arguments: list[str]) -> dict[str, str]:
    files = {}
    for argument in arguments:
        name, _, file = argument.partition("=")
        if not file:
            raise InputError(f"Write --predictions as NAME=FILE; got {argument!r}.")
        if name in files:
            raise InputError(f"Two files of predictions are called {name!r}. Rename one.")
        files[name] = file
    return files
