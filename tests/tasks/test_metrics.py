import numpy as np
import pytest
from sklearn import metrics as sk

from recsys_core.metrics import describe, measure
from recsys_core.metrics.rows import Predicted, auc, user_auc
from recsys_core.tasks import Like, Rating

RANDOM = np.random.default_rng(0)
RATINGS = RANDOM.integers(1, 6, 500).astype(np.float32)
GUESSES = (RATINGS + RANDOM.normal(0, 1, 500)).astype(np.float32)
LIKES, CHANCES = RATINGS >= 4, (GUESSES / 6).clip(0.1, 0.9).round(1).astype(float)  # many ties


def rating_metrics(*columns):
    return measure(["rmse", "mae"], Predicted(*columns))


def like_metrics(*columns):
    return measure(["auc", "accuracy", "logloss"], Predicted(*columns))


def values(estimates):
    return {name: estimate.value for name, estimate in estimates.items()}


def test_rating_metrics_match_scikit_learn():
    rmse, mae = sk.root_mean_squared_error, sk.mean_absolute_error
    expected = {"rmse": rmse(RATINGS, GUESSES), "mae": mae(RATINGS, GUESSES)}
    assert values(rating_metrics(RATINGS, GUESSES)) == pytest.approx(expected)


def test_like_metrics_match_scikit_learn():
    expected = {
        "auc": sk.roc_auc_score(LIKES, CHANCES),
        "accuracy": sk.accuracy_score(LIKES, CHANCES >= 0.5),
        "logloss": sk.log_loss(LIKES, CHANCES),
    }
    assert values(like_metrics(LIKES, CHANCES)) == pytest.approx(expected)


def test_equal_scores_have_an_auc_of_a_half_and_one_class_has_none():
    assert auc(Predicted(LIKES, np.zeros(500))).value == 0.5
    assert np.isnan(auc(Predicted(np.ones(3, bool), np.arange(3.0))).value)


def test_a_certain_mistake_has_a_finite_log_loss():
    assert like_metrics(np.array([True, False]), np.float32([0, 1]))["logloss"].value < 20


@pytest.mark.parametrize(
    ("measured", "columns"),
    [(rating_metrics, (RATINGS, GUESSES)), (like_metrics, (LIKES, CHANCES))],
)
def test_a_rows_influence_is_what_counting_it_twice_would_change(measured, columns):
    for row in range(5):
        twice = measured(*(np.r_[column, column[row]] for column in columns))
        for name, once in measured(*columns).items():
            assert twice[name].value - once.value == pytest.approx(once.influence[row], rel=0.02)


def test_a_list_metric_is_labelled_with_its_length():
    assert describe("ndcg@20").label == "NDCG@20"


@pytest.mark.parametrize("loss", ["squared", "cross-entropy"])
def test_predictions_come_back_in_the_users_units_and_range(loss):
    scale = Rating().scale(loss, RATINGS)
    logits = np.array([-50, scale.neutral_logit(RATINGS), 50])
    np.testing.assert_allclose(scale.predictions(logits), [1, RATINGS.mean(), 5], rtol=1e-5)


def test_a_rating_equal_to_the_threshold_is_a_like():
    scale = Like(threshold=3.3).scale("cross-entropy", RATINGS)
    assert scale.targets(np.float32([3.2, 3.3, 3.4])).tolist() == [0, 1, 1]


def test_per_user_auc_is_the_mean_over_users_who_have_both_classes():
    random = np.random.default_rng(0)
    users, likes = random.integers(40, size=200), random.random(200) < 0.6
    scores = random.integers(4, size=200) + 10.0 * users
    own = [(likes[users == user], scores[users == user]) for user in range(40)]
    expected = [sk.roc_auc_score(*each) for each in own if 0 < each[0].sum() < len(each[0])]
    found = user_auc(Predicted(likes, scores, users))
    assert found.value == pytest.approx(np.mean(expected)) and len(expected) < 40
    assert (found.influence**2).sum() == pytest.approx(np.var(expected) / len(expected))
    assert user_auc(Predicted(likes, scores, np.arange(200))) is None
