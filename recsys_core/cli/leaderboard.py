"""A leaderboard in the terminal."""

from typing import Any

from recsys_core.cli.output import print_table, print_text
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.tasks.metrics import describe


def print_board(board: Leaderboard) -> None:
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
