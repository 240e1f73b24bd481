"""`recsys compare`: train models on one split, and judge them."""

from argparse import Namespace
from typing import Any

from recsys_core.cli.output import print_json, print_note, print_table, print_text, visible
from recsys_core.cli.training import exit_status, request_from, train_with_bars
from recsys_core.errors import InputError
from recsys_core.experiments.folds import Folds
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.predictions import add_predictions
from recsys_core.tasks.metrics import describe


def main(options: Namespace) -> int:
    pool, files = options.pool, _named_files(options.predictions)
    request = request_from(pool, options)
    plans = request.plans()
    folds = None if options.folds is None else Folds(pool.store, request, options.folds)
    imported = add_predictions(pool.store, request.data, request.protocol, files)
    for run in imported:
        for warning in run.result["warnings"]:
            print_note(visible(f"Warning: {run.label}: {warning}"))
    train_with_bars(pool, folds.plans if folds else request.with_baselines())
    ids = [*(plan.id for plan in plans), *(run.id for run in imported)]
    board = Leaderboard(pool.store, request.data, request.protocol, ids)
    if options.json:
        printed = board.to_dict()
        if folds:
            printed["folds"] = folds.records()
            printed["verdict"]["text"] += f" {folds.sentence}"
        print_json(printed)
    else:
        _print_board(board)
        if folds:
            print_text(f"\nTest {describe(board.metric).label} in each period\n")
            print_table(*folds.table())
            print_text(f"\n{folds.sentence}")
    return exit_status([run for each in (folds.boards if folds else [board]) for run in each.runs])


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


def _print_board(board: Leaderboard) -> None:
    labels = [describe(name).label for name in board.main_metrics]
    rows: list[list[Any]] = []
    for entry, standing in board.ranked():
        if standing is None:
            rows.append([entry.ids[0], entry.label, *[None] * (len(labels) + 4), entry.status])
            continue
        first = standing.test[board.metric]
        rows.append(
            [
                standing.ids[0],
                entry.label + (f" ({len(standing.ids)} seeds)" if standing.ids[1:] else ""),
                standing.valid.get(board.metric, "–"),
                first.value,
                f"{first.low:.3f}–{first.high:.3f}",
                *(standing.test.get(name, [None])[0] for name in board.main_metrics[1:]),
                "–" if standing.parameters is None else f"{standing.parameters:,}",
                "–" if standing.train_seconds is None else f"{standing.train_seconds:.1f}",
                "; ".join([*board.tags(entry), *board.flags(entry, standing)]),
            ]
        )
    print_text(f"{board.data.name}, {board.protocol.task.key}: {board.protocol.description}\n")
    scores = [f"Valid {labels[0]}", f"Test {labels[0]}", "95% interval", *labels[1:]]
    print_table(["Id", "Run", *scores, "Parameters", "Seconds", "Notes"], rows)
    if more := board.more_metrics():
        print_text("")
        print_table(*more)
    print_text("\n".join([f"\n{board.verdict}", *board.notes]))
