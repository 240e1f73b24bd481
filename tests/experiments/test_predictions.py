"""Predictions as users bring them, through `rc.split` and `rc.compare`."""

import shlex
import warnings

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.charts.report import render_report
from recsys_core.cli.main import parse
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.reproduce import command_line, python_lines
from tests.conftest import small_shop

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")


def in_context(given=False):
    """Pairs repeat, in other weather and at other temperatures."""
    random, rows = np.random.default_rng(0), 1500
    frame = pd.DataFrame({name: random.integers(30, size=rows) for name in ("user", "item")})
    frame["weather"] = random.choice(["rain", "sun", "-10 and snow", None], rows)
    frame["degrees"] = random.integers(12, size=rows) / 7
    frame["rating"] = 1 + frame["item"] % 3 + 2 * (frame["weather"] == "sun")
    parts = {"valid": frame[-300:-150], "test": frame[-150:]} if given else {}
    return rc.load(
        frame[: -300 if given else None], context_columns=["weather", "degrees"], **parts
    )


def held_out(data, **options):
    parts = rc.split(data, **options)
    return pd.concat([parts.valid, parts.test], ignore_index=True)


def exported(model, data, **options):
    """A model's scores of the held-out rows or, for ranking, of every item for each query."""
    rows = held_out(data, **options)
    context = [name for name in rows if name.startswith("context.")]
    if options.get("task") == "ranking":
        asked, items = rows[["user", *context]].drop_duplicates(), data.summary.items
        lists = model.recommend(asked["user"], items, asked[context], exclude="nothing")
        queries = asked.iloc[(lists["rank"] == 1).cumsum() - 1].reset_index(drop=True)
        # Ties are served in one order, and sampled ones are shared.
        scores = lists["score"] if options.get("sampled") else -lists["rank"]
        return queries.assign(item=lists["item"], score=scores)
    scores = model.predict(rows["user"], rows["item"], rows[context] if context else None)
    return rows[["user", "item", *context]].assign(score=scores["score"])


def assert_same_figures(table, parts=("valid_", "test_")):
    figures = table.set_index("model")[[name for name in table if name.startswith(parts)]]
    trained = figures.drop("predictions").iloc[0]
    np.testing.assert_allclose(figures.loc["predictions"], trained, rtol=1e-6)


@pytest.mark.parametrize(
    "options",
    [{}, {"task": "like"}, {"task": "ranking"}, {"task": "ranking", "sampled": True}],
    ids=str,
)
def test_the_scores_of_mf_come_back_with_the_figures_of_mf(options, tmp_path):
    data = small_shop()
    model = rc.compare(data, "mf", epochs=3, **options)["mf"]
    path = tmp_path / "scores.csv"
    exported(model, data, **options).sample(frac=1, random_state=0).to_csv(path, index=False)
    with warnings.catch_warnings(action="error"):
        result = rc.compare(data, "mf", epochs=3, predictions={"mine": path}, **options)
    assert_same_figures(result.table)
    mine = result.table.set_index("label").loc["mine"]
    assert mine["id"] in [result.verdict.best, *result.verdict.tied_with]
    assert mine[["train_seconds", "parameters", "best_epoch"]].isna().all()


@pytest.mark.parametrize("task", ["rating", "ranking"])
def test_a_pair_has_a_score_for_each_context(task, tmp_path):
    data, settings = in_context(), {"task": task, "epochs": 2, "features": "all"}
    scores = exported(rc.compare(data, "fm", **settings)["fm"], data, task=task)
    assert scores.duplicated(["user", "item"]).any()
    path = tmp_path / "scores.csv"
    scores.rename(columns={"context.weather": "Weather"}).to_csv(path, index=False)
    assert_same_figures(rc.compare(data, "fm", predictions={"mine": path}, **settings).table)
    with pytest.raises(rc.InputError, match=r"add the data's context columns: context\.weather"):
        rc.compare(data, "fm", predictions={"mine": scores[["user", "item", "score"]]}, **settings)


