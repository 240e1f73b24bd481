"""`recsys compare`, and the progress bars that the other training commands share."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from recsys_core.cli.arguments import flag, given
from recsys_core.cli.output import Bars, note, print_json, print_table, say
from recsys_core.cli.reading import read
from recsys_core.evaluation.metrics import describe
from recsys_core.runs.board import Board
from recsys_core.runs.options import TRAINING_SPECS
from recsys_core.runs.plan import Plan, Run
from recsys_core.runs.planning import Request
from recsys_core.runs.pool import Pool

MOST_BARS = 15


def request_from(pool: Pool, options: Namespace, **defaults: Any) -> Request:
    data = read(options)
    request = Request.of(data.summary, defaults | given(options, TRAINING_SPECS))
    for warning in request.warnings(flag):
        note(f"Warning: {warning}")
    pool.store.shelf.add(data)
    return request


def train_with_bars(pool: Pool, plans: Sequence[Plan]) -> list[Run]:
    def show(runs: list[Run]) -> None:
        if len(runs) > MOST_BARS:
            done = sum(not run.active for run in runs)
            bars.set("", "Runs", done / len(runs), f"{done} of {len(runs)}")
            return
        for run in runs:
            bars.set(run.id, run.label, run.progress, run.state)

    with Bars() as bars:
        runs = pool.complete(plans, show)
    for run in runs:
        if not run.finished:
            note(f"{run.label}: {run.status}. {run.error or ''}")
    return runs


def exit_status(runs: Sequence[Run]) -> int:
    return 0 if all(run.finished for run in runs) else 1


def run_comparison(pool: Pool, options: Namespace) -> int:
    request = request_from(pool, options)
    train_with_bars(pool, request.with_baseline())
    board = Board(pool.store, request.data, request.problem, [p.id for p in request.plans()])
    if options.json:
        print_json(board.to_dict())
    else:
        _print_board(board)
    return exit_status(board.runs)


def _print_board(board: Board) -> None:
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
                standing.valid[board.metric],
                first.value,
                f"{first.low:.3f}–{first.high:.3f}",
                *(standing.test[name].value for name in board.metrics[1:]),
                f"{standing.parameters:,}",
                f"{standing.train_seconds:.1f}",
                "; ".join(board.flags(entry, standing)),
            ]
        )
    say(f"{board.data.name}, {board.problem.task}: {board.problem.protocol}\n")
    scores = [f"Valid {labels[0]}", f"Test {labels[0]}", "95% interval", *labels[1:]]
    print_table(["Id", "Run", *scores, "Parameters", "Seconds", "Notes"], rows)
    say("\n".join(filter(None, [f"\n{board.verdict}", board.unseen_note])))
