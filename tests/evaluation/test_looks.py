"""How lists look, against plain Python on the lists that were served or brought."""

import warnings
from collections import Counter
from functools import cache
from itertools import combinations
from statistics import fmean, stdev

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.evaluation.looks import best_sellers
from recsys_core.experiments.results import results_dict
from recsys_core.metrics import shown
from tests.conftest import small_shop
from tests.evaluation.test_predictions import scored

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
RANKING = {"task": "ranking", "split": "random"}
NAMES = ("variety", "look_alikes", "best_sellers")


def categories():
    catalogue = small_shop().catalogue
    column = next(feature for feature in catalogue.features if feature.name == "item.category")
    return dict(zip(catalogue.item_ids, column.values, strict=True))


def plain_best_sellers(train, k):
    counts, codes = Counter(train["item"]), small_shop().catalogue.item_codes
    found = []
    for item in sorted(counts, key=lambda item: (-counts[item], codes[item])):
        if len(found) < k or sum(counts[each] for each in found) < len(train) / 5:
            found.append(item)
    return found


def by_user(lists, train, k=10):
    """Each metric's value for each user who has one."""
    category, best = categories(), plain_best_sellers(train, k)
    found = {name: [] for name in NAMES}
    for items in lists.groupby("user")["item"].agg(list):
        if len(items) > 1:
            pairs = combinations(items, 2)
            found["variety"].append(fmean(category[a] != category[b] for a, b in pairs))
        found["look_alikes"].append(max(Counter(map(category.get, items)).values()) >= 4)
        found["best_sellers"].append(fmean(item in best for item in items))
    return found


def unseen_items(parts, lengths):
    """For each test user, that many items that a list of theirs may hold."""
    random, had = np.random.default_rng(0), pd.concat([parts.train, parts.valid])
    rows = []
    for user, length in zip(parts.test["user"].unique(), lengths, strict=False):
        free = sorted({*parts.train["item"]} - {*had["item"][had["user"] == user]})
        rows += [(user, item) for item in random.permutation(free)[:length]]
    return pd.DataFrame(rows, columns=["user", "item"])


def test_a_models_figures_and_intervals_are_those_of_the_lists_that_it_serves():
    result = rc.compare(small_shop(), ["ease", "popular"], **RANKING)
    parts, table = rc.split(small_shop(), **RANKING), result.table.set_index("model")
    users = parts.test["user"].unique()
    own, rule = (by_user(result[m].recommend(users), parts.train) for m in ("ease", "popular"))
    for name in NAMES:
        values, row = np.array(own[name], float), table.loc["ease"]
        assert row[f"test_{name}@10"] == pytest.approx(values.mean())
        margin = row[f"test_{name}@10"] - row[f"test_{name}@10_low"]
        assert margin == pytest.approx(2 * stdev(values) / len(values) ** 0.5, rel=0.05)
        assert table.loc["popular", f"test_{name}@10"] == pytest.approx(fmean(rule[name]))
        gaps = values - rule[name]
        assert row[f"{name}@10_from_baseline"] == pytest.approx(gaps.mean())
        margin = row[f"{name}@10_from_baseline_high"] - gaps.mean()
        assert margin == pytest.approx(2 * stdev(gaps) / len(gaps) ** 0.5, rel=0.05)
    count = len(plain_best_sellers(parts.train, 10))
    assert results_dict(result._board)["looks"] == {"column": "category", "best_sellers": count}
    assert not any("variety" in name for name in result.curves)


@pytest.mark.parametrize("k", [1, 3, 10])
def test_short_lists_count_as_they_are_and_missing_ones_not_at_all(k):
    parts = rc.split(small_shop(), **RANKING)
    lists = unseen_items(parts, [0, 1, 2, 5, 10, 14] * 20)
    expected = by_user(lists.groupby("user").head(k), parts.train, k)
    values = scored(lists, k=k, **RANKING).test.values
    for name, least in zip(NAMES, (2, 4, 1), strict=True):
        figure = pytest.approx(fmean(expected[name])) if k >= least else None
        assert values.get(f"{name}@{k}") == figure


def test_tied_scores_do_not_favour_best_sellers():
    parts = rc.split(small_shop(), **RANKING)
    lists = unseen_items(parts, [80] * 1000)
    share = fmean(by_user(lists, parts.train)["best_sellers"])
    values = scored(lists.assign(score=1.0), **RANKING).test.values
    assert values["best_sellers@10"] == pytest.approx(share, abs=0.015)


def test_of_very_many_users_a_sample_is_compared_and_the_leaderboard_says_so(monkeypatch):
    monkeypatch.setattr(shown, "MOST_PAIRS", 45 * 50)
    result = rc.compare(small_shop(), ["ease"], **RANKING)
    parts = rc.split(small_shop(), **RANKING)
    users = sorted({*parts.test["user"]}, key=small_shop().catalogue.user_codes.get)
    some = np.array(users)[np.random.default_rng(0).permutation(len(users)) < 50]
    expected = fmean(by_user(result["ease"].recommend(some), parts.train)["variety"])
    assert result.table.set_index("model").loc["ease", "test_variety@10"] == pytest.approx(expected)
    assert f"the lists of 50 of the {len(users)} users" in repr(result)


