import json
import re
from dataclasses import replace

import pandas as pd
import plotly.graph_objects as go
import pytest

import recsys_core as rc
from recsys_core.charts import curves, standings
from recsys_core.charts.colours import model_colour, run_colours
from recsys_core.charts.data import overview_figures
from recsys_core.charts.diagram import network_diagram
from recsys_core.charts.markup import render
from recsys_core.charts.report import is_built_in, render_report
from recsys_core.charts.series import loss_kind, series_of
from recsys_core.charts.sweep import grid_figures
from recsys_core.contract.abilities import layer_name
from recsys_core.experiments.curve_metrics import references
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.models.lesson_models import LESSON_MODELS
from recsys_core.registry.models import MODELS
from recsys_core.search.grid import Grid
from tests.conftest import small_shop


@pytest.fixture
def board_of(store, pool):
    return lambda plans: Leaderboard.of(store, pool.complete(plans))


def panels(chart):
    return chart["panels"]


def lines(board, metric="rmse"):
    return panels(curves.metric_curves(series_of(board.entries), "epoch", metric))[0]["lines"]


def test_only_comparable_losses_share_an_axis(board_of, ask):
    ranking = {"task": "ranking", "epochs": 2}
    plans = [
        *ask("mf,fm,popular", loss="cross-entropy", negatives=4, **ranking).plans(),
        *ask("two-tower", loss="softmax", **ranking).plans(),
        *ask("gmf", loss="cross-entropy", negatives=1, **ranking).plans(),
    ]
    board = board_of(plans)
    (shared,) = panels(curves.loss_curves(series_of(board.entries), "epoch"))
    assert len(shared["lines"]) == 5
    chart = curves.training_curves(series_of(board.entries), "epoch")
    assert [len(panel["lines"]) for panel in panels(chart)] == [2, 1, 1]
    assert chart["note"].startswith("No training loss for Popularity.")
    assert len(lines(board, "ndcg@10")) == 5


def test_a_models_own_loss_shares_no_axis(ask):
    plan = ask().plan("mf")
    assert loss_kind(replace(plan, has_own_loss=True)) == "MF's own loss" != loss_kind(plan)


def test_pre_training_is_its_own_phase_and_the_best_epoch_is_marked(board_of, ask):
    board = board_of(ask("nfm", pretrain=True).plans())
    (line,), result = lines(board), board.runs[0].result
    assert [phase["name"] for phase in line["phases"]] == ["pre-training FM", ""]
    assert line["best"] == pytest.approx([result["best_epoch"], result["valid"]["rmse"]], abs=1e-5)


