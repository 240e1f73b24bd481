import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.charts.report import render_report
from recsys_core.experiments.request import Request
from recsys_core.registry.models import models_for
from recsys_core.splits.encoding import bin_edges, encode
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from tests.clicks.tables import clicks, criteo
from tests.findings import said

TABLE = clicks()
DATA = rc.load(TABLE)
QUICK = {"factors": 8, "epochs": 6, "learning_rate": 0.02, "batch_size": 128}
TASK = Protocol.from_options(DATA.summary, {}).task


def fields_of(data, bucket_size=None):
    split = split_dataset(data, Protocol.from_options(data.summary, {}))
    fields = encode(split, bucket_size, list(data.summary.features)).fields
    return {field.name.removeprefix("field."): field for field in fields}


def test_fm_finds_the_pair_that_the_baseline_cannot():
    result = rc.compare(DATA, ["logistic", "fm"], **QUICK)
    auc = result.table.set_index("model")["test_auc"]
    assert 0.6 < auc["logistic"] < auc["fm"] - 0.1
    assert result.verdict.text.startswith("FM") and "Logistic regression" in result.verdict.text
    assert "user" not in result.verdict.text + " ".join(result.table.columns)
    assert "no per-user AUC" in repr(result)
    report = render_report(result._board)
    assert "no sample lists: a click table" in report and "paired by row" in report


def test_nothing_wins_on_pure_chance():
    chance = TABLE.assign(label=np.random.default_rng(1).permutation(TABLE["label"]))
    assert "Nothing clearly beats" in rc.compare(chance, "fm", **QUICK).verdict.text


@pytest.mark.filterwarnings("ignore:.*has no effect")
@pytest.mark.parametrize("model", models_for(TASK))
def test_every_offered_model_learns_and_scores_from_its_file(model, tmp_path):
    result = rc.compare(DATA, {model: QUICK | {"epochs": 3}}, refit=True)
    (run,) = result.table.itertuples()
    assert run.test_auc > 0.6
    result[model].save(tmp_path / "model")
    test = rc.split(DATA).test
    scores = rc.load_model(tmp_path / "model").predict(test.drop(columns="label"))["score"]
    loss = -np.log(np.where(test["label"], scores, 1 - scores)).mean()
    assert loss == pytest.approx(run.test_logloss, rel=1e-4)


@pytest.mark.parametrize(
    "options, cause",
    [
        *(({"models": m}, "needs users and items") for m in ("mf", "neumf", "two-tower", "ease")),
        ({"task": "ranking"}, "no users or items"),
        ({"split": "per-user"}, "needs users"),
        ({"features": "none"}, "at least one field"),
    ],
)
def test_what_needs_users_is_refused(options, cause):
    with pytest.raises(rc.InputError, match=cause):
        rc.compare(DATA, **options)


def test_the_defaults_suit_a_table():
    request = Request.of(DATA.summary, {})
    assert {*request.models, *TASK.first_race} <= set(models_for(TASK))
    assert all(len(plan.settings["features"]) == 4 for plan in request.plans())
    cells = rc.sweep(DATA, grid={"factors": [2]}, epochs=1)
    assert set(cells["model"]) == set(TASK.first_race)


def test_bins_hold_equal_shares_and_a_common_value_has_its_own():
    assert np.diff(bin_edges(np.arange(3200.0), np.ones(3200, int))).tolist() == [100] * 30
    counts = np.ones(1000, int)
    counts[500] = 9000
    assert {500, 501} < set(bin_edges(np.arange(1000.0), counts))


def test_held_out_rows_have_no_say_in_the_bins_or_the_weights():
    train, valid, test = TABLE[:2000], TABLE[2000:2500], TABLE[2500:]
    other = test.assign(price=test["price"] * 100, ad="ad-0-new", label=1 - test["label"])
    models = (rc.compare(rc.load(train, valid=valid, test=t), "fm", **QUICK) for t in (test, other))
    pd.testing.assert_frame_equal(*(result["fm"].predict(TABLE) for result in models))


def test_buckets_apply_to_every_field_with_more_values():
    plain, hashed = fields_of(DATA), fields_of(DATA, 5)
    assert plain["ad"].row_count > 100 and plain["site"].row_count == 6
    sizes = {name: hashed[name].row_count for name in TABLE.columns[1:]}
    assert sizes == {"price": plain["price"].row_count, "site": 5, "device": 4, "ad": 5}


def test_the_order_of_the_rows_changes_no_figure():
    tables = TABLE, TABLE.sample(frac=1, random_state=0)
    one, other = (rc.compare(t, "fm", **QUICK).table.filter(like="test_") for t in tables)
    pd.testing.assert_frame_equal(one, other)


def test_groups_stay_together_and_widen_the_intervals():
    copies = pd.concat([clicks(600).assign(visit=np.arange(600))] * 9, ignore_index=True)
    parts = vars(rc.split(rc.load(copies, group_column="visit")))
    assert [part["visit"].nunique() for part in parts.values()] == [480, 60, 60]
    train, valid, test = (part.drop(columns="row") for part in parts.values())

    def width(**options):
        data = rc.load(train, valid=valid, test=test, **options)
        (run,) = rc.compare(data, "logistic").table.itertuples()
        return run.test_logloss_high - run.test_logloss_low

    assert width(group_column="visit") / width(ignored_columns="visit") == pytest.approx(3, 0.1)


