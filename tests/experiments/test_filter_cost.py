"""What a cap costs, against the same figures from `recommend`'s lists in plain pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recsys_core.evaluation.figures import finished
from recsys_core.experiments import filter_cost as costs
from recsys_core.experiments.filter_cost import filter_cost, why_unmeasured
from recsys_core.experiments.request import Request
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.readers.loading import load
from recsys_core.serving.filters import Filter
from recsys_core.text.serving import Change, CostNote

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CAP = Filter(at_most={"category": 2})
ITEMS = pd.DataFrame({"item": range(96), "category": [f"c{n % 8}" for n in range(96)]})
PRICES = np.arange(96) + 1.5


@pytest.fixture
def train(store, pool):
    """Users keep to one category. Some arrive late, and only the item table has the last items."""
    random = np.random.default_rng(0)
    users = np.r_[random.integers(150, size=1900), random.integers(170, size=100)]
    own = random.integers(11, size=2000) * 8 + users % 8
    items = np.where(random.random(2000) < 0.8, own, random.integers(88, size=2000))
    rows = pd.DataFrame({"user": users, "item": items, "price": PRICES[items], "quantity": 1})
    rows = rows.drop_duplicates(["user", "item"])
    rows["time"] = pd.date_range("2024", periods=len(rows), freq="h")
    data = store.datasets.add(load(rows, items=ITEMS))

    def train(model="ease", **options):
        return pool.complete(Request.of(data, {"models": model} | options).plans())[0]

    return train


def by_user(lists, test, categories):
    gains, rows = 1 / np.log2(np.arange(10) + 2), []
    for user, wanted in test.groupby("user")["item"].agg(set).items():
        top = lists.loc[lists["user"] == user, "item"]
        hits, counts = top.isin(wanted).to_numpy(), top.map(categories).value_counts()
        rows.append(
            {
                "ndcg@10": gains[: len(top)][hits].sum() / gains[: len(wanted)].sum(),
                "value@10": PRICES[top[hits].astype(int)].sum(),
                "variety@10": 1 - (counts * (counts - 1)).sum() / len(top) / (len(top) - 1),
            }
        )
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("model", "options", "wanted"),
    [
        ("ease", {}, CAP),
        ("ease", {"refit": False}, CAP),
        ("popular", {}, Filter(without=["0", "1"], at_most={"category": 1})),
        ("fm", {"features": "category", "epochs": 2}, CAP),
    ],
)
def test_the_cost_is_that_of_the_served_lists_with_a_paired_interval(
    store, train, model, options, wanted
):
    run = train(model, **options)
    cost, served = finished(filter_cost(store, run, wanted)), recommender_of(store, run)
    assert cost.plain.values == pytest.approx({n: run.result["test"][n] for n in cost.plain.values})
    split = store.datasets.split(run.plan.dataset, run.plan.protocol)
    ids = np.array(split.catalogue.user_ids), np.array(split.catalogue.item_ids)
    test = pd.DataFrame({"user": ids[0][split.test.keys[:, 0]], "item": ids[1][split.test.items]})
    categories = dict(zip(ITEMS["item"].astype(str), ITEMS["category"], strict=True))
    plain, capped = (
        by_user(served.recommend(test["user"].unique(), **given), test, categories)
        for given in ({}, {name: each for name, each in vars(wanted).items() if each})
    )
    for metric in plain:
        assert cost.filtered.values[metric] == pytest.approx(capped[metric].mean())
        theirs = stats.ttest_rel(capped[metric], plain[metric]).confidence_interval()
        margin = (theirs.high - theirs.low) / 2  # ours is wider where a few users hold the spread
        own = cost.change(metric)
        assert own.value == pytest.approx((capped - plain)[metric].mean())
        assert 0.999 * margin <= own.high - own.value <= 1.4 * margin + 1e-9


def test_the_sentence_says_what_falls_what_rises_and_what_is_short(store, train):
    run = train()
    (note,) = finished(filter_cost(store, run, CAP)).findings("EASE", CAP)
    assert [each.kind for each in note.figures["changes"]] == [*[Change.FALLS] * 2, Change.RISES]
    assert str(note).startswith("With this cap, for EASE on the test rows: NDCG@10 falls from")
    loose, tight = Filter(at_most={"category": 10}), Filter(where={"category": []})
    (note,) = finished(filter_cost(store, run, loose)).findings("EASE", loose)
    assert {each.kind for each in note.figures["changes"]} == {Change.NONE}
    cost = finished(filter_cost(store, run, tight))
    note, short = cost.findings("EASE", tight)
    assert (note.figures["what"], short.figures["short"]) == ("filter", cost.users)
    assert cost.filtered.values["ndcg@10"] == 0


def test_large_data_is_judged_on_a_sample_and_says_so(store, train, monkeypatch):
    run = train()
    monkeypatch.setattr(costs, "MOST_SCORES", 1)
    monkeypatch.setattr("recsys_core.evaluation.ranking_evaluator.FEWEST_LIVE_USERS", 30)
    (note, *_) = finished(filter_cost(store, run, CAP)).findings("EASE", CAP)
    assert (note.kind, note.figures["users"]) == (CostNote.OF_SAMPLE, 30)


def test_where_no_list_is_judged_it_says_why(ask):
    assert why_unmeasured(ask(task="rating").protocol).kind == CostNote.NOT_RANKING
    assert why_unmeasured(ask(task="ranking", sampled=True).protocol).kind == CostNote.SAMPLED
    assert why_unmeasured(ask(task="ranking").protocol) is None
