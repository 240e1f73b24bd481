"""`recsys auto`: try every model within a time budget, and judge the best."""

from argparse import Namespace

from recsys_core.cli.output import Bars, print_json, print_note, print_text, print_warnings
from recsys_core.cli.training import exit_status, print_board, request_from
from recsys_core.experiments.options import AUTO_SECONDS
from recsys_core.search.auto import Auto
from recsys_core.search.loop import run_to_end
from recsys_core.text.runs import OptionNote
from recsys_core.workers.progress import Progress


def main(options: Namespace) -> int:
    seconds = AUTO_SECONDS.parse("seconds", options.seconds)
    request = request_from(options.pool, options, every_model=True)
    if request.seeds > 1:
        print_warnings([OptionNote.NO_EFFECT(option="seeds", models="auto")])
    search, leader = Auto(options.pool, request, seconds, began=options.began), None

    def show(progress: Progress) -> None:
        nonlocal leader
        bars.show(progress)
        if search.leader != leader:
            leader = search.leader
            print_note(f"{search.elapsed:.0f} s: {leader}")

    with Bars() as bars:
        run_to_end([search], show)
    board = search.board()
    if options.json:
        printed = board.to_dict()
        printed["tried"] = search.records()
        printed["verdict"]["text"] += f" {search.summary}"
        print_json(printed)
    else:
        print_board(board)
        print_text(search.summary)
    return exit_status(board.runs)
