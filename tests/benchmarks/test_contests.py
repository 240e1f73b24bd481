"""The stopwatch, the judge and the check of sizes, with scripted clocks and no peer installed."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import contests, quality, serving, splits
from benchmarks.peers import lists_of_ours, setups, trial, with_ours, with_torch
from benchmarks.peers.list_trial import ListTrial
from benchmarks.peers.parts import Parts
from benchmarks.peers.setups import Contest, Goal, Setup
from benchmarks.peers.trial import Trial
from benchmarks.peers.validation import judge
from tests.training.builders import curve, shop

pytestmark = pytest.mark.slow
CONTEST = Contest("Work", Setup("ours", "fm", {}), Setup("recbole", "FM", {}), 3.0, "Its start.")


@pytest.fixture(autouse=True)
def keep_the_process_as_it_is(monkeypatch):
    for module in quality, with_torch, lists_of_ours:
        monkeypatch.setattr(module, "use_threads", lambda _: None)
    for name in "keep_pytorch_to_one_thread", "set_threads":
        monkeypatch.setattr(with_ours, name, lambda *_: None)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("split")
    splits._write(shop().coded[["user", "item", "rating"]].astype(int) + np.array([3, 7, 0]), path)
    return path


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    clock.time = clock.perf_counter = lambda: clock.now
    monkeypatch.setattr(trial, "time", clock)
    return clock


def scripted_fit(clock, values=(0,) * 9):
    """A process's first epoch takes 50 s more. Others take 2 s, and each validation 1,000 s."""
    first_calls = [50]

    def fit(seed, watch):
        for value in values:

            def scored(value=value):
                clock.now += 1000
                return value

            clock.now += 2 + (first_calls.pop() if first_calls else 0)
            watch.after_epoch(5, scored)

    return fit


@pytest.mark.parametrize(
    "metric, goal, values, expected",
    [
        ("auc", 0.7, [0.5, 0.6, 0.7, 0.9], (6, 0.7, True, 3)),
        ("rmse", 0.7, [0.9, 0.65, 0.6], (4, 0.65, True, 2)),
        ("auc", 0.7, [0.5, 0.6, math.nan, 0.4, 0.9], (4, 0.6, False, 4)),
    ],
)
def test_a_time_to_a_goal_is_warm_training_alone(
    folder, clock, monkeypatch, metric, goal, values, expected
):
    monkeypatch.setattr(trial, "judge", lambda metric, parts, scored, _: scored())
    order = Trial(folder, 0, 1, "goal", repeats=1, metric=metric, goal=goal, patience=2)
    (run,) = order.report(scripted_fit(clock, values))["runs"]
    assert (run["seconds"], run["value"], run["reached"], len(run["curve"])) == expected


def test_a_rate_leaves_out_the_first_epoch(folder, clock):
    found = Trial(folder, 0, 1, "rate", repeats=1).report(scripted_fit(clock))
    assert found["rows_per_second"] == 2400 / 2


def test_a_cold_start_counts_from_the_launch_and_a_warm_one_from_the_second_model(folder, clock):
    found = Trial(folder, -7, 1, "start").report(scripted_fit(clock))
    assert (found["cold"], found["warm"]) == (59, 2)


@pytest.mark.parametrize(
    "task, model, metric",
    [
        ("rating", "bayes-fm", "rmse"),
        ("like", "fm", "auc"),
        ("ranking", "neumf", "ndcg@10"),
        ("ranking", "ials", "recall@10"),
    ],
)
def test_our_side_draws_the_validation_curve_of_a_real_run(folder, task, model, metric):
    never, options = 0 if metric == "rmse" else 2, {"task": task}
    order = Trial(folder, 0, 1, "goal", model, options, 1, metric, never, most_epochs=2)
    (run,) = order.report(with_ours.prepare(order))["runs"]
    points = curve(quality.fit(quality.load_split(folder), task, model, epochs=2))
    assert run["curve"] == pytest.approx([point[metric] for point in points], abs=1e-5)


