"""Every ranking figure, worked out by hand from `recommend`'s default lists, is the evaluator's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import recsys_core as rc
from recsys_core.registry.models import MODELS
from tests.scoring import logs
from tests.scoring.logs import with_column

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RANKERS = [key for key, model in MODELS.items() if "ranking" in model.tasks]
QUICK = {"task": "ranking", "device": "cpu"}
EVENTS = ["view", "view", "view", "purchase", "purchase", "dislike"]


def log(seed, **shape):
    """With titles, so that every model can take part."""
    rows = logs.log(seed, **shape)
    return rows.assign(title="Tea number " + rows["item"])


def with_new_items(seed):
    items = pd.DataFrame({"item": [f"i{n}" for n in range(70)], "kind": [*"abcd"] * 17 + [*"ab"]})
    return rc.load(logs.log(seed), items=items)


# By name: the data for a seed, and the protocol's options.
SHAPES = {
    "plain": (log, {}),
    "repeats": (lambda seed: log(seed, repeats=True), {}),
    "repeats, no refit": (lambda seed: log(seed, repeats=True), {"refit": False}),
    "repeats excluded": (lambda s: log(s, each=6, repeats=True), {"repeat_items": "exclude"}),
    "new users": (lambda seed: log(seed, newcomers=True), {}),
    "new users, no refit": (lambda seed: log(seed, newcomers=True), {"refit": False}),
    "last item": (log, {"split": "leave-last-out"}),
    "thumbs": (lambda s: with_column(log(s), s, rating=[0, 1, 1]).drop(columns="time"), {}),
    "low stars": (
        lambda seed: with_column(log(seed), seed, rating=[1, 2, 4, 5, 5]),
        {"threshold": 4, "split": "latest"},
    ),
    "dislike events": (lambda s: with_column(log(s, each=20, repeats=True), s, event=EVENTS), {}),
    "views before purchases": (
        lambda seed: with_column(log(seed), seed, event=EVENTS),
        {"hit_events": "purchase", "refit": False},
    ),
    "new items": (with_new_items, {}),
}


def figures(lists, test, train, k, catalogue):
    had_by = train.drop_duplicates(["user", "item"])["item"].value_counts()
    gains, by_user = 1 / np.log2(np.arange(k) + 2), []
    for user, wanted in test.groupby("user")["item"].agg(set).items():
        top = lists.loc[lists["user"] == user, "item"]
        ranks, best = np.flatnonzero(top.isin(wanted)) + 1, min(len(wanted), k)
        share = had_by.reindex(top).fillna(1) / train["user"].nunique()
        by_user.append(
            {
                "ndcg": gains[ranks - 1].sum() / gains[:best].sum(),
                "recall": len(ranks) / len(wanted),
                "hit": len(ranks) > 0,
                "precision": len(ranks) / k,
                "mrr": (1 / ranks).max(initial=0),
                "map": (np.arange(1, len(ranks) + 1) / ranks).sum() / best,
                "novelty": -np.log2(share).mean(),
            }
        )
    found = pd.DataFrame(by_user).mean().to_dict() | {
        "coverage": lists["item"].nunique() / catalogue
    }
    return {f"test_{name}@{k}": value for name, value in found.items()}


def every_model(data, **options):
    """Each one's name, model and row of the table."""
    wanted = {"factors": 4, "epochs": 2, "learning_rate": 0.03, "features": "all"}
    result = rc.compare(data, RANKERS, **wanted, **QUICK, **options)
    skipped = set() if result._board.data.has_time else {"reranker"}
    assert set(result.table["model"]) == set(RANKERS) - skipped
    return [(row["model"], result[row["model"]], row) for _, row in result.table.iterrows()]


@pytest.mark.parametrize(
    "shape", [pytest.param(s, marks=() if s == "new users" else pytest.mark.slow) for s in SHAPES]
)
@settings(
    derandomize=True,
    max_examples=2,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(seed=st.integers(0, 2**16), k=st.sampled_from([10, 3, 1]))
def test_every_figure_comes_from_the_default_lists(shape, seed, k, tmp_path):
    make, options = SHAPES[shape]
    data, file = make(seed), tmp_path / "model.safetensors"
    parts = rc.split(data, task="ranking", **options)
    for key, model, row in every_model(data, k=k, **options):
        is_refitted = "refitted" in row["protocol"]
        train = pd.concat([parts.train, parts.valid]) if is_refitted else parts.train
        lists = model.recommend(parts.test["user"].unique(), k)
        catalogue = train["item"].nunique() + model._trained.new_items
        expected = figures(lists, parts.test, train, k, catalogue)
        assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-9), key
        model.save(file)
        assert rc.load_model(file).recommend(parts.test["user"].unique(), k).equals(lists), key


def test_with_context_each_item_is_judged_on_the_list_for_its_context():
    data = rc.load(with_column(log(0), 1, weather=["rain", "sun"]), context_columns=["weather"])
    test = rc.split(data, task="ranking").test
    for key, model, row in every_model(data, k=5):
        found = []
        for weather, rows in test.groupby("context.weather"):
            lists = model.recommend(rows["user"].unique(), 5, {"weather": weather})
            found.append(rows.merge(lists, "left", ["user", "item"]))
        ranks = pd.concat(found).groupby("user")["rank"]
        expected = {
            "test_recall@5": (ranks.count() / ranks.size()).mean(),
            "test_hit@5": (ranks.count() > 0).mean(),
            "test_mrr@5": (1 / ranks.min()).fillna(0).mean(),
        }
        assert row[list(expected)].to_dict() == pytest.approx(expected), key
