import numpy as np
import pytest

from recsys_core.data.dataset import Catalogue, Feature
from recsys_core.splits.encoding import NEUTRAL_ROW, encode
from recsys_core.splits.hashing import buckets, collision_share, fingerprints
from recsys_core.splits.split import Rows, Split


def fields(age=99.0, genres="Horror|Drama", bucket_size=None):
    """User c and item z, whom the arguments describe, are only in the held-out rows."""
    features = [
        Feature("user", "age", "numeric", [20.0, 40.0, age]),
        Feature("item", "genres", "multi-valued", ["Drama|Comedy", None, genres]),
        Feature("context", "weather", "categorical", ["sun", "rain", "hail"]),
    ]
    catalogue = Catalogue([*"abc"], [*"xyz"], [*"xyz"], features)
    train, held = (
        Rows(np.array(keys, np.int32), np.ones(len(keys), np.float32))
        for keys in ([[0, 0, 0], [1, 1, 1]], [[2, 2, 2]])
    )
    encoding = encode(Split(catalogue, train, held, held), bucket_size, [f.name for f in features])
    return {field.name: field for field in encoding.fields}


def test_held_out_rows_change_nothing_that_is_fitted():
    for one, other in zip(fields().values(), fields(-5.0, "Noir").values(), strict=True):
        assert (one.first_row, one.row_count) == (other.first_row, other.row_count)
        np.testing.assert_array_equal(one.index[:2], other.index[:2])
        np.testing.assert_array_equal(one.weight[:2], other.weight[:2])


@pytest.mark.parametrize("name", ["user", "item", "context.weather"])
def test_what_training_never_saw_takes_the_neutral_row(name):
    field = fields()[name]
    assert field.weight[:, 0].tolist() == [1, 1, 0, 0]
    assert field.index[2:, 0].tolist() == [NEUTRAL_ROW] * 2


def test_numbers_are_clipped_standard_scores_and_lists_share_their_weight():
    encoded = fields()
    assert encoded["user.age"].weight[:, 0].tolist() == [-1, 1, 3, 0]
    assert encoded["item.genres"].weight.tolist() == [[0.5, 0.5], [0, 0], [1, 0], [0, 0]]


def test_fields_share_no_rows():
    rows = [{*field.index.flat} - {NEUTRAL_ROW} for field in fields(bucket_size=7).values()]
    assert sum(map(len, rows)) == len(set().union(*rows))


@pytest.mark.parametrize(
    ("ids", "size", "expected"),
    [
        (["Hello", "TensorFlow", "2.x"], 3, [0, 2, 2]),
        (["0", "1", "2", "196", "943", "1682"], 1000, [735, 849, 759, 209, 283, 427]),
        (["Amélie", "x" * 40], 1000, [158, 852]),
    ],
)
def test_buckets_match_tensorflow(ids, size, expected):
    assert buckets(fingerprints(ids), size).tolist() == expected


def test_ids_are_hashed_by_their_text():
    user = fields(bucket_size=1000)["user"]
    assert [*user.index[:2, 0] - user.first_row] == [*buckets(fingerprints(["a", "b"]), 1000)]
    assert collision_share(fingerprints(["Hello", "TensorFlow", "2.x"]), 3) == 2 / 3
