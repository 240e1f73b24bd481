"""A leaderboard in a notebook.

A notebook that is not trusted loses its scripts and stylesheets. So the verdict and the table have
inline styles, and only the curves need a script. All take their colours from the page around them.
"""

from contextlib import suppress

from recsys_core.charts import curves
from recsys_core.charts.markup import render
from recsys_core.charts.plain_board import plain_board
from recsys_core.charts.series import series_of
from recsys_core.errors import ArenaError
from recsys_core.experiments.curve_metrics import references, sample_note
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.workers.progress import NO_MATHS

LOSS = "loss"


def chart_of(board: Leaderboard, metric: str, x: str) -> curves.Curves:
    """`metric` is one of the validation metrics, `curves.VALID_LOSS`, or `LOSS` for all losses."""
    series = series_of(board.entries)
    if metric == LOSS:
        return curves.training_curves(series, x, validated=True)
    levels = {}
    with suppress(ArenaError):  # a result outlives its data set
        levels = references(board, metric)
    if metric == curves.VALID_LOSS:
        return curves.loss_curves(series, x, levels)
    return curves.metric_curves(series, x, metric, levels)


def render_result(board: Leaderboard, verdict: str) -> str:
    header, rows = plain_board(board)
    race = [chart_of(board, name, "epoch") for name in (board.metric, curves.VALID_LOSS)]
    race.append(curves.training_curves(series_of(board.entries), "epoch"))
    return render(
        "notebook.html",
        board=board,
        verdict=verdict,
        header=header,
        rows=zip(board.ranked(), rows, strict=True),
        charts=list(filter(curves.has_lines, race)),
        legend=f"{curves.legend(series_of(board.entries), board.metric)} {sample_note(board)}",
        no_maths=NO_MATHS,
    )
