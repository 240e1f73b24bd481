"""What item kNN, RP3beta and EASE choose on validation: their neighbours, and their half-lives."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.contract.training_data import Merit, TrainingData
from recsys_core.model_parts import item_weights_model
from recsys_core.model_parts.item_weights_model import FIT, HISTORY
from recsys_core.registry.models import MODELS
from recsys_core.scoring.scorers import Picks, keys_of
from recsys_core.splits.encoding import encode
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import USER, split_dataset
from recsys_core.training.job import Job, learner_for
from recsys_core.training.loop import train
from tests.training.builders import context_of, every_score

DAY, USERS, ITEMS = 86_400, 300, 120
every_model = pytest.mark.parametrize("key", ["item-knn", "rp3beta", "ease"])


@cache
def log(drifts=True):
    """Each user keeps to one of six groups of items, and moves to another halfway through."""
    random, rows = np.random.default_rng(0), USERS * 20
    user, day = random.integers(USERS, size=rows), random.uniform(0, 400, rows)
    group = random.integers(6, size=(USERS, 2))[user, (day > 200).astype(int)]
    item = group * 20 + random.integers(20, size=rows)
    item = item if drifts else random.integers(ITEMS, size=rows)
    when = pd.to_datetime(1_700_000_000 + (day * DAY).astype(int), unit="s")
    return pd.DataFrame({"user_id": user, "item_id": item, "timestamp": when})


@cache
def task_and_split(split="time", drifts=True):
    data = rc.load(log(drifts))
    protocol = Protocol.from_options(data.summary, {"split": split, "repeat_items": "exclude"})
    return protocol.task, split_dataset(data, protocol)


def result_of(key, split="time", drifts=True, **own):
    task, parts = task_and_split(split, drifts)
    return list(train(Job.of(MODELS[key], own, task), parts))[-1].result


def fitted(key, chosen, validate=None, **own):
    task, split = task_and_split()
    job = Job.of(MODELS[key], own, task)
    model = job.model(encode(split, None, ()), job.settings, task, split.history)
    context = replace(context_of(job, split), chosen=chosen, validate=validate)
    shares = list(learner_for(model, context).epoch(1))
    assert shares == sorted(shares) and 0 <= shares[0] <= shares[-1] <= 1
    return model


def scores(model):
    return every_score(model, keys_of(model, USER, np.arange(USERS)))


def ever_better():
    values = iter(range(100))
    return lambda model: Merit(next(values), np.zeros(2))


@pytest.fixture
def fits(monkeypatch):
    """The half-life of each fit that is made."""
    made, weighted = [], item_weights_model._weighted
    monkeypatch.setattr(
        item_weights_model, "_weighted", lambda data, h: made.append(h) or weighted(data, h)
    )
    return made


@every_model
def test_where_tastes_move_recent_events_count_for_more_and_the_test_figure_gains(key):
    plain, found = result_of(key, recency=False), result_of(key)
    assert HISTORY not in plain["chosen"] and found["chosen"][HISTORY] != "all time"
    assert found["test"]["ndcg@10"] > 1.2 * plain["test"]["ndcg@10"]


@every_model
def test_on_pure_chance_it_keeps_to_the_plain_options(key):
    assert set(result_of(key, drifts=False)["chosen"].values()) <= {"200", "all time"}


@every_model
def test_a_random_split_tries_no_half_life(key):
    assert result_of(key, "random")["chosen"].keys() <= {"neighbours"}


@every_model
def test_with_nothing_to_validate_on_there_is_one_plain_fit(key, fits):
    model = fitted(key, {})
    assert fits == [np.inf] and model.had is model.history.matrix
    np.testing.assert_array_equal(scores(model), scores(fitted(key, {}, neighbours=200)))


@every_model
def test_a_refit_is_one_fit_and_the_very_model_that_was_chosen(key, fits):
    chosen = {}
    model = fitted(key, chosen, ever_better())
    assert "all time" not in (chosen[HISTORY], chosen[FIT]) and chosen.get("neighbours") != "200"
    assert len(fits) == len(set(fits))
    fits.clear()
    np.testing.assert_array_equal(scores(fitted(key, dict(chosen))), scores(model))
    assert len(fits) == 1


def test_a_large_catalogue_is_not_fitted_again_unless_time_matters_in_histories(fits, monkeypatch):
    monkeypatch.setattr(item_weights_model, "MOST_ITEMS_TO_FIT_AGAIN", ITEMS - 1)
    fitted("ease", {}, lambda model: Merit(0, np.zeros(2)))
    assert len(fits) == 1
    fitted("ease", {}, ever_better())
    assert len(fits) == 3


@pytest.mark.parametrize("key", ["item-knn", "rp3beta"])
def test_pruning_gives_the_fit_of_fewer_neighbours_and_a_setting_is_not_chosen_again(key):
    chosen, every = {FIT: "90 days"}, np.arange(ITEMS)  # weighted, so that no similarities tie
    pruned = fitted(key, chosen | {"neighbours": "10"}).scorer().weights(every, every)
    direct = fitted(key, chosen, neighbours=10).scorer().weights(every, every)
    np.testing.assert_allclose(pruned, direct, atol=1e-6)
    assert "neighbours" not in chosen and (np.count_nonzero(pruned, axis=1) == 10).all()


@pytest.mark.parametrize(("error", "expected"), [(0.6, "plain"), (0.4, "other")])
def test_a_cautious_choice_needs_a_gain_beyond_the_noise(error, expected):
    task, split = task_and_split()
    merits = iter([Merit(0, np.zeros(1)), Merit(1, np.array([error]))])
    context = context_of(Job.of(MODELS["ease"], {}, task), split)
    data, tried = TrainingData(replace(context, validate=lambda model: next(merits))), []
    list(data.choose(None, "x", {"plain": "plain", "other": "other"}, tried.append, cautious=True))
    assert data.chosen == {"x": expected} and tried[-1] == expected


@every_model
def test_histories_that_are_read_later_and_those_of_new_users_are_weighted_alike(key):
    model, past = fitted(key, {HISTORY: "30 days"}), task_and_split()[1].at_test
    model.read_history(past)
    own = past.events.keys[:, USER] == 7
    items, times = past.events.items[own], past.events.times[own]
    last = pd.Series(times).groupby(items).max()
    np.testing.assert_allclose(
        model.had[[7]].data, 0.5 ** ((times.max() - last) / (30 * DAY)), rtol=1e-5
    )
    picks = Picks(items, np.ones(len(items)), items >= 0, None, ages=times.max() - times)
    np.testing.assert_allclose(model.scorer().new_user(picks), scores(model)[7], atol=1e-5)


def test_a_saved_model_keeps_its_half_life_and_explains_by_it(store, tmp_path):
    model = rc.compare(log(), models=["item-knn"], repeat_items="exclude")["item-knn"]
    model.save(tmp_path / "model.safetensors")
    opened = rc.load_model(tmp_path / "model.safetensors")
    listed = opened.recommend(7)
    pd.testing.assert_frame_equal(listed, model.recommend(7))
    assert "half_life" in opened._trained.model.arrays
    why = opened.explain("7", listed["item"][0])
    assert 0 < why.table["similarity"].sum() <= why.score * 1.001
