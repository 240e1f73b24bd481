"""Equally good models on made-up users, judged with the real metrics.

Users differ in activity and in noise, and each model has an error of its own for each user, so
rows are far from independent. As a script, it prints a table of docs/reference/false-alarms.md.
"""

from functools import cache

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from recsys_core import metrics
from recsys_core.evaluation.intervals import Measurement
from recsys_core.evaluation.ranking_evaluator import place
from recsys_core.evaluation.verdict import ScoredRun, judge
from recsys_core.metrics.lists import Lists, ndcg
from recsys_core.metrics.rows import Predicted, auc, rmse
from recsys_core.scoring.lists import Cut, TieOrder
from recsys_core.splits.protocol import Protocol
from recsys_core.tasks import TASKS

CANDIDATES = 30
SEED_SPREAD = 0.03


def scores_of(task, users, noisiness, random):
    """One (value, influence of each user) for each model. Larger noisiness is a worse model."""
    rows = np.ceil(random.lognormal(1.5, 1, users)).clip(max=150).astype(int)
    user = np.arange(users).repeat(1 if task == "ranking" else rows)
    shape = (len(user), CANDIDATES) if task == "ranking" else (len(user), 1)
    noise = random.lognormal(0, 0.25, users)[user, None] * random.normal(size=shape)
    noise[:, 0] += random.normal(0, 0.5, users)[user]
    likes = random.random(len(user)) < random.beta(3, 3, users)[user]
    for factor in noisiness:
        errors = noise + random.normal(0, 0.3, shape)
        errors[:, 0] += random.normal(0, 0.3, users)[user]
        errors *= factor
        if task == "rating":
            estimate = rmse(Predicted(np.zeros(len(user)), errors[:, 0]))
        elif task == "like":
            estimate = auc(Predicted(likes, expit(likes + errors[:, 0])))
        else:
            errors[:, 0] += 1
            counts = np.ones(errors.shape[1], int)
            lists = Cut(10, counts > 0, TieOrder(counts))(errors)
            estimate = ndcg(Lists(10, user, place(lists, user, 0 * user, 10)))
        yield estimate.value, np.bincount(user, estimate.influence)


@cache
def truth(task):
    [(value, _)] = scores_of(task, 60_000, [1], np.random.default_rng(1))
    return value


def trial(task, users, models, seeds, random, leader_noisiness=1.0):
    """The verdict on one draw of users. The last model is the baseline."""
    protocol = Protocol(TASKS[task]())
    metric = protocol.task.metric
    noisiness = 1 + SEED_SPREAD * (seeds > 1) * random.normal(size=models * seeds)
    noisiness[:seeds] *= leader_noisiness
    valid, test = (list(scores_of(task, users, noisiness, random)) for _ in range(2))
    names = [metric, "hit@10"] if task == "ranking" else [metric]  # the sentence quotes hits
    runs = []
    for n, ((chosen_on, _), measured) in enumerate(zip(valid, test, strict=True)):
        figures, influence = (dict.fromkeys(names, part) for part in measured)
        label = f"Model {n // seeds}"
        runs.append(ScoredRun(str(n), label, {metric: chosen_on}, figures, influence, 1, 1))
    return judge(runs, runs[-1], protocol), metric


def rates(task, users, models, seeds, trials):
    """How often a winner is named, the baseline is beaten, and the intervals hold the truth."""
    random, counted = np.random.default_rng(0), []
    for _ in range(trials):
        verdict, metric = trial(task, users, models, seeds, random)
        rivals = verdict.standings[1:]
        ahead = -metrics.direction(metric)
        intervals = [standing.test[metric] for standing in verdict.standings]
        gaps = [standing.from_baseline for standing in verdict.standings]
        counted.append(
            {
                "winner": all(rival.gains_on_leader[metric] == -1 for rival in rivals),
                "winner, no floor": all(rival.from_leader.sign == ahead for rival in rivals),
                "beats baseline": any(standing.beats_baseline for standing in verdict.standings),
                "beats baseline, no floor": any(gap.sign == -ahead for gap in gaps if gap),
                "metric covered": np.mean(
                    [low <= truth(task) <= high for _, low, high in intervals]
                ),
                "all differences covered": not any(rival.from_leader.sign for rival in rivals),
            }
        )
    return {name: float(np.mean([each[name] for each in counted])) for name in counted[0]}


@pytest.mark.parametrize(
    ("task", "models", "seeds"),
    [("rating", 2, 1), ("rating", 8, 1), ("rating", 3, 2), ("like", 3, 1), ("ranking", 2, 1)],
)
def test_equally_good_models_rarely_give_a_winner_and_intervals_cover(task, models, seeds):
    found = rates(task, 150, models, seeds, trials=250)
    assert found["winner"] <= found["winner, no floor"] <= 0.05
    assert found["beats baseline"] <= found["beats baseline, no floor"] <= 0.05
    assert 0.92 <= found["metric covered"] <= 0.98
    assert found["all differences covered"] >= 0.92


@pytest.mark.parametrize("task", ["rating", "like", "ranking"])
def test_a_better_model_is_found(task):
    random = np.random.default_rng(0)
    verdicts = [trial(task, 600, 3, 1, random, leader_noisiness=0.7)[0] for _ in range(10)]
    assert all(verdict.best == "0" and not verdict.tied_with for verdict in verdicts)


def test_the_closed_form_agrees_with_really_resampling_users():
    random = np.random.default_rng(0)
    rows = [np.arange(20 * user, 20 * user + 20) for user in range(200)]
    likes = random.random(4000) < 0.5
    scores = likes * random.normal(1, 1, 200).repeat(20) + random.normal(size=4000)
    estimate = auc(Predicted(likes, scores))
    interval = Measurement(estimate.value, estimate.influence.reshape(200, 20).sum(1)).interval()
    draws = [random.choice(rows, 200).ravel() for _ in range(600)]
    low, high = np.quantile(
        [auc(Predicted(likes[d], scores[d])).value for d in draws], [0.025, 0.975]
    )
    assert interval.high - interval.low == pytest.approx(high - low, rel=0.1)


def test_a_paired_mean_gives_students_interval():
    one, other = np.random.default_rng(0).random((2, 15))
    difference = Measurement(*metrics.mean_of(one)) - Measurement(*metrics.mean_of(other))
    expected = stats.ttest_rel(one, other).confidence_interval()
    assert difference.interval()[1:] == pytest.approx(tuple(expected), rel=0.02)


def test_rounding_is_no_difference():
    assert (
        Measurement(0.1 + 0.2, np.zeros(50)) - Measurement(0.3, np.zeros(50))
    ).interval().sign == 0


def test_one_user_gives_no_bounds():
    assert Measurement(0.5, np.zeros(1)).interval() == (0.5, -np.inf, np.inf)


if __name__ == "__main__":
    for task, users, models, seeds in [
        ("rating", 300, 2, 1),
        ("rating", 300, 10, 1),
        ("rating", 30, 5, 1),
        ("rating", 300, 5, 2),
        ("rating", 300, 5, 5),
        ("like", 300, 5, 1),
        ("like", 30, 5, 1),
        ("ranking", 300, 5, 1),
        ("ranking", 30, 5, 1),
    ]:
        found = rates(task, users, models, seeds, 2000)
        del found["winner"], found["beats baseline"]  # the floor can only lower them
        shares = " | ".join(f"{rate:.1%}" for rate in found.values())
        print(f"| {task} | {users} | {models} | {seeds} | {shares} |", flush=True)
