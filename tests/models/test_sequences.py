from collections import Counter

import numpy as np
import pytest
import torch

from recsys_core.model_parts.sequences import Sequences
from recsys_core.splits.split import Rows


def events(users, items, **details):
    keys = np.column_stack([users, items]).astype(np.int32)
    details = {name: np.array(values, float) for name, values in details.items()}
    return Rows(keys, np.ones(len(keys), np.float32), **details)


@pytest.mark.parametrize(("length", "size"), [(1, 1), (3, 4), (4, 100), (50, 7)])
def test_an_epoch_holds_each_step_once_with_its_own_weight(length, size):
    users = np.repeat([0, 1, 3, 4], [1, 9, 2, 5])
    order = np.random.default_rng(0).permutation(len(users))
    rows = events(users[order], order, times=order, weights=order + 0.5)
    steps = Counter()
    for batch in Sequences(rows).batches(length, size, torch.device("cpu")):
        real = batch.items >= 0
        assert real.shape[1] <= length and real.sum() < size + length
        assert (batch.items.diff()[real[:, 1:]] == 1).all()
        steps.update(zip(*(column[real].tolist() for column in batch), strict=True))
    assert steps == Counter((n, n + 1, n + 1.5) for n in np.flatnonzero(np.diff(users) == 0))


def test_the_latest_items_keep_their_repeats_and_an_unknown_time_is_oldest():
    rows = events([0, 0, 0, 0, 2], [7, 5, 7, 6, 4], times=[3, np.nan, 2, 1, 0])
    assert Sequences(rows).latest(4, 3).tolist() == [[6, 7, 7], [-1] * 3, [4, -1, -1], [-1] * 3]


def test_ties_go_by_lot_and_not_by_code():
    torch.manual_seed(0)
    rows = events(np.arange(4000) // 2, np.arange(4000) % 2, times=np.arange(4000) // 2)
    sequences = Sequences(rows)
    assert 0.4 < sequences.latest(2000, 1).float().mean() < 0.6
    assert not sequences.has_order


def test_users_with_one_event_give_no_batch():
    assert Sequences(events([0, 1], [0, 1])).batches(5, 5, torch.device("cpu")) == []
