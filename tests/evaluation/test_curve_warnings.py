import pytest

from recsys_core.evaluation.curve_warnings import flags
from tests.findings import said


def curve(values, first=1, phase="training", metric="rmse", loss_step=-0.01):
    return [
        {"phase": phase, "epoch": epoch, "train_loss": 1 + loss_step * epoch, metric: value}
        for epoch, value in enumerate(values, first)
    ]


@pytest.mark.parametrize(
    ("values", "best", "epochs", "expected"),
    [
        ([1.0, 0.95, 0.93, 0.92, 0.93, 0.94, 0.95], 4, 60, ["overfits after epoch 4"]),
        ([1.0, 0.95, 0.92, 0.9201, 0.9203, 0.9202], 3, 60, []),
        ([1.0, 0.95, 0.92, 0.9201, 0.9203, 0.99], 3, 60, []),
        ([1.0, 0.98, 0.96, 0.95, 0.94], 5, 5, ["still improving"]),
        ([1.0, 0.98, 0.96, 0.94, 0.9401], 4, 5, ["still improving"]),
        ([1.0, 0.98], 2, 2, ["still improving"]),
        ([1.0, 0.9203, 0.9202, 0.9201, 0.92], 5, 5, []),
        ([1.0], 1, 1, []),
        ([], None, 5, []),
    ],
)
def test_flags_follow_the_curve(values, best, epochs, expected):
    assert said(flags(curve(values), best, {"epochs": epochs}, "rmse")) == expected


def test_a_fall_is_bad_where_higher_is_better():
    points = curve([0.2, 0.3, 0.28, 0.27], metric="ndcg@10")
    assert said(flags(points, 2, {"epochs": 60}, "ndcg@10")) == ["overfits after epoch 2"]


def test_it_is_not_overfitting_when_training_gets_worse_too():
    points = curve([0.9, 1.0, 1.1], loss_step=0.1)
    assert said(flags(points, 1, {"epochs": 60}, "rmse")) == ["gets worse after epoch 1"]


def test_pretraining_and_points_within_an_epoch_are_passed_over():
    earlier = curve([0.9, 0.8, 1.2], phase="pre-training FM")
    within = [{"phase": "training", "epoch": 4.5, "rmse": 2.0}, {"phase": "training", "epoch": 5.0}]
    main = curve([0.99, 0.97, 0.95], first=4)
    points = [*earlier, main[0], *within, *main[1:]]
    assert said(flags(points, 6, {"epochs": 3}, "rmse")) == ["still improving"]
    assert said(flags(points, 6, {"epochs": 6}, "rmse")) == []


def test_a_model_without_epochs_has_no_flags():
    assert said(flags(curve([0.3], metric="ndcg@10"), 1, {"ridge": 250}, "ndcg@10")) == []


def test_a_wobble_is_neither_overfitting_nor_improving():
    points = curve([0.06, 0.1, 0.107, 0.104, 0.103, 0.104], metric="ndcg@10")
    assert said(flags(points, 3, {"epochs": 60}, "ndcg@10", seed_noise=0.07)) == []
    points = curve([0.06, 0.091, 0.088, 0.092, 0.087], metric="ndcg@10")
    assert said(flags(points, 4, {"epochs": 5}, "ndcg@10", seed_noise=0.07)) == []