def test_constant_scores_earn_no_list_metric(folder):
    assert judge("recall@10", Parts(folder), lambda users, _: np.zeros(len(users)), None) == 0


@pytest.mark.parametrize("contest", setups.HASHED_RATES, ids=lambda contest: contest.peer.model)
def test_plain_pytorch_has_as_many_parameters_as_our_hashed_nfm(folder, monkeypatch, contest):
    monkeypatch.setitem(with_torch.STEPS_PER_EPOCH, contest.peer.model, 1)
    for side, setup in (with_ours, contest.ours), (with_torch, contest.peer):
        options = setup.options | {"factors": 4, "layers": (3,), "bucket_size": 10}
        order = Trial(folder, 0, 1, "start", setup.model, options)
        # 20 rows of a vector and a bias, a layer, and an output unit.
        assert order.report(side.prepare(order))["parameters"] == 20 * 5 + 15 + 4


def referee_with(monkeypatch, **reports):
    orders = []

    def run_script(side, *paths, **order):
        orders.append(order)
        return reports[side]

    monkeypatch.setattr(contests, "run_script", run_script)
    return contests.Referee(None, None, 3), orders


def test_sides_of_unequal_size_give_no_figure_unless_the_row_says_so(monkeypatch):
    ours, peer = ({"parameters": n, "rows_per_second": rate} for n, rate in ((10, 500), (11, 200)))
    referee, orders = referee_with(monkeypatch, ours=ours, recbole=peer)
    with pytest.raises(AssertionError, match="10 parameters and RecBole has 11"):
        referee.rate(CONTEST, 2)
    assert referee.rate(CONTEST._replace(peer_extra=1), 2)[0].ratio == 2.5
    table = contests.as_table(referee.rate(CONTEST._replace(alike=False), 2))
    assert "| Our defaults: Work | RecBole | 2 | 10 and 11 |" in table
    assert "| 2.5x | 3x (missed) | 1 |\n\n1. Its start." in table
    assert [order["threads"] for order in orders] == [2, 2]


def test_falling_short_of_a_goal_never_favours_us(monkeypatch):
    def report(seconds, reached):
        return {"parameters": 1, "runs": [{"seconds": seconds, "value": 0.6, "reached": reached}]}

    contest = CONTEST._replace(goal=Goal("auc", 0.7))
    for own, theirs, ratio in (True, False, 4), (False, True, 0):
        referee, _ = referee_with(monkeypatch, ours=report(2, own), recbole=report(8, theirs))
        (row,) = referee.time_to_goal(contest, 1)
        assert row.ratio == ratio and "got to 0.6000 only" in row.remark


def test_timed_lists_are_full_and_leave_out_each_users_own_items(folder):
    order = ListTrial(folder, 0, 1, factors=4, k=5, repeats=1)
    lister = lists_of_ours.prepare(order)
    assert order.report(lister)["users"] == 120
    recommend = lister.recommend.func
    with pytest.raises(AssertionError, match="has in training"):
        order.report(lister._replace(recommend=lambda u: recommend(u, 5, exclude="nothing")))
    with pytest.raises(AssertionError, match="120 lists of 5"):
        order.report(lister._replace(recommend=lambda u: recommend(u, 4)))


def test_our_lists_are_held_to_implicits_quickest_and_to_5_ms(monkeypatch):
    def run_script(side, *paths, blas_threads=None, **order):
        everyone, one = {None: (4, 0.004), 1: (6, 0.001), 2: (3, 0.002)}[blas_threads]
        return {"users": 9, "everyone": everyone, "one": one}

    monkeypatch.setattr(serving, "run_script", run_script)
    assert serving.as_table(serving.measure(None, None, 1, [2])).splitlines()[2:] == [
        "| All 9 users | 2 | 4 s | 3 s | 0.75x | 1x (missed) |",
        "| One user | 2 | 4 ms | 1 ms | 0.25x | 5 ms |",
    ]
