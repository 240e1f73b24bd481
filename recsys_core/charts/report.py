"""One HTML file that holds everything it needs, so it opens anywhere and for good."""

import platform
from datetime import date
from importlib.metadata import version

from recsys_core import __version__
from recsys_core.charts import curves, standings
from recsys_core.charts.markup import asset, render
from recsys_core.charts.series import series_of
from recsys_core.charts.style import plotly_script
from recsys_core.data.split_notes import left_out_text
from recsys_core.errors import ArenaError
from recsys_core.experiments.curve_metrics import SAMPLED, references, uses_a_sample
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.reproduce import command_line
from recsys_core.experiments.sample_users import Sample, draw_users, sample
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.experiments.trained_runs import recommender_of

SAMPLE_USERS = 3
SAMPLE_RUNS = 3
NO_USERS = "There are no sample lists: a click table has no users or items."


def render_report(
    board: Leaderboard,
    sample_users: bool = True,
    metric: str | None = None,
    x: str = "epoch",
    costs: ServingCosts | None = None,
) -> str:
    series, metric = series_of(board.entries), metric or board.metric
    gaps = list(standings.difference_figures(board).values())[:1]
    race = [
        curves.loss_curves(series, x),
        curves.metric_curves(series, x, metric, references(board, metric)),
    ]
    figures = [*gaps, standings.cost_figure(board)]
    has_users = not board.data.is_table
    try:
        samples, no_samples = (
            _samples(board) if sample_users and has_users else [],
            NO_USERS * (not has_users),
        )
    except ArenaError:
        samples, no_samples = [], "There are no sample lists: a run's weights cannot be read."
    versions = {"Recsys Arena": __version__, "Python": platform.python_version()}
    return render(
        "report.html",
        board=board,
        task=board.protocol.task.title,
        costs=costs,
        left_out=left_out_text(board.data.notes.dropped, "reading the data leaves out or merges"),
        race=[chart for chart in race if chart["columns"]],
        figures=figures,
        height=max(330, standings.differences_height(board)),
        legend=f"{curves.legend(series, board.metric)} {SAMPLED * uses_a_sample(board)}",
        samples=samples,
        no_samples=no_samples,
        commands=[
            (e, command_line(e.runs[0].plan, board.data, private=True)) for e in board.entries
        ],
        versions=versions | {name: version(name) for name in ("torch", "numpy", "numba")},
        today=date.today().isoformat(),
        styles=asset("panel.css") + asset("curves.css") + asset("report.css"),
        scripts=[plotly_script().read_text("utf-8"), asset("draw.js"), asset("curves.js")],
    )


def _samples(board: Leaderboard) -> list[Sample]:
    models = {
        entry.label: recommender_of(board.store, run)
        for entry, run in board.usable_runs()[:SAMPLE_RUNS]
    }
    split = board.store.datasets.split(board.data.key, board.protocol)
    users = draw_users(split, SAMPLE_USERS, seed=0) if models else []
    return [sample(user, models, split, board.data, board.protocol) for user in users]
