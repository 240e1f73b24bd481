from dataclasses import replace

import pytest
import torch

import recsys_core as rc
from recsys_core.evaluation.slices import COLD
from recsys_core.lessons import buckets, toy_ncf
from recsys_core.lessons.lesson import Result
from recsys_core.lessons.registry import LESSONS
from recsys_core.models.lesson_models import LISTINGS
from recsys_core.settings import Settings
from recsys_core.splits.encoding import encode
from recsys_core.tasks import Like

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


def test_the_answer_itself_turns_when_another_model_wins(store, pool, ask):
    lesson, data = LESSONS["dot-product"], ask().data
    results = results_of(pool, lesson.steps(data, store.datasets))

    def answer(mf_rmse):
        mf = results["MF"]
        run = replace(mf.run, result=mf.run.result | {"test": {"rmse": mf_rmse}})
        return lesson.conclusion(results | {"MF": replace(mf, run=run)}, data)

    assert answer(0.1).startswith("Not here.")
    assert answer(2.0).startswith("Here it does.")


def test_a_sure_but_tiny_difference_is_called_slight(store, pool, ask):
    mf = results_of(pool, {"MF": ask().plan("mf")})["MF"]

    def worse_by(share):
        result = mf.run.result | {"test": {"rmse": mf.score * (1 + share)}}
        return replace(mf, run=replace(mf.run, result=result)).versus(mf)

    assert worse_by(0.001) == "slightly but measurably worse than"
    assert worse_by(0.05) == "clearly worse than"


def test_nfm_with_no_layers_traces_fm(store, pool, ask):
    lesson, data = LESSONS["nfm-is-fm"], ask().data
    text = lesson.conclusion(results_of(pool, lesson.steps(data, store.datasets)), data)
    assert "NFM traces FM's curve" in text


def test_the_toy_ends_where_the_published_one_does(store, pool):
    lesson, data = LESSONS["toy-ncf"], store.datasets.add(rc.load("toy"))
    random, _, structured = lesson.steps(data, store.datasets).values()
    results = results_of(pool, {"Random ratings": random, "slow": structured, "fast": structured})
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


@pytest.mark.parametrize(
    ("best", "answer"),
    [
        ((0.90, 0.88, 0.89, 0.86), "Yes, if training stops in time."),
        ((0.90, 0.90, 0.91, 0.86), "Only with a penalty."),
        ((0.90, 0.91, 0.92, 0.90), "Not here."),
    ],
)
def test_overfitting_is_answered_first_and_named_on_the_curve_that_turns_most(best, answer):
    def result(lowest, rise):
        figures = enumerate([1.0, lowest, lowest + rise], 1)
        return Result(
            None, [{"epoch": n, "rmse": v, "train_loss": 1 / n} for n, v in figures], {}, None
        )

    results = dict(enumerate(map(result, best, (0.01, 0.1, 0.02, 0))))
    text = LESSONS["overfitting"].conclusion(results, None)
    assert text.startswith(
        f"{answer} With 16 factors, validation RMSE falls to {best[1]:.3f} at epoch 2"
    )


def test_cold_start_has_new_users_and_items_and_words_what_it_draws(store, pool, monkeypatch):
    lesson = LESSONS["cold-start"]
    monkeypatch.setattr(lesson, "source", "shop:6000")
    data = store.datasets.add(rc.load(lesson.source))
    results = results_of(pool, lesson.steps(data, store.datasets))
    drawn = lesson.slices(results)
    assert [drawn[side][0]["slice"].iloc[0] for side in ("user", "item")] == [COLD, COLD]

    def tables(gains):
        ids_only = drawn["user"][0].iloc[:4].assign(value=[1.0, 0.9, 0.85, 0.8])
        return [ids_only, *[ids_only.assign(value=ids_only["value"] - gains)] * 2]

    gains = {"user": [0.017, 0.055, 0.013, 0.033], "item": [0.1, 0.05, 0.01, 0]}
    monkeypatch.setattr(lesson, "slices", lambda _: {s: tables(g) for s, g in gains.items()})
    text = lesson.conclusion(results, data)
    assert text.startswith("With ids alone, such users and items get worse predictions.")
    assert "no more than some other users" in text and "more than any other items" in text