def test_few_groups_give_no_winner():
    data = rc.load(TABLE.assign(day=np.arange(len(TABLE)) % 30), group_column="day")
    assert "3 test groups are too few" in rc.compare(data, "fm", **QUICK).verdict.text


def test_a_time_column_splits_and_is_no_field():
    data = rc.load(TABLE.assign(date=pd.date_range("2024-01-01", periods=len(TABLE), freq="h")))
    parts = rc.split(data, split="time")
    assert "field.date" not in data.summary.features
    assert parts.train["date"].max() < parts.valid["date"].min() < parts.test["date"].min()
    assert len(rc.compare(data, "logistic", split="time", folds=2).folds) == 2


def test_predictions_go_by_the_row_and_get_the_figures_of_their_model():
    parts, model = rc.split(DATA), rc.compare(DATA, "fm", **QUICK)["fm"]
    held = pd.concat([parts.valid, parts.test], ignore_index=True).sample(frac=1, random_state=0)
    assert held["ad"].tolist() == TABLE["ad"][held["row"] - 1].tolist()
    held["score"] = model.predict(held)["score"]
    table = rc.compare(DATA, "fm", predictions={"mine": held}, **QUICK).table
    assert np.ptp(table[["valid_auc", "test_auc", "test_auc_low"]], axis=0).max() < 1e-6
    for bad, cause in (held.drop(columns="row"), "the column 'row'"), (held.iloc[[0, 0]], "once"):
        with pytest.raises(rc.InputError, match=cause):
            rc.compare(DATA, "logistic", predictions={"mine": bad})


def test_new_values_are_read_as_training_read_them():
    model, row = rc.compare(DATA, "fm", **QUICK)["fm"], TABLE[:1].assign(ad="ad-1")

    def scored(**changes):
        return tuple(model.predict(row.assign(**changes)).iloc[0])

    assert scored(site=2, device="PHONE") == scored(site="002", device="phone")
    assert scored(price=1e9) == scored(price=TABLE["price"].max()) != scored(price=np.nan)
    assert scored(price=-5) == scored(price=TABLE["price"].min())
    assert scored(ad="new") == scored(ad="newer") and scored(ad="new", site="x")[1] == 2
    assert scored(price=np.nan)[1] == 0
    with pytest.warns(UserWarning, match="none of the values in 'ad'"):
        model.predict(TABLE.assign(ad="new"))
    with pytest.raises(rc.InputError, match="lacks columns that the model uses: ad"):
        model.predict(row.drop(columns="ad"))
    for call in model.recommend, model.similar_items, lambda one: model.predict(one, one):
        with pytest.raises(rc.InputError, match="no users or items"):
            call("a")


def test_a_new_number_falls_in_the_bin_that_its_value_would_have_had():
    train, valid, test = TABLE[:2000], TABLE[2000:2500], TABLE[2500:]
    moved = test.assign(price=test["price"] + 0.004)
    results = [rc.compare(rc.load(train, valid=valid, test=t), "logistic") for t in (test, moved)]
    pd.testing.assert_frame_equal(*(result["logistic"].predict(moved) for result in results))


def test_a_few_rows_are_read_as_the_whole_table_was(tmp_path):
    table = TABLE.rename(columns={"ad": "C1"})
    result = rc.compare(table, {"logistic": {"features": "C1"}, "fm": {"epochs": 1}})
    (path := tmp_path / "new.csv").write_text("C1,C2\nad-1,a1\nad-2,b2\n")
    assert result["logistic"].predict(path)["unseen"].tolist() == [0, 0]
    few = table[:2].assign(price=["1.234", "5"])
    scores = result["fm"].predict(few)
    pd.testing.assert_frame_equal(scores, result["fm"].predict(few.assign(price=[1.234, 5])))


def test_files_in_libfm_and_criteo_layout_are_scored(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    lines = "".join(f"{n % 2} {n % 2}:1 {5 + n % 3}:1 9:{n}\n" for n in range(200))
    model = rc.compare(save("a.libfm", lines), "logistic", features="all,field 1")["logistic"]
    scores = model.predict(save("b.libfm", "0 1:1 5:1 9:3\n0 9:3 5:1 0:1\n0 1:1 8:1\n"))
    assert scores["score"].round().tolist() == [1, 0, 1] and scores["unseen"].tolist() == [0, 0, 1]
    model = rc.compare(save("train.txt", criteo(200)), "logistic")["logistic"]
    files = tmp_path / "train.txt", save("test.txt", criteo(200, labelled=False))
    pd.testing.assert_frame_equal(*map(model.predict, files))


def test_lightgbms_factors_are_said_to_have_no_effect_on_a_table():
    rows = pd.DataFrame({"label": [0, 1] * 50, "site": list("abcde") * 20})
    request = Request.of(rc.load(rows).summary, {"models": "lightgbm", "factors": 8})
    assert request.plan("lightgbm").label == "LightGBM"
    assert said(request.warnings()) == ["factors has no effect on lightgbm."]
