"""One HTML file that holds everything it needs, so it opens anywhere and for good."""

import platform
import re
from datetime import date
from importlib.metadata import version

from recsys_core.charts import curves, standings
from recsys_core.charts.brief import render_brief
from recsys_core.charts.markup import asset, render
from recsys_core.charts.series import series_of
from recsys_core.charts.style import plotly_script
from recsys_core.data.dataset import Summary
from recsys_core.data.notes import left_out_text
from recsys_core.errors import ArenaError
from recsys_core.evaluation.ab_size import Lift
from recsys_core.experiments.curve_metrics import references, sample_note
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.reproduce import command_line
from recsys_core.experiments.sample_users import (
    LIST_LENGTH,
    Line,
    ListOptions,
    Sample,
    draw_users,
    exclusion_on_test,
    sample,
)
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.outputs import OutputKind, start_of
from recsys_core.readers.builtin.downloads import ARCHIVES
from recsys_core.readers.builtin.names import BUILT_IN
from recsys_core.serving.lists import user_lists
from recsys_core.serving.recommender import Recommender
from recsys_core.splits.split import Split
from recsys_core.text.runs import BoardNote
from recsys_core.version import __version__

SAMPLE_USERS = 3
SAMPLE_RUNS = 3
COUNTED_USERS = 50
NO_USERS = "There are no sample lists: a click table has no users or items."
START = re.compile(rb"\s*<!doctype html>.*<title>Recsys Arena: ", re.DOTALL)
REPORT = OutputKind("a report", lambda path: bool(START.match(start_of(path))))


def is_built_in(data: Summary) -> bool:
    """Its users are nobody's customers. An upload may bear such a name, but gets no credit."""
    is_named = data.name.partition(":")[0] in (*BUILT_IN, *ARCHIVES)
    return is_named and data.source == {"source": data.name} and bool(data.notes.credit)


def render_report(
    board: Leaderboard,
    sample_users: bool | None = None,
    metric: str | None = None,
    x: str = "epoch",
    costs: ServingCosts | None = None,
    lift: Lift | None = None,
) -> str:
    """`sample_users` shows three users with their histories, or if false no lists at all.

    By default built-in data shows them, and other data the items that are listed most.
    """
    board = board.without_roles()
    series, metric = series_of(board.entries), metric or board.metric
    gaps = list(standings.difference_figures(board).values())[:1]
    race = [
        curves.loss_curves(series, x, references(board, curves.VALID_LOSS)),
        curves.metric_curves(series, x, metric, references(board, metric)),
    ]
    training = curves.training_curves(series, x)
    figures = [*gaps, standings.cost_figure(board)]
    shows_users = is_built_in(board.data) if sample_users is None else sample_users
    samples, most_listed, no_samples = [], {}, ""
    try:
        split = board.store.datasets.split(board.data.key, board.protocol)
        if not draw_users(split, 1, seed=0):
            no_samples = NO_USERS
        elif shows_users:
            samples = _samples(board, split)
        elif sample_users is None:
            most_listed = _most_listed(board, split)
    except ArenaError:
        no_samples = "There are no sample lists: a run's weights cannot be read."
    commands = [(e, command_line(e.runs[0].plan, board.data, private=True)) for e in board.entries]
    versions = {"Recsys Arena": __version__, "Python": platform.python_version()}
    return render(
        "report.html",
        board=board,
        brief=render_brief(board, date.today().isoformat(), lift),
        costs=costs,
        left_out=left_out_text(board.data.notes.dropped, BoardNote.READING_LEAVES_OUT),
        race=race,
        training=training if curves.has_lines(training) else None,
        figures=figures,
        height=max(330, standings.differences_height(board)),
        legend=f"{curves.legend(series, board.metric)} {sample_note(board)}",
        private=not shows_users,
        samples=samples,
        most_listed=most_listed,
        counted_users=COUNTED_USERS,
        no_samples=no_samples,
        commands=commands,
        versions=versions | {name: version(name) for name in ("torch", "numpy", "numba")},
        scripts=[plotly_script().read_text("utf-8"), asset("draw.js"), asset("curves.js")],
    )


def _samples(board: Leaderboard, split: Split) -> list[Sample]:
    models = _models(board)
    users = draw_users(split, SAMPLE_USERS, seed=0) if models else []
    return [sample(user, models, split, board.data, board.protocol) for user in users]


def _most_listed(board: Leaderboard, split: Split) -> dict[str, list[Line]]:
    """What each model recommends, with nothing about any one user."""
    users = draw_users(split, COUNTED_USERS, seed=0)
    options, found = ListOptions(exclusion_on_test(board.protocol)), {}
    for label, model in _models(board).items():
        counts = user_lists(options.rules(model), users).value_counts(["item", "title"])
        found[label] = [
            Line(item, title, f"{count / len(users):.0%}")
            for (item, title), count in counts.head(LIST_LENGTH).items()
        ]
    return found


def _models(board: Leaderboard) -> dict[str, Recommender]:
    runs = board.usable_runs()[:SAMPLE_RUNS]
    return {entry.label: recommender_of(board.store, run) for entry, run in runs}
