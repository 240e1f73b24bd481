from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from scipy import stats

from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.knobs.changes import Change, effect_of, value_text
from recsys_core.settings import SPECS
from recsys_core.splits.parts import parts_of


def text_of(moved):
    return " ".join([f"{moved.headline}:", *(clause.text for clause in moved.clauses)])


@pytest.fixture
def change(store, pool, ask):
    def between(before, now, models="mf", **shared):
        old, new = (ask(models, **shared | settings).plans() for settings in (before, now))
        pool.complete([*old, *new])
        return Change(store, ask().data, new, old)

    return between


def test_the_sentence_gives_the_figures_and_the_cost(store, change):
    moved = change({}, {"bucket_size": 3})
    (old,), (new,) = (store.runs(p.id for p in plans) for plans in (moved.before, moved.now))
    was, now = (run.result["valid"]["rmse"] for run in (old, new))
    share = new.result["parameters"] / old.result["parameters"]
    assert moved.outcome == "Worse"
    expected = f"Bucket size off → 3: MF's error rose from {was:.3f} to {now:.3f} stars."
    assert text_of(moved) == expected
    assert moved.clauses[0].cost.startswith(f"MF: {share:.0%} of the parameters, in ")
    assert replace(moved, now=moved.before, before=moved.now).outcome == "Better"


def test_a_ranking_move_quotes_the_hit_rate_unless_that_went_the_other_way(store, change):
    moved = change({}, {"bucket_size": 3}, task="ranking")
    was, now = (run.result["valid"] for run in store.runs([moved.before[0].id, moved.now[0].id]))
    assert text_of(moved).endswith(f"fell from {was['hit@10']:.0%} to {now['hit@10']:.0%}.")
    path = '$.valid."hit@10"'
    store.database.change("UPDATE runs SET result = json_set(result, ?, 0.5)", path)
    assert text_of(replace(moved)).endswith(f"{was['ndcg@10']:.3f} to {now['ndcg@10']:.3f}.")


def test_the_interval_is_paired_by_user_on_validation_rows(store, change):
    moved = change({}, {"bucket_size": 30})
    runs = store.runs(plan.id for plan in [*moved.before, *moved.now])
    valid = parts_of(store.datasets.dataset(moved.data.key), runs[0].plan.protocol).valid
    sums = []
    for run in runs:
        scores = recommender_of(store, run).predict(valid["user"], valid["item"])["score"]
        sums.append(((scores - valid["rating"]) ** 2).groupby(valid["user"]).sum().to_numpy())

    def gap(old, new, rows, axis):
        return np.sqrt(new.sum(axis) / rows.sum(axis)) - np.sqrt(old.sum(axis) / rows.sum(axis))

    drawn = (*sums, valid.groupby("user").size().to_numpy())
    resampled = stats.bootstrap(drawn, gap, paired=True, method="percentile", rng=0)
    found = effect_of(store, runs[:1], runs[1:]).difference
    assert found[1:] == pytest.approx(
        resampled.confidence_interval, abs=0.1 * (found[2] - found[1])
    )


def test_test_figures_have_no_say(store, change):
    moved = change({}, {"bucket_size": 3})
    text = text_of(moved)
    store.database.change("UPDATE runs SET result = json_set(result, '$.test.rmse', 99)")
    assert text_of(replace(moved)) == text


@pytest.mark.parametrize("task", ["rating", "like", "ranking"])
def test_a_run_of_the_first_release_gets_the_same_interval_from_its_weights(store, change, task):
    moved = change({}, {"factors": 2}, task=task, epochs=2)
    ids = [plan.id for plan in [*moved.before, *moved.now]]
    stored = effect_of(store, store.runs(ids[:1]), store.runs(ids[1:]))
    for run in ids:
        tested = {name: each for name, each in store.influence(run).items() if "/" not in name}
        arrays = safetensors.numpy.save(tested)
        store.database.change("UPDATE influences SET arrays = ? WHERE run = ?", arrays, run)
    store.database.change("UPDATE runs SET worker_seconds = 1")
    again = effect_of(store, store.runs(ids[:1]), store.runs(ids[1:]))
    assert again.difference == pytest.approx(stored.difference, abs=1e-7)


def test_a_model_that_does_not_take_the_setting_is_said_not_to(change):
    moved = change({}, {"layers": "16"}, "mf,nfm")
    assert text_of(moved).startswith("Layers 64 → 16: MF is not affected. NFM: no clear change (")
    assert moved.outcome == "No clear change"


def test_defaults_that_differ_are_all_named(change):
    assert change({}, {"factors": 4}, "mf,gmf", epochs=1).headline == "Factors 64 / 32 → 4"


def test_diverging_is_worse_and_ceasing_to_is_better(change):
    moved = change({}, {"learning_rate": 1000}, optimizer="sgd")
    assert (moved.outcome, moved.clauses[0].text) == ("Worse", "MF diverged: its loss blew up.")
    assert replace(moved, now=moved.before, before=moved.now).outcome == "Better"


def test_nothing_is_claimed_until_both_sides_have_finished(store, pool, ask):
    before, now = ask().plans(), ask(factors=2).plans()
    pool.complete(now)
    moved = Change(store, ask().data, now, before)
    assert (moved.outcome, text_of(moved)[-21:]) == ("", ", with no run before.")
    store.enqueue(before)
    assert text_of(replace(moved)).endswith("MF is waiting for a worker…")


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("learning_rate", 0.00006, "0.00006"),
        ("learning_rate", 1.0, "1"),
        ("bucket_size", 30_000, "30,000"),
        ("bucket_size", None, "off"),
        ("layers", (128, 64), "128-64"),
        ("layers", (), "none"),
    ],
)
def test_what_a_knob_shows_can_be_typed_back(name, value, text):
    assert (value_text(value), SPECS[name].parse(name, text)) == (text, value)


@pytest.mark.parametrize(("text", "value"), [("1k", 1000), ("1.5K", 1500), ("3M", 3_000_000)])
def test_what_an_axis_shows_can_be_typed_back(text, value):
    assert SPECS["bucket_size"].parse("bucket_size", text) == value


def test_seeds_that_did_not_finish_are_owned_up_to(store, change):
    moved = change({}, {"factors": 2}, seeds=2, epochs=1)
    store.database.change("UPDATE runs SET status = 'stopped' WHERE id = ?", moved.now[1].id)
    assert text_of(moved).endswith(", on 1 and 2 of 2 seeds.")


def test_diverging_on_both_sides_is_no_change(change):
    moved = change({"factors": 2}, {"factors": 4}, optimizer="sgd", learning_rate=1000)
    assert (moved.outcome, moved.clauses[0].text) == ("No clear change", "MF still diverges.")
