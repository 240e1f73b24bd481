import json
import re

import plotly.graph_objects as go
import pytest

from recsys_core.charts import curves, standings
from recsys_core.charts.curves import Series
from recsys_core.charts.data import overview_figures
from recsys_core.charts.diagram import network_diagram
from recsys_core.charts.markup import render
from recsys_core.charts.report import render_report
from recsys_core.charts.sweep import grid_figures
from recsys_core.experiments.grid import Grid
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.models.lesson_models import LESSON_MODELS
from recsys_core.models.registry import MODELS


@pytest.fixture
def board_of(store, pool):
    return lambda plans: Leaderboard.of(store, pool.complete(plans))


def series_of(board):
    return [Series.of(entry) for entry in board.entries]


def drawn(figure):
    return {trace["name"] for trace in figure["data"]}


def test_only_comparable_losses_share_an_axis(board_of, ask):
    ranking = {"task": "ranking", "epochs": 2}
    plans = [
        *ask("mf,fm,popular", loss="cross-entropy", negatives=4, **ranking).plans(),
        *ask("two-tower", loss="softmax", **ranking).plans(),
        *ask("gmf", loss="cross-entropy", negatives=1, **ranking).plans(),
    ]
    series = series_of(board_of(plans))
    charts = [drawn(curves.loss_figure(series, "epoch", k)) for k in curves.loss_kinds(series)]
    assert [len(chart) for chart in charts] == [2, 1, 1]
    assert len(drawn(curves.metric_figure(series, "epoch", "ndcg@10"))) == 5


def test_pre_training_is_its_own_phase_and_the_best_epoch_is_marked(board_of, ask):
    board = board_of(ask("nfm", pretrain=True).plans())
    pre, main, star = curves.metric_figure(series_of(board), "epoch", "rmse")["data"]
    assert (pre["line"]["dash"], main["line"]["dash"]) == ("dot", "solid")
    assert star["x"] == [board.runs[0].result["best_epoch"]]
    assert star["y"] == [pytest.approx(board.runs[0].result["valid"]["rmse"], abs=1e-5)]


def test_seeds_become_a_mean_inside_a_band(board_of, ask):
    board = board_of(ask("mlp", seeds=3, epochs=2).plans())
    band, line, _ = curves.metric_figure(series_of(board), "epoch", "rmse")["data"]
    firsts = [next(p["rmse"] for p in c if p["epoch"] == 1) for c in board.entries[0].curves]
    assert line["y"][0] == pytest.approx(sum(firsts) / 3, abs=1e-5)
    assert (band["y"][0], band["y"][-1]) == pytest.approx((min(firsts), max(firsts)), abs=1e-5)


def test_every_figure_is_valid_plotly_and_plain_json(store, pool, board_of, ask):
    board = board_of(ask("bias,mf", seeds=2).plans())
    figures = [
        curves.loss_figure(series_of(board), "seconds"),
        curves.metric_figure(series_of(board), "epoch", "mae", board.reference("mae")),
        standings.differences_figure(board, "leader"),
        standings.cost_figure(board),
        *overview_figures(store.datasets.dataset(board.data.key)).values(),
    ]
    for axes in ({"factors": [2, 4]}, {"factors": [2, 4], "bucket_size": [9, "off"]}):
        grid = Grid(ask(), axes)
        pool.complete(grid.plans[:1])
        figures += grid_figures(grid, grid.table(grid.runs(store))).values()
    for figure in figures:
        assert go.Figure(json.loads(json.dumps(figure, allow_nan=False))).data


def test_a_name_stays_text_in_charts_the_leaderboard_and_the_report(store, board_of, ask):
    run = board_of(ask("bias,mf").plans()).runs[1]
    store.annotate(run.id, "</script><i>mine</i>", "")
    board = Leaderboard.of(store, store.all_runs())
    assert "&lt;/script&gt;&lt;i&gt;mine&lt;/i&gt;" in drawn(standings.cost_figure(board))
    for page in render("leaderboard.html", board=board, interactive=True), render_report(board):
        assert "<i>mine" not in page
        assert "&lt;i&gt;mine" in page


def test_sample_users_can_be_left_out_of_the_report(board_of, ask):
    board = board_of(ask("bias,mf").plans())
    assert len(re.findall(r"History of C\d+", render_report(board))) == 3
    assert "History of" not in render_report(board, sample_users=False)


@pytest.mark.parametrize("model", [*MODELS, *LESSON_MODELS])
def test_a_diagram_shows_the_settings_that_the_model_uses(ask, model):
    task = (MODELS | LESSON_MODELS)[model].tasks[0]
    plan = ask(task=task, factors=23, layers="41,17", bucket_size=1234).plan(model)
    diagram = network_diagram(plan)
    shown = {"factors": "23 factors", "layers": "17 units", "bucket_size": "1,234 buckets"}
    for name, words in shown.items():
        assert (words in diagram) == (name in plan.settings)
