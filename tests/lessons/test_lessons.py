from dataclasses import replace

import pytest
import torch

import recsys_core as rc
from recsys_core.evaluation.slices import COLD
from recsys_core.lessons import buckets, cold_start, toy_ncf
from recsys_core.lessons.registry import LESSONS
from recsys_core.lessons.results import Result
from recsys_core.models.lesson_models import LISTINGS
from recsys_core.readers.loading import load
from recsys_core.settings import Settings
from recsys_core.splits.encoding import encode
from recsys_core.tasks import Like
from tests.titled import titled_log

pytestmark = pytest.mark.slow
ON_OWN_DATA = [name for name, lesson in LESSONS.items() if lesson.takes_own_data]


def results_of(pool, steps):
    runs = {run.id: run for run in pool.complete(list(steps.values()))}
    return {name: Result.of(pool.store, runs[plan.id]) for name, plan in steps.items()}


@pytest.mark.parametrize("name", ON_OWN_DATA)
def test_a_conclusion_waits_for_the_runs_and_changes_when_they_do(store, pool, ask, name):
    lesson, data = LESSONS[name], ask().data
    steps = lesson.steps(data, store.datasets)
    assert lesson.read(store, steps, data) is None
    results = results_of(pool, steps)
    text = lesson.read(store, steps, data)
    assert "nan" not in text.split()
    reversed_results = dict(zip(results, reversed(results.values()), strict=True))
    assert lesson.conclusion(reversed_results, data) != text


def test_nfm_with_no_layers_traces_fm(store, pool, ask):
    lesson, data = LESSONS["nfm-is-fm"], ask().data
    text = lesson.conclusion(results_of(pool, lesson.steps(data, store.datasets)), data)
    assert "NFM traces FM's curve" in text


def test_the_toy_ends_where_the_published_one_does(store, pool):
    lesson, data = LESSONS["toy-ncf"], store.datasets.add(rc.load("toy"))
    random, *_, structured = lesson.steps(data, store.datasets).values()
    others = dict.fromkeys(["slow", "random and fast", "fast"], structured)
    results = results_of(pool, {"Random ratings": random} | others)
    last = results["Random ratings"].curve[-1]
    assert last["epoch"] == 10
    assert 0.690 < last["train_loss"] < 0.696
    assert toy_ncf.floor() == pytest.approx(0.364, abs=0.01)
    text = lesson.conclusion(results, data)
    assert text.startswith("No.") and "learned almost nothing" in text
    assert results["fast"].curve[-1]["train_loss"] < 0.45


def test_buckets_are_the_published_ones_on_movielens_20m_and_scaled_elsewhere(ask):
    assert buckets.bucket_sizes(replace(ask().data, users=138_493)) == [10_000, 20_000]
    assert buckets.bucket_sizes(replace(ask().data, users=1385)) == [100, 200]


def test_cold_start_needs_features(store):
    with pytest.raises(rc.InputError, match="needs features"):
        LESSONS["cold-start"].steps(rc.load("toy").summary, store.datasets)


@pytest.mark.parametrize("variant", LISTINGS)
def test_each_listing_has_exactly_the_faults_not_yet_mended(store, ask, variant):
    request = ask()
    split = store.datasets.split(request.data.key, request.protocol)
    torch.manual_seed(0)
    model = variant(
        encode(split, None, ()), Settings(layers=(32, 16), dropout=0.5), Like(), split.history
    ).eval()
    model.vectors.normal_()
    keys = torch.from_numpy(split.train.keys[:50])

    def scores(seed=0):
        torch.manual_seed(seed)
        return model.score(keys).detach()

    def matters(weights):
        before = scores()
        weights.data += 1
        return not torch.equal(before, scores())

    mended = [
        model.hidden[0].in_features > 1,
        matters(model.hidden[0].bias),
        matters(model.biases),
        torch.equal(scores(1), scores(2)),
    ]
    assert mended == [fault < variant.mended for fault in range(4)]


def test_cold_start_has_new_users_and_items_and_judges_what_it_draws(store, pool, monkeypatch):
    lesson = LESSONS["cold-start"]
    monkeypatch.setattr(lesson, "source", "shop:8000")
    data = store.datasets.add(rc.load(lesson.source))
    results = results_of(pool, lesson.steps(data, store.datasets))
    tested = results[cold_start.BY_TEXT].run
    assert [*tested.plan.settings["features"]] == ["item.title"]
    figure = tested.result["test"]["new_item_ndcg@10"]
    assert f"it gets {figure:.3f} out of 1" in lesson.conclusion(results, data).splitlines()[-1]
    for side, tables in lesson.slices(results).items():
        for table, result in zip(tables, [*results.values()][:3], strict=True):
            judged = cold_start.measured_slices(result, side)
            assert next(iter(judged)) == COLD
            assert {name: each.value for name, each in judged.items()} == dict(
                zip(table["slice"], table["value"], strict=True)
            )


def test_cold_start_on_a_titled_log_judges_all_its_runs_on_new_items(store, pool):
    lesson, data = LESSONS["cold-start"], store.datasets.add(load(titled_log()))
    results = results_of(pool, lesson.steps(data, store.datasets))
    last = lesson.conclusion(results, data).splitlines()[-1]
    assert last.startswith(cold_start.SHARED_RACE) and "serves them best" in last, last
