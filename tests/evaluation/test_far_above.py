"""Outside predictions that do far better than every model and rule."""

import json

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.charts.report import render_report
from recsys_core.evaluation.far_above import far_above
from recsys_core.evaluation.figures import VALID
from recsys_core.evaluation.standings import ScoredRun
from recsys_core.experiments.results import results_dict
from recsys_core.splits.protocol import Protocol
from recsys_core.tasks import TASKS, Ranking

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LATE = {"cutoff": "2024-03-10", "test_cutoff": "2024-03-20", "repeat_items": "include"}


def scored(task, test, valid=None, is_rule=False, users=500, spread=0.2):
    random, name = np.random.default_rng(int(test * 1000)), task.metric
    influence = {key: random.normal(0, spread / users, users) for key in (name, VALID + name)}
    on_valid = {} if valid is None else {name: valid}
    return ScoredRun("id", "run", on_valid, {name: test}, influence, None, None, is_rule)


@pytest.mark.parametrize(
    ("task", "own", "best", "beside", "is_flagged"),
    [
        ("ranking", 0.75, 0.32, "rule", True),
        ("ranking", 0.15, 0.02, "rule", False),
        ("ranking", 0.15, 0.04, "model", False),
        ("ranking", 0.15, 0.04, "yardstick", True),
        ("ranking", 0.15, 0.09, "yardstick", False),
        ("like", 0.92, 0.78, "model", True),
        ("like", 0.87, 0.76, "rule", False),
        ("rating", 0.6, 0.85, "model", True),
        ("rating", 0.8, 0.87, "rule", False),
        ("rating", 2.0, 0.87, "rule", False),
    ],
)
def test_the_bar_follows_what_it_is_beside(task, own, best, beside, is_flagged):
    protocol = Protocol(TASKS[task](), "time")
    other = scored(protocol.task, best, is_rule=beside == "rule")
    found = far_above(scored(protocol.task, own), [other], protocol, beside == "yardstick")
    assert bool(found) == is_flagged


def test_a_lead_on_validation_alone_is_flagged_too():
    task = Ranking()
    found = far_above(scored(task, 0.3, 0.8), [scored(task, 0.3, 0.3)], Protocol(task), False)
    assert found.figures["part"] == "validation"


def test_where_honest_leads_are_large_it_takes_more():
    task, sampled = Ranking(), Ranking(sampled=True)
    last = Protocol(task, "leave-last-out")
    assert not far_above(scored(task, 0.16), [scored(task, 0.05)], last, True)
    rule = scored(task, 0.3, is_rule=True)
    assert not far_above(scored(task, 0.8), [rule], Protocol(sampled), False)


@pytest.mark.parametrize("users", [5, 12, 40])
def test_luck_among_few_users_is_not_flagged(users):
    random, task, flagged = np.random.default_rng(0), Ranking(), 0

    def by_chance():
        gains = random.random(users) * (random.random(users) < 0.15)
        figures = {task.metric: gains.mean()}, {task.metric: (gains - gains.mean()) / users}
        return ScoredRun("id", "run", {}, *figures, None, None)

    for _ in range(300):
        flagged += bool(far_above(by_chance(), [by_chance()], Protocol(task), True))
    assert flagged <= 3


@pytest.fixture
def orders():
    """A third of the orders are of a user's few habits, and the rest are by chance."""
    random, count = np.random.default_rng(0), 4000
    users = random.integers(0, 200, count)
    habit = (users * 7 + random.integers(0, 3, count)) % 300
    items = np.where(random.random(count) < 0.3, habit, random.integers(0, 300, count))
    times = pd.date_range("2024-01-01", "2024-03-31", count).floor("s")
    return rc.load(pd.DataFrame({"user": users, "item": items, "time": times}))


def latest_first(rows):
    """Lists of what each user bought last. A few are missing, or the plainer check would fire."""
    rows = rows.sample(frac=0.9, random_state=0).sort_values("time", ascending=False)
    return rows[["user", "item"]]


@pytest.mark.parametrize("with_validation", [True, False])
def test_lists_made_from_every_row_are_flagged_wherever_they_show(orders, with_validation):
    lists = latest_first(orders.to_frame()).assign(part="test")
    lists = pd.concat([lists, lists.assign(part="valid")]) if with_validation else lists
    lists = lists.groupby(["user", "part"]).head(2)
    with pytest.warns(UserWarning, match="live: Too good to be true: its test NDCG@10"):
        result = rc.compare(orders, ["buy-again"], predictions={"live": lists}, **LATE)
    rule, live = result.table.to_dict("records")
    assert result.verdict.best == rule["id"] and live["test_ndcg@10"] > 2 * rule["test_ndcg@10"]
    printed, report = results_dict(result._board), render_report(result._board)
    for shown in live["flags"], result.verdict.text, printed["runs"][1]["warnings"][0], report:
        assert "bring its model file" in shown
    assert "bring the model file that made them" in report and json.dumps(printed)


def test_honest_lists_are_not_flagged_and_a_dated_model_never_is(orders, monkeypatch):
    frame = orders.to_frame()
    early = rc.load(frame[frame["time"] < LATE["cutoff"]])
    model = rc.compare(early, ["item-knn"], repeat_items="include")["buy-again"].refit()
    lists = model.recommend(frame["user"].unique())[["user", "item", "rank"]]
    rivals = {"lists": lists, "file": model}
    result = rc.compare(orders, ["popular"], predictions=rivals, **LATE)
    assert not any(standing.doubt for standing in result.verdict.standings)
    monkeypatch.setattr("recsys_core.evaluation.far_above.GAP_BESIDE_MODELS", -1)
    standings = rc.compare(orders, ["popular"], predictions=rivals, **LATE).verdict.standings
    assert [standing.label for standing in standings if standing.doubt] == ["lists"]
