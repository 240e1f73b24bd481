"""`recsys report`: one offline HTML file."""

from argparse import Namespace
from pathlib import Path

from recsys_core.charts.report import REPORT, render_report
from recsys_core.cli.output import print_note
from recsys_core.errors import InputError
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.request import Request
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.files import atomically
from recsys_core.store.store import Store
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool


def main(options: Namespace) -> int:
    path = options.output or Path("report.html")
    REPORT.check(path)
    store = Store()
    chosen = [store.find(prefix) for prefix in options.runs]
    if not chosen:
        finished = [run for run in store.all_runs() if run.finished]
        finished = [run for run in finished if run.plan.protocol.holds_out]
        chosen = [
            run for run in finished[::-1] if run.plan.protocol_key == finished[0].plan.protocol_key
        ]
    if not any(run.finished for run in chosen):
        raise InputError("There is no finished run to report on. Try: recsys compare shop")
    board = Leaderboard.of(store, chosen)
    with Pool(store, [InlineWorker(store)]) as pool:  # a sweep's runs come with no baseline
        pool.complete(Request(board.data, board.protocol, ()).baselines())
    board = Leaderboard.of(store, chosen)
    costs = ServingCosts.measure(board) if options.serving_cost else None
    page = render_report(board, sample_users=options.users, costs=costs)
    with atomically(path) as scratch:
        scratch.write_text(page, "utf-8")
    print_note(f"Wrote {path}")
    return 0
