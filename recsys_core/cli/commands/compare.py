"""`recsys compare`: train models on one split, and judge them."""

from argparse import Namespace
from typing import Any

from recsys_core.cli.output import print_json, print_note, print_table, print_text, visible
from recsys_core.cli.training import exit_status, request_from, train_with_bars
from recsys_core.errors import InputError
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.predictions import add_predictions
from recsys_core.tasks.metrics import describe


def main(options: Namespace) -> int:
    pool, files = options.pool, _named_files(options.predictions)
    request = request_from(pool, options)
    plans = request.plans()
    imported = add_predictions(pool.store, request.data, request.protocol, files)
    for run in imported:
        for warning in run.result["warnings"]:
            print_note(visible(f"Warning: {run.label}: {warning}"))
    train_with_bars(pool, request.with_baseline())
    ids = [*(plan.id for plan in plans), *(run.id for run in imported)]
    board = Leaderboard(pool.store, request.data, request.protocol, ids)
    if options.json:
        print_json(board.to_dict())
    else:
        _print_board(board)
    return exit_status(board.runs)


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
    labels = [describe(name).label for name in board.metrics]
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
                *(standing.test[name].value for name in board.metrics[1:]),
                "–" if standing.parameters is None else f"{standing.parameters:,}",
                "–" if standing.train_seconds is None else f"{standing.train_seconds:.1f}",
                "; ".join(board.flags(entry, standing)),
            ]
        )
    print_text(f"{board.data.name}, {board.protocol.task.key}: {board.protocol.description}\n")
    scores = [f"Valid {labels[0]}", f"Test {labels[0]}", "95% interval", *labels[1:]]
    print_table(["Id", "Run", *scores, "Parameters", "Seconds", "Notes"], rows)
    print_text("\n".join(filter(None, [f"\n{board.verdict}", board.unseen_note])))
