"""Properties that hold for any log, from loading to the verdict."""

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from benchmarks import chance

QUICK = {"factors": 4, "epochs": 3, "device": "cpu"}
CUTS = {"cutoff": "2024-03-01", "test_cutoff": "2024-03-15"}
LOGS = {
    "pairs": chance.pairs,
    "timed": chance.timed,
    "funnel": lambda random: chance.funnel(random, "D"),
    "repeats": chance.staples,
    "impressions": chance.impressions,
    "ratings again": lambda random: (rows := chance.staples(random)).assign(
        rating=random.integers(1, 6, len(rows)),
        time=rows["time"] + pd.to_timedelta(np.arange(len(rows)), "s"),
    ),
}
TIMED = [name for name in LOGS if name != "pairs"]


def log(name, seed=0):
    return LOGS[name](np.random.default_rng(seed))


def figures(rows, models=("mf",), parts=("valid", "test"), **options):
    table = rc.compare(rows, models, **QUICK | options).table.sort_values("model")
    return table[[name for name in table if name.startswith(parts)]].reset_index(drop=True)


def shuffled(rows):
    return rows.sample(frac=1, random_state=1, ignore_index=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize("split", [None, "per-user", "leave-last-out"])
def test_the_order_of_the_rows_changes_nothing(name, split):
    rows = chance.with_device(log(name), np.random.default_rng(0))
    options = {"split": "random" if name == "pairs" else split, "features": "all"}
    pd.testing.assert_frame_equal(
        figures(rows, ["fm"], **options), figures(shuffled(rows), ["fm"], **options)
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", LOGS)
def test_a_column_that_means_nothing_changes_nothing(name):
    rows = log(name)
    noisy = rc.load(chance.with_device(rows, np.random.default_rng(0)))
    assert "context.device" in noisy.summary.features
    pd.testing.assert_frame_equal(figures(rows), figures(noisy))


@pytest.mark.parametrize("name", TIMED)
def test_the_future_does_not_change_the_past(name):
    rows = log(name)
    future = rows["time"] >= CUTS["cutoff"]
    changed = pd.concat([rows[~future], rows[future][::2], rows[future].assign(item=999, user=-1)])
    one, other = (rc.split(each, **CUTS) for each in (rows, shuffled(changed)))
    pd.testing.assert_frame_equal(one.train, other.train)
    assert one.train["time"].max() < pd.Timestamp(CUTS["cutoff"]) <= one.valid["time"].min()
    assert one.valid["time"].max() < pd.Timestamp(CUTS["test_cutoff"]) <= one.test["time"].min()


@pytest.mark.parametrize("model", ["fm", "ease", "buy-again"])
def test_nothing_from_the_test_period_reaches_a_model(model):
    rows = log("repeats").assign(shelf=lambda rows: "shelf " + (rows["item"] % 3).astype(str))
    is_test = rows["time"] >= CUTS["test_cutoff"]
    other = rows.copy()
    other.loc[is_test, "item"] = 1000 + other["item"] % 7
    other.loc[is_test, "shelf"] = "new shelf"
    other.loc[other.index[is_test][:5], ["item", "shelf"]] = 3, "moved"
    scores = []
    for each in rows, other:
        options = QUICK | CUTS | {"features": "shelf"} if model == "fm" else CUTS
        trained = rc.compare(each, [model], **options)[model]
        scores.append(trained.predict(7, range(chance.ITEMS))["score"])
    np.testing.assert_allclose(*scores, atol=1e-5)


@pytest.mark.parametrize("name", ["funnel", "repeats", "impressions", "ratings again"])
@pytest.mark.parametrize("split", ["random", "per-user"])
def test_a_random_split_keeps_a_pairs_rows_together(name, split):
    parts = vars(rc.split(log(name), split=split)).values()
    pairs = [set(zip(part["user"], part["item"], strict=True)) for part in parts]
    assert len(set.union(*pairs)) == sum(map(len, pairs))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:features has no effect")
@pytest.mark.parametrize("shape", chance.SHAPES)
def test_nothing_beats_the_baseline_on_pure_chance(shape, monkeypatch):
    """One trial each. `python -m benchmarks.chance` measures the rate."""
    monkeypatch.setitem(chance.MODELS, "ranking", ("mf", "ease"))
    assert not chance.beats_baseline(shape, seed=100)


def test_buying_again_wins_where_people_do_and_is_recommended():
    rows = log("repeats")
    data = rc.load(rows)
    assert data.summary.rows == len(rows) and not data.summary.notes.dropped
    result = rc.compare(data, **QUICK)
    table = result.table.set_index("model")
    assert set(table.index) >= {"popular", "recent", "buy-again", "mf", "two-tower", "neumf"}
    assert "repeat items included" in table["protocol"].iloc[0]
    assert table["valid_ndcg@10"].idxmax() == "buy-again"
    assert "Use Buy again." in result.verdict.text
    own = set(rows.loc[rows["user"] == 7, "item"].astype(str))
    assert result["buy-again"].recommend(7, 1)["item"][0] in own
    assert own <= set(result["mf"].recommend(7, 100)["item"])
    assert not own & set(result["mf"].recommend(7, 100, exclude="seen")["item"])


def test_the_rules_agree_with_a_plain_backtest():
    rows = pd.concat([log("repeats"), log("timed", seed=1)])
    past, later = (rows[(rows["time"] < CUTS["test_cutoff"]) == is_past] for is_past in (1, 0))
    # A tie of counts is ours to average, so each item gets a count of its own.
    extra = [(f"x{n}", item) for item in range(chance.ITEMS) for n in range(40 * item)]
    padding = pd.DataFrame(extra, columns=["user", "item"]).assign(time=chance.START)
    data = rc.load(pd.concat([rows.astype({"user": str}), padding]))
    gains = 1 / np.log2(np.arange(10) + 2)
    for repeats in "include", "exclude":
        scores = []
        for user, wanted in later.groupby("user")["item"]:
            had = set(past.loc[past["user"] == user, "item"]) if repeats == "exclude" else set()
            top = [item for item in range(chance.ITEMS)[::-1] if item not in had][:10]
            if wanted := set(wanted) - had:
                scores.append(gains @ np.isin(top, list(wanted)) / gains[: len(wanted)].sum())
        table = rc.compare(data, ["popular"], repeat_items=repeats, **CUTS).table
        assert table["test_ndcg@10"][0] == pytest.approx(np.mean(scores))


def test_recent_chooses_its_window_on_validation():
    rows = log("timed")
    fashion = rows["time"] >= "2024-02-24"
    rows.loc[fashion, "item"] %= 10
    rows.loc[~fashion, "item"] = 10 + rows["item"] % 10
    result = rc.compare(rows, ["popular", "recent"], **CUTS)
    test = result.table.set_index("model")["test_ndcg@10"]
    assert test["recent"] > 2 * test["popular"]
    top = result["recent"].recommend("a stranger", 5, exclude="nothing")
    assert (top["item"].astype(int) < 10).all()


def test_a_refit_sees_validation_and_changes_no_validation_figure():
    rows = log("timed")
    in_validation = rows["time"].between(CUTS["cutoff"], CUTS["test_cutoff"], inclusive="left")
    rows.loc[rows.index[in_validation][:9], "item"] = 500
    once, twice = (rc.compare(rows, ["nfm"], refit=on, **QUICK, **CUTS) for on in (False, None))
    assert "refitted" in twice.table["protocol"][0] and "refit" not in once.table["protocol"][0]
    for name in "valid_ndcg@10", "best_epoch":
        assert once.table[name][0] == twice.table[name][0]
    assert len(once.curves) == len(twice.curves)
    known = [result["nfm"].predict(0, 500)["known_item"][0] for result in (once, twice)]
    assert known == [False, True]


def test_a_refit_is_the_same_model_trained_on_both_parts():
    rows = log("pairs")
    train, valid, test = (
        rows[rows.index % 10 == n] if n else rows[rows.index % 10 > 2] for n in range(3)
    )
    fixed = QUICK | {"batch_size": 64, "epochs": 1}
    refitted = rc.compare(rc.load(train, valid=valid, test=test), ["mf"], refit=True, **fixed)
    direct = rc.compare(
        rc.load(pd.concat([train, valid]), valid=test, test=test),
        ["mf"],
        repeat_items="include",
        **fixed,
    )
    pairs = rows["user"], rows["item"]
    pd.testing.assert_frame_equal(refitted["mf"].predict(*pairs), direct["mf"].predict(*pairs))


def test_rolling_folds_move_back_by_one_test_period():
    rows = log("repeats")
    rows = rows.assign(time=rows["time"] + pd.Timedelta(days=90))
    fashion = log("timed", 1).assign(item=lambda rows: rows["item"] % 8)
    data = rc.load(pd.concat([fashion.assign(user=1000 + np.arange(len(fashion))), rows]))
    cuts = {"cutoff": "2024-05-10", "test_cutoff": "2024-05-20", "repeat_items": "include"}
    result = rc.compare(data, {"popular": {}, "mf": {"epochs": 1}}, folds=4, **cuts)
    winners = result.folds[result.folds["is_winner"]]
    assert winners["test_from"].tolist() == ["2024-01-21", "2024-03-01", "2024-04-10", "2024-05-20"]
    assert winners["label"].iloc[-1] == "Buy again" != winners["label"].iloc[0]
    assert "In none of the 4 periods does a model clearly beat" in result.verdict.text
    rules = rc.compare(data, ["popular"], folds=4, **cuts)
    assert not rules.folds["is_winner"].any() and "beat" not in rules.verdict.text
    assert str(rules.verdict.findings[-1]).endswith("has a model to judge, so there is no advice.")
    with pytest.raises(rc.InputError, match="fewer folds"):
        rc.compare(data, ["popular"], folds=6, **cuts)
    with pytest.raises(rc.InputError, match="time split"):
        rc.compare(log("pairs"), ["popular"], folds=2)


@pytest.mark.parametrize(("tastes_from", "words"), [(0, "holds over time: EASE"), (81, "changes")])
def test_rolling_folds_say_whether_the_winner_holds(tastes_from, words):
    random = np.random.default_rng(0)
    rows = pd.concat([chance.timed(random) for _ in range(2)], ignore_index=True)
    is_chance = rows["time"].between("2024-03-12", chance.START + pd.Timedelta(days=tastes_from))
    rows["item"] = rows["item"].where(is_chance, rows["item"] // 2 + 40 * (rows["user"] % 2))
    cuts = {"cutoff": "2024-03-13", "test_cutoff": "2024-03-22", "repeat_items": "exclude"}
    assert words in rc.compare(rows, ["ease"], folds=2, **cuts).verdict.text
