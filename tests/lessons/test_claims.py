"""Each answer of each lesson, from made-up runs whose differences are known."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import recsys_core as rc
from recsys_core.evaluation.intervals import Measurement
from recsys_core.experiments.reproduce import command_line, python_lines, split_command
from recsys_core.lessons import cold_start, toy_ncf
from recsys_core.lessons.registry import LESSONS
from recsys_core.lessons.results import Result
from recsys_core.tasks import Like, Rating

USERS = 400
RATING, LIKE = Rating(), Like()


def noise(seed, error):
    """Influences that give a figure this standard error."""
    return np.random.default_rng(seed).choice([-1, 1], USERS) * error / USERS**0.5


def made_up(scores, task=RATING, metric=None, error=0.002, curves=None, store=None):
    """Two of them differ clearly from about 0.01 on."""
    metric, results = metric or task.metric, []
    for n, score in enumerate(scores):
        figures = {"test": {metric: score}, "train_seconds": 1.0, "parameters": 10}
        run = SimpleNamespace(result=figures, plan=SimpleNamespace(protocol=SimpleNamespace()))
        run.plan.protocol.task = task
        curve = curves[n] if curves else [{"epoch": 1, metric: score}]
        results.append(Result(run, curve, {metric: noise(n, error)}, store))
    return results


@pytest.fixture
def conclude(store, ask):
    def conclusion(name, results):
        lesson, data = LESSONS[name], ask().data
        steps = lesson.steps(data, store.datasets)
        return lesson.conclusion(dict(zip(steps, results, strict=True)), data)

    return conclusion


@pytest.mark.parametrize(
    ("other", "error", "words"),
    [
        (0.95, 0.002, "clearly better than it (-0.050 ± 0.005)"),
        (0.85, 0.002, "clearly worse than it (+0.050 ± 0.005)"),
        (0.95, 0.05, "not clearly different from it"),  # other users could turn it round
        (0.901, 1e-6, "not clearly different from it"),  # and so could another seed
    ],
)
def test_a_difference_is_clear_only_beyond_its_interval_and_the_luck_of_seeds(other, error, words):
    own, theirs = made_up([0.9, other], error=error)
    assert own.against(theirs, 1).to("it").startswith(words[:-2])


@pytest.mark.parametrize(
    ("name", "rmse", "answer"),
    [
        ("dot-product", (0.9, 0.85, 0.9), "Here it does."),
        ("dot-product", (0.9, 0.95, 0.85), "Not by itself, but here the two together do."),
        ("dot-product", (0.9, 0.95, 0.9), "Not here."),
        ("dot-product", (0.9, 0.898, 0.898), "Not clearly."),
        ("nfm-is-fm", (0.9, 0.9, 0.85, 0.85), "Here they add some accuracy."),
        ("nfm-is-fm", (0.9, 0.9, 0.95, 0.85), "Some accuracy, but only on top of a trained FM."),
        ("nfm-is-fm", (0.9, 0.9, 0.95, 0.9), "No clear gain here, and they can do harm."),
        ("nfm-is-fm", (0.9, 0.9, 0.902, 0.898), "Nothing clear here."),
    ],
)
def test_an_answer_follows_the_runs(conclude, name, rmse, answer):
    assert conclude(name, made_up(rmse)).startswith(answer)


@pytest.mark.parametrize(
    ("best", "rise", "answer"),
    [
        ((0.90, 0.88, 0.89, 0.86), 0.1, "Yes, if training stops in time."),
        ((0.90, 0.80, 0.90, 0.86), 0.05, "Yes."),
        ((0.90, 0.90, 0.91, 0.86), 0.1, "Not by themselves, but with a penalty the largest model"),
        ((0.90, 0.92, 0.93, 0.90), 0.1, "Not here."),
        ((0.90, 0.895, 0.90, 0.90), 0.1, "Not clearly."),
    ],
)
def test_overfitting_is_named_on_the_curve_that_turns_most(conclude, best, rise, answer):
    curves = [
        [{"epoch": n, "rmse": v, "train_loss": 1 / n} for n, v in enumerate([1, low, low + up], 1)]
        for low, up in zip(best, (0.01, rise, 0.02, 0), strict=True)
    ]
    text = conclude("overfitting", made_up(best, curves=curves))
    assert text.startswith(answer) and "is overfitting" in text
    assert f"With 16 factors, validation RMSE is lowest at epoch 2, at {best[1]:.3f}" in text


@pytest.mark.parametrize(
    ("accuracy", "answer"),
    [
        ((0.60, 0.65, 0.60, 0.65), "Buckets."),
        ((0.60, 0.62, 0.66, 0.68), "Factors."),
        ((0.60, 0.652, 0.65, 0.70), "Neither clearly matters more."),
        ((0.60, 0.60, 0.55, 0.55), "Neither clearly helps here."),
    ],
)
def test_one_setting_matters_more_only_if_the_gains_clearly_differ(
    conclude, store, accuracy, answer
):
    results = made_up([*accuracy, 0.7], LIKE, "accuracy", store=store)
    assert conclude("buckets", results).startswith(answer)


@pytest.mark.parametrize(
    ("mended", "additions", "answer"),
    [
        (0.75, (0.75, 0.80, 0.80), "alone: it catches up with FM thanks to pre-training."),
        (0.75, (0.75, 0.80, 0.85), "alone: it catches up with FM thanks to pre-training."),
        (0.75, (0.80, 0.83, 0.83), "thanks to tuned settings."),
        (0.75, (0.75, 0.77, 0.80), "thanks to pre-training and features."),
        (0.75, (0.75, 0.75, 0.75), "FM stays ahead whatever is mended."),
        (0.80, (0.80, 0.80, 0.80), "Because of the faults in its listing."),
        (0.70, (0.70, 0.80, 0.80), "Not clearly for its faults: it catches up"),
        (0.785, (0.79, 0.795, 0.80), "by no one clear step."),
    ],
)
def test_nfm_is_said_to_need_only_what_helped_it_catch_up(conclude, mended, additions, answer):
    scores = [0.70, 0.74, 0.70, mended, mended, *additions, 0.80]
    first, *rest = conclude("why-nfm-lost", made_up(scores, LIKE)).splitlines()
    assert answer in first
    assert any(
        line.startswith("Clearly worse than the step before: “Layers chained” (-0.040")
        for line in rest
    )


@pytest.mark.parametrize(
    ("shares", "ending"),
    [
        ((0, 0.06, 0.05, 0.88), "it needs both."),
        ((0, 0.7, 0.05, 0.88), "once it has structure."),
        ((0, 0.06, 0.7, 0.88), "once it has larger steps."),
        ((0, 0.06, 0.05, 0.3), "does not get most of the way."),
    ],
)
def test_the_toy_blames_only_what_its_four_runs_single_out(conclude, shares, ending):
    span = toy_ncf.CHANCE - toy_ncf.floor()
    curves = [[{"epoch": 1, "train_loss": toy_ncf.CHANCE - share * span}] for share in shares]
    assert conclude("toy-ncf", made_up(shares, curves=curves)).endswith(ending)


@pytest.mark.parametrize(
    ("ids_only", "fm", "words"),
    [
        ((0.9, 0.8), (0.8, 0.8), ["get clearly worse", "gain clearly more than the busiest"]),
        ((0.9, 0.8), (0.85, 0.75), ["get clearly worse", "do not gain clearly more"]),
        ((0.81, 0.8), (0.81, 0.8), ["do not fare clearly", "not clearly different from ids alone"]),
        ((0.7, 0.8), (0.8, 0.8), ["get clearly better", "clearly worse than ids alone"]),
        ((0.7,), (0.8,), ["These runs cannot say.", "too few test rows to compare items"]),
    ],
)
def test_cold_start_judges_its_slices_by_their_intervals(
    conclude, monkeypatch, ids_only, fm, words
):
    def measured(result, side):
        own = enumerate((ids_only, fm, fm)[result.score == 1])
        return {str(n): Measurement(v, noise(n + 2 * int(result.score), 0.005)) for n, v in own}

    monkeypatch.setattr(cold_start, "measured_slices", measured)
    text = conclude("cold-start", made_up([0, 1, 1]))
    assert all(each in text for each in words), text


@pytest.mark.parametrize(
    ("name", "one", "other", "differences"),
    [
        ("why-nfm-lost", "Tuned settings", "Pre-trained from FM", {"pretrain"}),
        ("why-nfm-lost", "Pre-trained from FM", "With features", {"features"}),
        ("nfm-is-fm", "FM", "NFM, layers on a trained FM", set()),
        ("nfm-is-fm", "NFM, layers from scratch", "NFM, layers on a trained FM", {"pretrain"}),
        ("overfitting", "128 factors", "128 factors with L2", {"l2"}),
    ],
)
def test_a_cause_is_all_that_differs_between_two_runs(store, ask, name, one, other, differences):
    steps = LESSONS[name].steps(ask().data, store.datasets)
    own, theirs = steps[one].settings, steps[other].settings
    assert {key for key in own if own[key] != theirs[key]} == differences


@pytest.mark.parametrize("sources", [["other", "shop", "movielens-small"], ["other", "shop"]])
def test_lessons_keep_to_their_data_whatever_the_app_opens_on(monkeypatch, sources):
    monkeypatch.setattr("recsys_core.lessons.lesson.available_built_ins", lambda: sources)
    assert LESSONS["overfitting"].default_source() == sources[-1]


@pytest.fixture
def large_log(ask):
    """On which MF would by default rank with a softmax."""
    return replace(ask().data, items=5000, value_kind="none")


def test_mf_has_its_rivals_loss_on_a_large_catalogue(store, large_log):
    plans = LESSONS["dot-product"].steps(large_log, store.datasets).values()
    assert {plan.settings["loss"] for plan in plans} == {"cross-entropy"}
    mf, fm, _ = LESSONS["cold-start"].steps(large_log, store.datasets).values()
    assert fm.protocol.task.ranks and mf.settings.items() <= fm.settings.items()


@pytest.mark.parametrize("name", ["overfitting", "buckets", "why-nfm-lost"])
def test_a_lesson_on_ratings_says_that_a_log_has_none(large_log, name):
    with pytest.raises(rc.InputError, match="Choose other data, or another lesson"):
        LESSONS[name].check(large_log)


@pytest.mark.parametrize("name", ["cold-start", "toy-ncf"])
def test_data_that_a_lesson_makes_can_be_named_in_a_command(store, name):
    lesson = LESSONS[name]
    data = store.datasets.add(rc.load(lesson.default_source()))
    *_, plan = lesson.steps(data, store.datasets).values()
    made = store.datasets.summary(plan.dataset)
    lines = command_line(plan, made), command_line(plan, made, True), python_lines(plan, made)
    assert all("YOUR_DATA" in line for line in (*lines, split_command(plan.protocol, made)))