def test_test_scores_alone_are_judged_and_never_lead():
    data = small_shop()
    test = rc.split(data).test
    noise = np.random.default_rng(0).normal(0, 0.7, len(test))
    scores = test.assign(score=(test["rating"] + noise).clip(1, 5))
    with pytest.warns(UserWarning, match="mine: It has no validation rows"):
        result = rc.compare(data, "mf", epochs=3, predictions={"mine": scores})
    mf, mine = result.table.to_dict("records")
    assert result.verdict.best == mf["id"]
    assert np.isnan(mine["valid_rmse"])
    assert mine["test_rmse_high"] < mf["test_rmse_low"]
    assert mine["from_leader_high"] < 0
    assert "mine is clearly better on test" in result.verdict.text
    assert result.verdict.text.endswith("mine has no validation rows, so it cannot be the leader.")
    with pytest.raises(rc.InputError, match="mine holds predictions that were made elsewhere"):
        result["mine"]


def test_a_test_pair_that_is_also_a_validation_pair_does_not_validate():
    parts = rc.split(data := in_context(given=True))
    pairs = parts.test[["user", "item"]].drop_duplicates()
    assert len(pairs.merge(parts.valid))
    table = rc.compare(data, "bias", predictions={"mine": pairs.assign(score=3)}).table
    assert table["valid_rmse"].isna().tolist() == [False, True]


def test_the_same_predictions_are_one_run_which_keeps_its_note(store):
    scores = held_out(small_shop()).assign(score=3.5)

    def run_of(frame, name="mine"):
        table = rc.compare(small_shop(), "bias", predictions={name: frame}).table
        return table.set_index("model").loc["predictions", "id"]

    store.annotate(first := run_of(scores), note="in production")
    assert run_of(scores[::-1]) == first
    assert store.find(first).note == "in production"
    assert len({first, run_of(scores.assign(score=3.6)), run_of(scores, "other")}) == 3
    assert store.bin.restore(store.bin.delete_runs([first]))
    assert store.find(first).finished
    assert store.influence(first).keys() >= {"rmse", "mae", "valid/rmse", "valid/mae"}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"bad": "absent.csv"}, "'bad' cannot be used. There is no file absent.csv"),
        ({"bad": [1, 2]}, "a path or a DataFrame, not list"),
        ({" ": "a.csv"}, "Name the predictions"),
        ({"a=b": "a.csv"}, "Name the predictions"),
        ({3: "a.csv"}, "Name the predictions"),
    ],
)
def test_nothing_is_stored_or_trained_if_any_cannot_be_used(store, more, message):
    good = held_out(small_shop()).assign(score=3.5)
    with pytest.raises(rc.InputError, match=message):
        rc.compare(small_shop(), "bias", predictions={"good": good} | more)
    assert store.all_runs() == []


def test_a_bare_table_is_told_to_take_a_name():
    with pytest.raises(rc.InputError, match="Give predictions by name"):
        rc.compare(small_shop(), "bias", predictions=held_out(small_shop()))


def test_the_report_and_the_lines_that_repeat_it(store, ask, tmp_path):
    name, path = "<b>old</b> system", tmp_path / "scores.csv"
    rc.split("shop:4000", task="like").test.assign(score=0.5).to_csv(path)
    result = rc.compare("shop:4000", "bias", task="like", predictions={name: path})
    run = store.find(result.table["id"].iloc[-1])
    board = Leaderboard.of(store, [run])
    page = render_report(board)
    assert board.verdict.best is None
    assert "&lt;b&gt;old&lt;/b&gt; system=scores.csv" in page
    assert name not in page and str(tmp_path) not in page and ">leader<" not in page
    assert page.count("<td>–</td>") == 3

    options = parse(shlex.split(command_line(run.plan, board.data))[1:])
    assert (options.task, options.predictions) == ("like", [f"{name}={path}"])
    exec(python_lines(run.plan, board.data), names := {})
    assert run.id in names["result"].table["id"].tolist()
