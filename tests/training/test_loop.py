import copy
import json

import numpy as np
import pytest
import torch

from recsys_core.contract.abilities import NeedsTimes
from recsys_core.contract.embedding_model import EmbeddingModel
from recsys_core.contract.training_data import TrainingContext
from recsys_core.data.dataset import Feature
from recsys_core.errors import TrainingError
from recsys_core.registry.models import MODELS
from recsys_core.scoring.scorers import score
from recsys_core.settings import Settings
from recsys_core.splits.protocol import Protocol
from recsys_core.tasks import Ranking, Rating
from recsys_core.tasks.task import Scale
from recsys_core.training import batches, loop, table_learner
from recsys_core.training.job import Job
from recsys_core.training.records import Checkpoint, Point
from tests.training.builders import (
    assert_same_weights,
    curve,
    every_score,
    protocol_and_split,
    restored,
    run,
    run_on,
    shop_job,
    split_of,
)

OVERFITTING = {"l2": 0.0, "learning_rate": 0.02, "epochs": 15}


def test_the_best_epoch_is_reported_and_saved_not_the_last():
    records = run("mf", patience=0, **OVERFITTING)
    errors, result = [point["rmse"] for point in curve(records)], records[-1].result
    assert len(errors) == 15 and errors[-1] > min(errors) + 0.01
    assert result["best_epoch"] == np.argmin(errors) + 1 and result["valid"]["rmse"] == min(errors)
    cut_short = run("mf", **OVERFITTING | {"epochs": result["best_epoch"]})[-1]
    assert cut_short.result["test"] == result["test"]
    assert_same_weights(cut_short, records[-1])


def test_patience_counts_epochs_since_the_best():
    records = run("mf", patience=3, **OVERFITTING)
    assert len(curve(records)) == records[-1].result["best_epoch"] + 3


def test_pretraining_is_a_phase_of_its_own_and_counts_in_the_time():
    *points, outcome = run("neumf", pretrain=True, patience=0)
    phases = ["pre-training GMF"] * 2 + ["pre-training MLP"] * 2 + ["training"] * 2
    assert [(p["epoch"], p["phase"]) for p in curve(points)] == list(enumerate(phases, 1))
    seconds = [point.values["seconds"] for point in points if isinstance(point, Point)]
    assert seconds == sorted(set(seconds)) and outcome.result["train_seconds"] == seconds[-1]
    assert outcome.result["best_epoch"] > 4 and points[-1].progress == 1
    json.dumps([outcome.result, curve(points)], allow_nan=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "task", "chosen"),
    [
        ("mf", "rating", OVERFITTING | {"patience": 2}),
        ("nfm", "like", {"dropout": 0.3, "features": ("all",)}),
        ("neumf", "ranking", {"pretrain": True, "epochs": 2, "optimizer": "adagrad"}),
        ("wide-deep", "rating", {"batch_norm": True, "dropout": 0.2, "features": ("all",)}),
        ("two-tower", "ranking", {}),
        ("lightgcn", "ranking", {}),
        ("sasrec", "ranking", {}),
        ("bayes-fm", "rating", {}),
        ("bayes-fm", "like", {}),
        ("dcn-v2", "like", {"features": ("all",)}),
        ("lightgbm", "rating", {"features": ("all",)}),
        ("reranker", "ranking", {"learning_rate": 1.0, "epochs": 4, "features": ("all",)}),
        ("lightgbm", "like", {"learning_rate": 1.0, "epochs": 6, "patience": 2}),
    ],
)
def test_resuming_from_any_checkpoint_gives_the_unbroken_result(key, task, chosen, monkeypatch):
    job, split = shop_job(key, task, **{"epochs": 3, "batch_size": 1024} | chosen)
    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(loop, "TRAINING_PER_CHECKPOINT", 0)
        records = [copy.deepcopy(record) for record in loop.train(job, split)]
    checkpoints = [record for record in records if isinstance(record, Checkpoint)]
    phases = {point["phase"] for point in curve(records)}
    assert len({checkpoint.position.phase for checkpoint in checkpoints}) == len(phases)
    for checkpoint in checkpoints:
        resumed = list(loop.train(job, split, checkpoint))
        assert curve(resumed) == curve(records)[checkpoint.position.epoch :]
        assert resumed[-1].result["best_epoch"] == records[-1].result["best_epoch"]
        assert_same_weights(resumed[-1], records[-1])


