import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import PARTS
from tests.conftest import small_shop


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"task": "like", "split": "per-user", "split_seed": 3},
        {"task": "ranking", "split": "leave-last-out"},
        {"split": "time"},
    ],
)
def test_the_parts_are_the_rows_that_models_are_given(store, options):
    data = small_shop()
    protocol = Protocol.from_options(store.datasets.add(data), options)
    stored, parts = store.datasets.split(data.summary.key, protocol), rc.split(data, **options)
    for name in PARTS:
        frame, rows = getattr(parts, name), getattr(stored, name)
        assert frame["user"].tolist() == [data.catalogue.user_ids[u] for u in rows.keys[:, 0]]
        assert frame["item"].tolist() == [data.catalogue.item_ids[i] for i in rows.items]
        np.testing.assert_array_equal(frame["rating"], rows.ratings)
        assert frame["time"].notna().all()


def test_likes_come_with_their_label():
    train = rc.split(small_shop(), task="like", threshold=3).train
    assert train["like"].tolist() == (train["rating"] >= 3).astype(int).tolist()


def test_ranking_leaves_out_the_rows_that_say_no():
    rows = pd.DataFrame({"user": np.arange(200) // 10, "item": np.arange(200) % 10})
    parts = rc.split(rows.assign(rating=np.arange(200) % 2), task="ranking")
    assert repr(parts) == "<Parts: 80 training, 10 validation and 10 test rows>"
    assert pd.concat(vars(parts))["rating"].tolist() == [1] * 100


def test_options_are_checked_as_compare_checks_them():
    with pytest.raises(rc.InputError, match="no setting called 'factors'"):
        rc.split(small_shop(), factors=8)
    with pytest.raises(rc.InputError, match="no validation rows"):
        rc.split(small_shop(), split="time", cutoff="2190-01-01")
    with pytest.warns(UserWarning, match="k has no effect"):
        rc.split(small_shop(), k=5)
