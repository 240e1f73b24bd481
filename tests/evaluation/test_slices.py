import numpy as np
import pytest
from sklearn import calibration
from sklearn import metrics as sklearn

from recsys_core.errors import InputError
from recsys_core.evaluation import slices
from recsys_core.readers.loading import load
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import ITEM, USER, split_dataset
from recsys_core.tasks import TASKS, Like, Rating

LIKE = Like(4)


@pytest.fixture(scope="module")
def split():
    split = split_dataset(load("shop:8000"), Protocol(LIKE))
    warm = (split.train.keys[:, USER] >= 20) & (split.train.keys[:, ITEM] >= 5)
    return type(split)(split.catalogue, split.train.take(warm), split.valid, split.test)


@pytest.fixture(scope="module")
def chances(split):
    noise = np.random.default_rng(0).random(len(split.test))
    return (0.7 * noise + 0.3 * (split.test.ratings >= 4)).round(2).astype(np.float32)


@pytest.mark.parametrize("column", [USER, ITEM])
@pytest.mark.parametrize("task", ["rating", "like", "ranking"])
def test_each_slice_holds_the_rows_its_label_names(split, chances, task, column):
    by = slices.by_user_activity if column == USER else slices.by_item_popularity
    counts = (split.user_counts, split.item_counts)[column][split.test.keys[:, column]]
    table = by(chances, split, TASKS[task](4))
    assert table["slice"][0] == "0 (cold start)" and len(table) == 5
    assert table["rows"].sum() == len(split.test)
    for row in table.itertuples():
        ends = row.slice.split()[0].replace(",", "").split("–")
        rows = (counts >= int(ends[0])) & (counts <= int(ends[-1]))
        ratings, outcomes = split.test.ratings[rows], chances[rows]
        expected = {
            "rating": sklearn.root_mean_squared_error(ratings, outcomes),
            "like": sklearn.roc_auc_score(ratings >= 4, outcomes),
            "ranking": outcomes.mean(),
        }
        assert (row.rows, row.value) == (rows.sum(), pytest.approx(expected[task], rel=1e-5))
        assert row.low < row.value < row.high if row.users >= 10 else np.isnan(row.low)


def test_the_charts_for_likes_match_scikit_learn(split, chances):
    likes = split.test.ratings >= 4
    roc = slices.roc_points(chances, split, LIKE)
    x, y = roc["false_positive_rate"], roc["true_positive_rate"]
    assert (x.iloc[0], y.iloc[0], x.iloc[-1], y.iloc[-1]) == (0, 0, 1, 1)
    assert np.trapezoid(y, x) == pytest.approx(sklearn.roc_auc_score(likes, chances), abs=1e-3)

    off_the_edges = chances.clip(0, 0.99) + 0.001
    bins = slices.calibration_bins(off_the_edges, split, LIKE)
    observed, predicted = calibration.calibration_curve(likes, off_the_edges, n_bins=10)
    assert np.allclose(bins[["observed", "predicted"]].T, [observed, predicted])
    assert bins["rows"].sum() == len(likes)

    expected = sklearn.confusion_matrix(likes, chances >= 0.5, labels=[True, False])
    assert (slices.confusion_matrix(chances, split, LIKE).to_numpy() == expected).all()


def test_constant_scores_give_the_diagonal(split):
    roc = slices.roc_points(np.full(len(split.test), 0.5), split, LIKE)
    assert roc["false_positive_rate"].tolist() == roc["true_positive_rate"].tolist() == [0, 1]


def test_other_tasks_have_no_roc(split, chances):
    with pytest.raises(InputError, match="like task"):
        slices.roc_points(chances, split, Rating())
