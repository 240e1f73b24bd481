import pandas as pd

from recsys_core.api.reading import split
from recsys_core.readers.loading import load
from tests.readers.samples import assert_holds, csv, ratings, refusal

ROWS = ratings()


def test_a_pair_that_is_trained_on_leaves_the_given_test_file(save):
    test = save(csv(pd.concat([ROWS[50:], ROWS[:1]]).iloc[:, ::-1].rename(columns=str.upper)))
    data = load(ROWS[:40], valid=ROWS[40:50], test=test)
    assert_holds(data, pd.concat([ROWS, ROWS[:1]]))
    parts = split(data)
    assert [len(parts.train), len(parts.valid), len(parts.test)] == [40, 10, len(ROWS) - 50]
    assert "give both" in str(refusal(ROWS, test=ROWS))
    assert "lacks" in str(refusal(ROWS, valid=ROWS, test=ROWS[["user", "item"]]))
