import numpy as np
import pytest

from recsys_core.evaluation.intervals import FEWEST_USERS, Measurement, effect
from recsys_core.tasks import TASKS

RATING = TASKS["rating"]()


def measurement(value, spread=1e-5, users=400, seed=0):
    """`spread` is the standard error that the choice of users gives it."""
    influence = np.random.default_rng(seed).normal(size=users)
    influence -= influence.mean()
    return Measurement.of_seeds([value], [spread * influence / np.linalg.norm(influence)])


@pytest.mark.parametrize(("task", "gain"), [("rating", -1), ("like", 1), ("ranking", 1)])
def test_a_rise_is_a_gain_unless_the_metric_is_an_error(task, gain):
    low, high = measurement(0.6), measurement(0.8, seed=1)
    rise = effect(low, high, TASKS[task]())
    assert (rise.before, rise.now, rise.gain) == (0.6, 0.8, gain)
    assert rise.difference.low < 0.2 < rise.difference.high
    assert effect(high, low, TASKS[task]()).gain == -gain


@pytest.mark.parametrize("task", [kind() for kind in TASKS.values()], ids=list(TASKS))
@pytest.mark.parametrize("value", [0.05, 0.8])
def test_a_change_that_a_seed_could_make_is_not_clear_however_sure_its_interval(task, value):
    under, over = (
        effect(measurement(value), measurement(value * (1 + part * task.seed_noise)), task)
        for part in (0.9, 1.1)
    )
    assert under.difference.sign == over.difference.sign == 1
    assert under.gain == 0 and over.gain != 0


def test_half_a_percent_of_rmse_can_be_clear():
    assert effect(measurement(0.86), measurement(0.86 * 0.995, seed=1), RATING).gain == 1


def test_users_who_disagree_hide_a_change_and_what_both_runs_share_does_not():
    before = measurement(0.9, spread=0.05)
    assert effect(before, measurement(0.85, spread=0.05, seed=1), RATING).gain == 0
    assert effect(before, measurement(0.85, spread=0.05), RATING).gain == 1


def test_more_comparisons_ask_for_more_evidence():
    before, now = measurement(0.9, spread=0), measurement(0.879, spread=0.01)
    assert [effect(before, now, RATING, count).gain for count in (1, 2)] == [1, 0]


@pytest.mark.parametrize(("users", "gain"), [(FEWEST_USERS - 1, 0), (FEWEST_USERS, 1)])
def test_too_few_users_make_nothing_clear(users, gain):
    assert effect(measurement(0.9, users=users), measurement(0.5, users=users), RATING).gain == gain


@pytest.mark.parametrize(("before", "now", "share"), [(1, 1, 1), (4, 4, 0.5), (1, 8, 0.75)])
def test_the_floor_falls_with_the_seeds_on_each_side(before, now, share):
    def of_seeds(value, seeds):
        return Measurement.of_seeds([value] * seeds, [measurement(value).influence] * seeds)

    lower = (1 - part * share * RATING.seed_noise for part in (0.98, 1.02))
    gains = [effect(of_seeds(1, before), of_seeds(value, now), RATING).gain for value in lower]
    assert gains == [0, 1]
