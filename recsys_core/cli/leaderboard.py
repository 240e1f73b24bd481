"""A leaderboard in the terminal."""

from recsys_core.charts.plain_board import plain_board
from recsys_core.cli.output import print_table, print_text
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.serving_cost import ServingCosts


def print_board(board: Leaderboard, costs: ServingCosts | None = None) -> None:
    print_text(f"{board.data.name}, {board.protocol.task.key}: {board.protocol.description}\n")
    print_table(*plain_board(board, costs))
    if more := board.more_metrics():
        print_text("")
        print_table(*more)
    print_text("\n".join([f"\n{board.verdict}", *board.notes, *(costs.notes if costs else ())]))