def test_a_user_with_a_list_in_each_context_counts_once():
    rows = [(f"u{n}", f"i{(n + m) % 12}", "am", "train") for n in range(12) for m in range(2)]
    rows += [("u0", "i2", "am", "valid"), ("u0", "i3", "am", "test"), ("u0", "i4", "pm", "test")]
    rows += [("u1", "i4", "am", "test")]
    rows = pd.DataFrame(rows, columns=["user", "item", "when", "part"])
    items = pd.DataFrame({"item": [f"i{n}" for n in range(12)], "category": [*"aaaabbbbcccc"]})
    train, valid, test = (rows[rows.part == p].iloc[:, :3] for p in ("train", "valid", "test"))
    data = rc.load(train, valid=valid, test=test, items=items, context_columns="when")
    crowded, mixed = ["i8", "i9", "i10", "i11"], ["i4", "i5", "i8", "i9"]
    brought = [("u0", "am", crowded), ("u0", "pm", mixed), ("u1", "am", mixed)]
    lists = pd.DataFrame(brought, columns=["user", "when", "item"]).explode("item")
    values = scored(lists, data, task="ranking", k=4).test.values
    assert values["look_alikes@4"] == pytest.approx(fmean([1 / 2, 0]))
    assert values["variety@4"] == pytest.approx(fmean([4 / 12, 4 / 6]))


def test_there_is_no_figure_for_sampled_lists_and_no_variety_for_bare_ids():
    sampled = rc.compare(small_shop(), ["popular"], sampled=True, **RANKING).table
    assert not any(name in column for name in NAMES for column in sampled)
    bare = rc.compare(small_shop().to_frame()[["user", "item"]], ["popular"], **RANKING).table
    assert [name for name in NAMES if f"test_{name}@10" in bare] == ["best_sellers"]


@pytest.mark.parametrize("width", [1, 2, 7])
def test_each_item_counts_those_like_it_where_likeness_is_not_transitive(width, monkeypatch):
    monkeypatch.setattr(shown, "PAIRS_PER_BLOCK", 100)
    random = np.random.default_rng(0)
    lists = [random.permutation(20)[: random.integers(width + 1)].tolist() for _ in range(60)]
    items = np.array([own + [shown.EMPTY] * (width - len(own)) for own in lists])
    found = shown.Shown(items, np.arange(60), np.zeros(20, bool), lambda a, b: abs(a - b) < 4, 10)
    for own, counts in zip(lists, found.look_alikes.tolist(), strict=True):
        expected = [sum(0 < abs(a - b) < 4 for b in own) for a in own]
        assert counts == expected + [0] * (width - len(own))


def test_best_sellers_fill_a_list_and_have_been_sold():
    assert best_sellers(np.array([1, 90, 0, 5, 4]), 2).tolist() == [0, 1, 0, 1, 0]
    assert best_sellers(np.array([1, 90, 0, 5, 4]), 10).tolist() == [1, 1, 0, 1, 1]
    assert best_sellers(np.ones(1000, int), 10).sum() == 200


@cache
def orders_with_postage():
    random, rows = np.random.default_rng(0), []
    for order in range(600):
        user, day = random.integers(60), pd.Timestamp("2024-01-01") + pd.Timedelta(hours=7 * order)
        lines = [(f"P{n}", f"Postage stamp mug {n}", 2.0 + n) for n in random.choice(99, 3, False)]
        lines += [("POST", "POSTAGE", 18.0)] * int(user % 2 and random.random() < 0.7)
        rows += [(order, f"C{user}", *line, random.integers(1, 4), day) for line in lines]
    columns = ["order_id", "user", "item", "title", "price", "quantity", "time"]
    return pd.DataFrame(rows, columns=columns)


def test_postage_in_the_lists_is_recorded_and_named_once():
    orders, options = orders_with_postage(), {"task": "ranking", "repeat_items": "include"}
    test = rc.split(orders, **options).test
    lists = rc.compare(orders, ["buy-again"], **options)["buy-again"].recommend(test.user.unique())
    result = rc.compare(orders, ["buy-again"], predictions={"live": lists}, **options)
    users = lists["user"][lists["item"] == "POST"]
    bought = test[(test["item"] == "POST") & test["user"].isin(users)]
    expected = {"item": "POST", "title": "POSTAGE", "lists": len(users) / test["user"].nunique()}
    expected |= {"hits": bought["user"].nunique(), "value": (bought.price * bought.quantity).sum()}
    runs = {run.plan.model: run for run in result._board.runs}
    for model in "buy-again", "predictions":
        assert runs[model].result["non_products"] == [pytest.approx(expected)]
    assert 0 < expected["lists"] < 1 and expected["value"] > 0
    (note,) = (note for note in results_dict(result._board)["notes"] if "POSTAGE" in note)
    assert "without=['POST']" in note and "--without POST" in note


def test_recommend_points_out_postage_only_where_it_is_listed(capsys):
    result = rc.compare(orders_with_postage(), ["popular"], task="ranking", repeat_items="include")
    model = result["popular"]
    with pytest.warns(UserWarning, match="no product: POSTAGE.*add 'POST' to the filter without"):
        model.recommend("C1", k=100)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.recommend("C1", k=100, without="POST")
    run = result.table.set_index("model").loc["popular", "id"]
    main(["recommend", run, "--user", "C1", "-k", "100", "--no-refit"])
    assert "to the filter --without" in " ".join(capsys.readouterr().err.split())