@pytest.mark.parametrize("key", ["mf", "mlp", "deepfm", "bayes-fm", "ease", "lightgcn", "sasrec"])
def test_reports_within_an_epoch_change_nothing(key, monkeypatch):
    monkeypatch.setattr(table_learner, "MOST_BATCHES_PER_TURN", 1)
    task = MODELS[key].tasks[0]
    quiet = run(key, task, dropout=0.3)
    monkeypatch.setattr(loop, "REPORT_SECONDS", 0)
    chatty = run(key, task, dropout=0.3)
    epochs = [record.values["epoch"] for record in chatty if isinstance(record, Point)]
    assert len(epochs) >= 3 * len(curve(chatty)) and epochs == sorted(epochs)
    assert curve(chatty) == curve(quiet)
    assert_same_weights(chatty[-1], quiet[-1])


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("key", ["mf", "nfm", "mlp", "deepfm"])
@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_a_run_that_diverges_fails_and_names_the_epoch_and_the_setting(key, optimizer, compiled):
    with pytest.raises(TrainingError, match=r"epoch \d.*learning rate \(100\)"):
        run(key, compiled=compiled, optimizer=optimizer, learning_rate=100.0, batch_size=128)


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("key", ["nfm", "deepfm"])
def test_dropout_is_off_for_scoring_and_on_again_afterwards(key, compiled):
    frozen = {"learning_rate": 1e-7, "epochs": 3, "pretrain": False, "compiled": compiled}
    for dropout in 0.0, 0.5:
        points = curve(run(key, dropout=dropout, **frozen))
        train, valid = ([point[f"{part}_loss"] for point in points] for part in ("train", "valid"))
        assert np.ptp(valid) < 1e-5
        assert all((abs(change) > 1e-5) == bool(dropout) for change in np.diff(train))


@pytest.mark.parametrize("compiled", [True, False])
def test_losses_are_in_the_users_units_and_leave_out_the_penalty(compiled):
    job, split = shop_job("mf", l2=100.0, learning_rate=1e-7, epochs=1)
    *_, point, outcome = loop.train(job, split, compiled=compiled)
    model = restored(outcome, job, split)
    for part in "train", "valid":
        rows = getattr(split, part)
        errors = outcome.scale.predictions(score(model, rows.keys)) - rows.ratings
        assert point.values[f"{part}_loss"] == pytest.approx(np.mean(errors**2), rel=1e-3)


def test_defaults_do_not_depend_on_the_rating_scale():
    split, errors = protocol_and_split("rating")[1], []
    for unit in 1, 20:
        parts = [np.c_[r.keys, r.ratings * unit] for r in (split.train, split.valid, split.test)]
        errors.append(run_on(split_of(*parts), "mf", "rating", epochs=3)[-1].result["test"]["rmse"])
    assert errors[1] == pytest.approx(20 * errors[0], rel=1e-3)


@pytest.mark.parametrize(("shuffled", "run_rows"), [(True, 1), (True, 7), (False, 7)])
def test_an_epoch_holds_every_row_once(shuffled, run_rows, monkeypatch):
    monkeypatch.setattr(batches, "MOST_ROWS_SHUFFLED_SINGLY", 0)
    monkeypatch.setattr(batches, "ROWS_PER_RUN", run_rows)
    job, split = shop_job("mf", batch_size=3)
    source = batches.Batches(
        job.settings, TrainingContext(split, Scale(job.task, False), "cpu", True)
    )
    chunks = [keys for keys, _ in source.chunks(shuffled)]
    assert all(len(chunk) % 3 == 0 for chunk in chunks[:-1])
    keys = torch.cat(chunks).tolist()
    assert len(chunks) > 1 and sorted(keys) == sorted(split.train.keys.tolist())
    assert (keys != split.train.keys.tolist()) == shuffled