def test_colour_means_model_and_dash_means_now_before_or_pinned(store, pool, ask):
    plans = [
        ask(model, factors=n, epochs=2).plan(model) for n in (2, 3, 4) for model in ("mf", "fm")
    ]
    pool.complete(plans)
    roles = {plan.id: ("now", "before", "pinned")[n // 2] for n, plan in enumerate(plans)}
    series = series_of(Leaderboard(store, ask().data, ask().protocol, list(roles), roles).entries)
    assert [each.colour for each in series] == [model_colour("mf"), model_colour("fm")] * 3
    assert [each.dash for each in series[::2]] == ["solid", "dash", "dashdot"]
    assert [each.name for each in series[::2]] == ["MF now", "MF before", "MF, 4 factors"]


def test_no_two_models_that_can_race_share_a_colour():
    racers = [key for key in MODELS if key not in ("bias", "popular", "logistic")]
    assert len({model_colour(key) for key in [*racers, "bias", "predictions"]}) == len(racers) + 2


@pytest.mark.parametrize("model", ["mf", "neumf", "wide-deep"])
def test_a_rate_far_too_high_leaves_the_other_curves_readable(board_of, ask, model):
    board = board_of([*ask().plans(), *ask(model, learning_rate=1).plans()])
    chart = curves.training_curves(series_of(board.entries), "epoch", validated=True)
    for panel, row in zip(panels(chart), ["valid_loss", "train_loss"], strict=True):
        calm = [point[row] for point in board.entries[0].curves[0]]
        assert max(calm) <= panel["range"][1] <= 2.2 * max(calm)
        assert len(panel["lines"]) == 2 or "Diverged at once" in chart["note"]


def test_a_run_that_diverged_is_marked_and_cannot_be_resumed(board_of, ask):
    board = board_of([*ask().plans(), *ask("nfm", optimizer="sgd", learning_rate=1000).plans()])
    page = render("leaderboard.html", board=board, interactive=True, pinned=())
    assert page.count(">diverged<") == 1
    assert "resume" not in page


def test_seeds_become_a_mean_inside_a_band(board_of, ask):
    board = board_of(ask("mlp", seeds=3, epochs=2).plans())
    firsts = [next(p["rmse"] for p in c if p["epoch"] == 1) for c in board.entries[0].curves]
    first = lines(board)[0]["phases"][0]["points"][0]
    assert first == pytest.approx([1, sum(firsts) / 3, min(firsts), max(firsts)], abs=1e-5)


def test_every_figure_is_valid_plotly_and_plain_json(store, pool, board_of, ask):
    board = board_of(ask("bias,mf", seeds=2).plans())
    figures = [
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
    names = {trace["name"] for trace in standings.cost_figure(board)["data"]}
    assert "&lt;/script&gt;&lt;i&gt;mine&lt;/i&gt;" in names
    for page in (
        render("leaderboard.html", board=board, interactive=True, pinned=()),
        render_report(board),
    ):
        assert "<i>mine" not in page
        assert "&lt;i&gt;mine" in page


def test_sample_users_can_be_left_out_of_the_report(board_of, ask):
    board = board_of(ask("bias,mf").plans())
    assert len(re.findall(r"History of C\d+", render_report(board))) == 3
    assert "History of" not in render_report(board, sample_users=False)


def test_a_report_on_ones_own_data_names_no_user_unless_asked():
    rows = small_shop().to_frame()[["user", "item", "rating"]]
    bot = pd.DataFrame({"user": "bot", "item": [f"P{n}" for n in range(3000)], "rating": 3})
    rows = pd.concat([rows, bot]).assign(user=lambda rows: "private'" + rows["user"])
    rows.loc[0, "item"] = None
    with pytest.warns(UserWarning):
        data = rc.load(rows)
        scores = rc.split(data).test.assign(score=3.0)
        scores = pd.concat([scores, scores[:1], scores[:1].assign(user="private stranger")])
        board = rc.compare(data, ["bias"], predictions={"mine": scores})._board
    assert data.summary.outsized_users and data.summary.notes.examples
    for choice in None, False:
        page = render_report(board, choice).partition("<body")[2]
        assert "private" not in page and "History of" not in page
        assert "Left out or merged: 1 (user is not in the data)." in page
        assert page.count('class="title"') == (10 if choice is None else 0)
    page = render_report(board, True)
    assert page.count("History of private") == 3 and "private stranger" in page


def test_an_upload_is_not_taken_for_the_built_in_data_of_its_name():
    assert is_built_in(small_shop().summary) and is_built_in(rc.load("toy").summary)
    own = rc.load(small_shop().to_frame()).summary
    assert not is_built_in(replace(own, name="shop", source={"source": "shop"}))


@pytest.mark.parametrize("model", [*MODELS, *LESSON_MODELS])
def test_a_diagram_shows_the_settings_that_the_model_uses(ask, model):
    task = (MODELS | LESSON_MODELS)[model].tasks[0]
    plan = ask(task=task, factors=23, layers="41,17", bucket_size=1234).plan(model)
    diagram = network_diagram(plan)
    shown = {"factors": "23 factors", "layers": "17 units", "bucket_size": "1,234 buckets"}
    if counted := layer_name((MODELS | LESSON_MODELS)[model]):
        shown["layers"] = f"{counted.split()[-1]} 2"
    for name, words in shown.items():
        assert (words in diagram) == (name in plan.settings)


def test_no_loss_panel_is_empty_once_there_is_something_to_draw(board_of, ask):
    def headings(models):
        series = series_of(board_of(ask(models, task="ranking", epochs=1).plans()).entries)
        (shared,) = panels(curves.loss_curves(series, "epoch"))
        assert len(shared["lines"]) == len(series)
        own = panels(curves.training_curves(series, "epoch"))
        assert all(panel["lines"] for panel in own)
        return [panel["heading"] for panel in own]

    assert len(set(headings("ials,lightgcn,sasrec"))) == 3
    assert headings("ials,mf") == [
        "Training: iALS's own loss",
        "Training: cross-entropy, 4 negatives",
    ]
    assert headings("ease") == []
    assert len(panels(curves.loss_curves([], "epoch"))) == 1  # the page keeps its shape


@pytest.mark.parametrize("others", ["", ",mf"])
def test_a_solved_model_is_a_level_line_and_the_rule_a_level(store, pool, ask, others, monkeypatch):
    monkeypatch.setattr("recsys_core.training.loop.FIRST_REPORT_SECONDS", 0)  # as when it is slow
    request = ask(f"ease{others}", task="ranking", split="random", epochs=3)
    pool.complete([*request.baselines(), *request.plans()])
    board = Leaderboard(store, request.data, request.protocol, [p.id for p in request.plans()])
    levels = references(board, curves.VALID_LOSS)
    (panel,) = panels(curves.loss_curves(series_of(board.entries), "epoch", levels))
    (start, first), (end, last) = panel["lines"][0]["phases"][0]["points"]
    assert first == last and start < end == (3 if others else 1)
    rule = store.curve(board.baseline.id)[0]["valid_loss"]
    assert panel["levels"] == {"Baseline: Popularity": rule}
    assert panel["range"][0] < rule < panel["range"][1]


@pytest.mark.parametrize("seconds", [0.5, 9.9, 10, 12])
def test_a_solved_model_is_no_lone_star_however_long_it_took(board_of, ask, seconds):
    plans = ask("ease,content,mf", task="ranking", epochs=2).plans()
    *solved, mf = series_of(board_of(plans).entries)
    timed = [replace(own, points=[own.points[-1] | {"seconds": seconds}]) for own in solved]
    mf = replace(mf, points=[point | {"seconds": 5 * point["epoch"]} for point in mf.points])
    (panel,) = panels(curves.metric_curves([*timed, mf], "seconds", "hit@10"))
    for line in panel["lines"][:2]:
        along, values = zip(*line["phases"][0]["points"], strict=True)
        assert along[-1] - along[0] > 9 and len(set(values)) == 1
        assert line["best"] == [seconds, values[0]]


def test_a_ranking_loss_far_below_the_others_pushes_none_off_the_chart(board_of, ask):
    ease, mf = series_of(board_of(ask("ease,mf", task="ranking", epochs=2).plans()).entries)
    ease = replace(ease, points=[ease.points[0] | {"valid_loss": 0.5}])
    (panel,) = panels(curves.loss_curves([ease, mf], "epoch"))
    assert panel["range"][0] < 0.5 < mf.points[0]["valid_loss"] < panel["range"][1]


@pytest.mark.parametrize(
    "options, is_common",
    [
        ({"task": "rating"}, True),
        ({"task": "like"}, True),
        ({"task": "rating", "loss": "cross-entropy"}, False),
        ({"task": "ranking"}, False),
    ],
)
def test_a_loss_stored_as_the_models_own_is_drawn_only_if_it_is_the_common_one(
    board_of, ask, options, is_common
):
    new, old = board_of(ask("mf,gmf", epochs=2, **options).plans()).entries
    stored = [{k: v for k, v in point.items() if k != "loss_version"} for point in old.curves[0]]
    series = series_of([new, replace(old, curves=[stored])])
    chart = curves.loss_curves(series, "epoch")
    assert len(panels(chart)[0]["lines"]) == 1 + is_common
    assert chart["note"] == ("" if is_common else "No comparable loss was recorded for GMF.")
    assert len(panels(curves.training_curves(series, "epoch"))[0]["lines"]) == 2


def test_in_a_lesson_each_run_has_its_own_colour(board_of, ask):
    plans = [ask(m, factors=n, epochs=1).plan(m) for m in ("mf", "nfm") for n in (2, 3, 4)]
    colours = [each.colour for each in series_of(board_of(plans).entries, colour_by_run=True)]
    assert len(set(colours)) == 6 and colours[::3] == [model_colour("mf"), model_colour("nfm")]


def test_the_report_words_what_reading_left_out_as_the_leaderboard_does():
    frame = small_shop().to_frame()
    frame.loc[:2, "user"] = None
    page = render_report(rc.compare(frame, ["bias"])._board, sample_users=False)
    assert "Rows that reading the data leaves out or merges: 3 (no user)." in page


def test_softmax_losses_share_an_axis_when_as_many_items_compete(ask):
    def kind(model, size):
        return loss_kind(ask(model, task="ranking", loss="softmax", batch_size=size).plans()[0])

    assert kind("mf", 2048) == kind("two-tower", 256) != kind("two-tower", 2048)


def test_a_difference_that_is_not_clear_is_a_hollow_dot(board_of, ask):
    plans = [*ask("mf,fm", epochs=2).plans(), *ask(bucket_size=2, epochs=2).plans()]
    dots = standings.differences_figure(board_of(plans), "leader")["data"]
    assert [dot["marker"]["symbol"] for dot in dots] == ["circle", "circle-open", "circle"]


def test_a_lessons_own_models_differ_in_colour_though_their_names_hash_alike():
    keys = [f"variant-{n}" for n in range(12)]
    assert len({*map(model_colour, keys)}) < len({*run_colours(keys, by_run=True)}) == 12
