import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from recsys_core.readers.loading import load
from tests.readers.samples import assert_holds, csv, ratings, refusal, warnings_of

ROWS = ratings().drop(columns="timestamp")
MATRIX = ROWS.pivot(index="user", columns="item", values="rating")
FROM_ZERO = ROWS.assign(user=ROWS["user"] - 1, item=ROWS["item"] - 1)

SAME_MATRIX = {
    "as it is": csv(MATRIX, index=True),
    "an empty corner": csv(MATRIX, index=True, index_label=""),
    "items as rows": csv(MATRIX.T, index=True),
    "zeros for blanks": csv(MATRIX.fillna(0), index=True),
    "NA for blanks": csv(MATRIX, index=True, na_rep="NA", sep=";", decimal=","),
    "users last": csv(MATRIX.assign(user=MATRIX.index)),
    "a title and an index": "Ratings\n" + csv(MATRIX.reset_index(), index=True),
    "totals and remarks": csv(MATRIX.assign(Total=MATRIX.sum(axis=1), Remarks="ok"), index=True)
    + "Total,1,2,3,4,5,6,7,8,36,\n",
}


@pytest.mark.parametrize("saved", SAME_MATRIX)
def test_a_matrix_gives_its_rows(save, saved):
    assert_holds(load(save(SAME_MATRIX[saved])), ROWS)


def test_pivoted_frames_and_arrays(tmp_path):
    assert_holds(load(MATRIX), ROWS)
    assert_holds(load(ROWS.pivot(index="user", columns="item")), ROWS)
    assert_holds(load(MATRIX.to_numpy()), FROM_ZERO)
    np.save(tmp_path / "matrix.npy", MATRIX.fillna(0).to_numpy(np.float16))
    data = load(tmp_path / "matrix.npy")
    assert_holds(data, FROM_ZERO)
    assert "zeros are read as not rated" in warnings_of(data)


def test_a_matrix_with_no_names_is_a_question(save):
    path = save(csv(MATRIX.fillna(0), header=False))
    assert refusal(path).choices == ["rows", "matrix"]
    assert_holds(load(path, layout="matrix"), FROM_ZERO)


def test_an_array_of_triples_is_not_taken_for_a_matrix():
    assert refusal(ROWS.to_numpy()).option == "layout"
    assert_holds(load(ROWS.to_numpy(), layout="rows"), ROWS)


def test_rows_under_unknown_names_are_not_taken_for_a_matrix(save):
    assert refusal(save(csv(ratings(), index=True, header=[*"abcd"]))).option == "layout"


def test_a_first_column_of_ratings_is_not_taken_for_the_users():
    frame = pd.DataFrame({"Up": [1, 1, 2], "Heat": [3, 4, 4]})
    assert load(frame, layout="matrix").catalogue.item_ids == ["Heat", "Up"]


@pytest.mark.parametrize(
    "array", [np.ones(4), np.array([["a"]]), np.zeros((3, 3)), np.ones((0, 3))]
)
def test_an_array_without_ratings_is_refused(array):
    assert refusal(array).option is None


def test_a_pickled_array_is_not_opened(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([[{}]]), allow_pickle=True)
    assert "not a NumPy array of numbers" in str(refusal(tmp_path / "objects.npy"))


@pytest.mark.parametrize(
    "form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.dok_array]
)
def test_a_sparse_matrix_reads_as_the_dense_one(form):
    data = load(form(MATRIX.fillna(0).to_numpy()))
    assert_holds(data, FROM_ZERO)
    assert data.summary.key == load(MATRIX.to_numpy()).summary.key


def test_a_huge_sparse_matrix_tells_of_its_zeros_and_repeats_and_is_left_as_it_was():
    cells = [1, 2, 0, 5], ([0, 0, 1, 9_999_999], [3, 3, 4, 8_888_888])
    matrix = sparse.coo_array(cells, shape=(10**7, 10**7))
    data = load(matrix)
    assert data.to_frame().values.tolist() == [["0", "3", 3], ["9999999", "8888888", 5]]
    assert data.to_dict()["dropped"] == {"zero in the matrix": 1}
    assert "repeat a cell" in warnings_of(data) and matrix.nnz == 4


def test_a_sparse_matrix_that_cannot_be_used_is_refused():
    assert "no ratings" in str(refusal(sparse.csr_array((3, 3))))
    assert "must hold numbers" in str(refusal(sparse.eye_array(3, dtype=complex)))
    assert "named columns" in str(refusal(ROWS, items=sparse.eye_array(3)))
    assert refusal(sparse.eye_array(3), layout="rows").choices == ["matrix"]


@pytest.mark.parametrize(("mark", "share"), [(99, 0.4), (99, 0.8), (-99, 0.4)])
def test_a_count_and_a_mark_in_a_matrix_are_each_asked_about(save, mark, share):
    random = np.random.default_rng(0)
    jokes = random.uniform(-10, 10, (40, 100)).round()
    jokes[random.random(jokes.shape) < share] = mark
    path = save(csv(pd.DataFrame(np.c_[(jokes != mark).sum(1), jokes]), header=False))
    options = {"layout": "matrix"}
    for option, answer in ("ignored_columns", "column 1"), ("unrated", str(mark)):
        error = refusal(path, **options)
        assert (error.option, error.choices) == (option, [answer, "none"])
        options[option] = answer
    data = load(path, **options)
    assert sorted(data.coded["rating"]) == sorted(jokes[jokes != mark])
    kept = load(path, **options | {"ignored_columns": "none", "value_kind": "counts"})
    assert "0" in kept.catalogue.item_ids and "0" not in data.catalogue.item_ids


@pytest.mark.parametrize(("unrated", "rows"), [(None, 400), (-1, 400), (99, 400), ("none", 600)])
def test_zeros_below_the_scale_stay_unrated_beside_another_mark(unrated, rows):
    cells = np.arange(600).reshape(30, 20) % 3 * 2
    assert load(cells, unrated=unrated).summary.rows == rows
    assert load(np.where(cells == 4, 99, cells), unrated=99).summary.rows == 200


def test_every_column_beside_the_ratings_is_asked_about():
    cells = np.random.default_rng(0).integers(1, 6, (30, 20))
    frame = pd.DataFrame(cells).add_prefix("film ").rename_axis("user")
    frame = frame.assign(age=frame.index + 20, seen=cells.sum(1))
    assert refusal(frame, layout="matrix").choices[0] == "age,seen"