@pytest.mark.parametrize("key", [key for key, m in MODELS.items() if not issubclass(m, NeedsTimes)])
def test_unseen_users_items_and_categories_are_scored_and_counted(key):
    colour = Feature("item", "colour", "categorical", ["red", "red", "blue"])
    split = split_of([(0, 0, 5), (1, 1, 1)], [(0, 1, 2)], [(2, 2, 4), (1, 0, 3)], [colour])
    features = ("item.colour",) if "features" in MODELS[key].uses else ()
    outcome = run_on(split, key, MODELS[key].tasks[0], epochs=1, features=features)[-1]
    assert (outcome.result["unseen_test_rows"], outcome.result["test_rows"]) == (1, 2)
    assert len(outcome.test_outcomes) == 2 and np.isfinite(outcome.test_outcomes).all()
    if issubclass(MODELS[key], EmbeddingModel):
        assert not outcome.weights["vectors"][0].any() and outcome.weights["biases"][0] == 0


@pytest.mark.parametrize(
    "key",
    [key for key, m in MODELS.items() if {"features", "factors"} <= m.uses and "rating" in m.tasks],
)
def test_users_with_equal_features_and_opposite_tastes_get_different_lists(key):
    rows = [
        (u, i, 5 if (u + i) % 2 else 1) for u in range(12) for i in range(12) if u // 2 != i // 2
    ]
    split = split_of(rows, rows, rows, [Feature("user", "town", "categorical", ["Ely"] * 12)])
    chosen = {"features": ("user.town",), "learning_rate": 0.05, "batch_size": 32, "epochs": 12}
    outcome = run_on(split, key, "rating", **chosen)[-1]
    model = restored(outcome, Job(MODELS[key], Settings(**chosen), Rating()), split)
    scores = every_score(model, np.int32([[0, 0], [1, 0]]))[:, :2]  # two items new to both
    assert scores.argmax(1).tolist() == [1, 0]


def test_each_candidate_is_ranked_in_its_querys_context():
    weather = Feature("context", "weather", "categorical", ["rain", "sun"])
    # Items 0-4 are used in the rain and 5-9 in the sun. Each user has one of each.
    train = [(u, 5 * w + (u + w * u // 5) % 5, w) for u in range(60) for w in range(2)]
    valid, test = ([(u, 5 * w + (i + n) % 5, w) for u, i, w in train] for n in (1, 2))
    split, hits = split_of(train, valid, test, [weather], context_columns=1), []
    for features in (), ("context.weather",):
        chosen = {"features": features, "factors": 2, "learning_rate": 0.05, "batch_size": 60}
        records = run_on(split, "fm", "ranking", Protocol(Ranking(k=4)), l2=0.05, **chosen)
        hits.append(records[-1].result["valid"]["recall@4"])
    assert hits[0] < 0.6 and hits[1] > 0.85


@pytest.mark.slow
@pytest.mark.parametrize("key", ["fm", "nfm", "deepfm", "wide-deep"])
def test_features_help_on_the_shop_and_most_where_ratings_are_few(key):
    size = (40_000, 2_500, 600)  # fewer rows could not tell the two gains apart
    errors = []
    for features in (), ("all",):
        chosen = {"features": features, "factors": 16, "batch_size": 512, "epochs": 10}
        job, split = shop_job(key, size=size, **chosen)
        *_, outcome = loop.train(job, split)
        logits = score(restored(outcome, job, split), split.valid.keys)
        errors.append((outcome.scale.predictions(logits) - split.valid.ratings) ** 2)
    users, items = split.valid.keys.T
    few = (split.user_counts[users] < 10) | (split.item_counts[items] < 10)
    gain = errors[0] - errors[1]
    assert gain.mean() > 3 * gain.std() / len(gain) ** 0.5
    assert gain[few].mean() > gain[~few].mean()


@pytest.mark.parametrize(
    "chosen", [{}, {"batch_norm": True}, {"batch_norm": True, "layers": ()}, {"dropout": 0.3}]
)
def test_nfm_goes_on_from_where_its_fm_ended(chosen):
    points = curve(run("nfm", epochs=12, batch_size=128, **chosen))
    fm = min(point["rmse"] for point in points if point["phase"] != "training")
    nfm = next(point["rmse"] for point in points if point["phase"] == "training")
    assert fm < points[0]["rmse"] - 0.1 and nfm < fm + 0.02
