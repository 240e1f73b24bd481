import numpy as np
import pytest

from recsys_core.readers.loading import load
from tests.readers.samples import ratings, warnings_of

ROWS = ratings(users=30)


@pytest.mark.parametrize(
    "leak", [np.where(ROWS["rating"] >= 4, "glad", "sad"), ROWS["rating"] * 7.1]
)
def test_a_feature_that_gives_away_the_label_is_named(leak):
    frame = ROWS.assign(mood=leak, day=ROWS.index % 3)
    data = load(frame, context_columns="mood,day")
    assert data.summary.telltale_features == ["context.mood"]
    assert "gives away the label" in warnings_of(data)


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"user": ["ann", "Ann"] * 30}, "only in letter case"),
        ({"item": ["x,4\n2,y", "z"] * 30}, "may have joined rows"),
        ({"user": ["NULL", "7"] * 30}, "'NULL' is read as the id of one user"),
        ({"timestamp": ["2024-01-31", "soon"] * 30}, "30 rows have no readable time"),
    ],
)
def test_suspicious_values_are_kept_with_a_warning(change, warning):
    assert warning in warnings_of(load(ratings().assign(**change)))
