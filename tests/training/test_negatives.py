import numpy as np
import pytest
import torch

from recsys_core.training.losses import SKIPPED, InBatchSoftmax, summed_loss, terms_in
from recsys_core.training.negatives import Negatives
from tests.findings import said
from tests.training.builders import assert_same_weights, protocol_and_split, run_on, split_of

both_paths = pytest.mark.parametrize("compiled", [True, False])


@both_paths
def test_negatives_are_uniform_over_the_trained_items_that_a_user_lacks(compiled):
    had = {0: [0, 1, 5], 1: [7], 2: [0, 1, 2, 4, 5, 7], 3: [2, 4, 6]}  # nobody has item 3
    split = split_of([(user, i) for user, items in had.items() for i in items], [(4, 3)], [(0, 3)])
    torch.manual_seed(0)
    items, drawn = Negatives(split.history, "cpu", compiled).draw(torch.arange(5), 6000)
    assert drawn.all()
    for user, counts in enumerate(np.bincount(row, minlength=8) for row in items):
        lacks = ~np.isin(range(8), [*had.get(user, []), 3])
        assert ((counts > 0) == lacks).all()
        np.testing.assert_allclose(counts[lacks], 6000 / lacks.sum(), rtol=0.1)


def test_both_paths_draw_the_same_items_and_each_draw_is_fresh():
    history, draws = protocol_and_split("ranking")[1].history, []
    for compiled in True, False:
        torch.manual_seed(0)
        negatives = Negatives(history, "cpu", compiled)
        draws.append([negatives.draw(torch.arange(120), 20)[0] for _ in range(2)])
    torch.testing.assert_close(*draws)
    assert not torch.equal(*draws[0])


@both_paths
@pytest.mark.parametrize("loss", ["cross-entropy", "bpr"])
def test_a_user_with_every_item_gets_no_negatives_and_is_counted(compiled, loss):
    split = split_of([(0, 0), (0, 1), (1, 0)], [(1, 1)], [(2, 1)])
    assert Negatives(split.history, "cpu", compiled).draw(torch.arange(2), 3)[1].tolist() == [0, 1]
    outcome = run_on(split, "mf", "ranking", compiled=compiled, loss=loss, epochs=2)[-1]
    assert "No negatives were drawn for 1 user(s)" in said(outcome.result["warnings"])[0]


@pytest.mark.parametrize(("name", "expected"), [("cross-entropy", 3), ("bpr", 1)])
def test_a_negative_that_could_not_be_drawn_adds_no_loss(name, expected):
    targets = torch.tensor([1, SKIPPED, 1, 0])
    assert summed_loss(name, torch.zeros(4), targets, 2) == pytest.approx(expected * np.log(2))
    assert terms_in(name, targets) == expected


@pytest.mark.parametrize(
    ("key", "loss"),
    [
        ("mf", "bpr"),
        ("neumf", "cross-entropy"),
        ("two-tower", "softmax"),
        ("ease", "cross-entropy"),
    ],
)
def test_training_does_not_know_which_items_are_held_out(key, loss):
    split = protocol_and_split("ranking")[1]
    others = [(part.keys + np.array([0, 1])) % [120, 80] for part in (split.valid, split.test)]
    outcomes = [
        run_on(split_of(split.train.keys, *held), key, "ranking", loss=loss, epochs=1)[-1]
        for held in ([split.valid.keys, split.test.keys], others)
    ]
    assert outcomes[0].result["test"] != outcomes[1].result["test"]
    assert_same_weights(*outcomes)


@both_paths
def test_a_batchs_own_positives_are_not_its_negatives(compiled):
    rows = [(0, 0), (1, 0), (0, 1)]  # a,x  b,x  a,y
    users, items = torch.tensor(rows).T
    split = split_of(rows, rows, rows)
    negatives = Negatives(split.history, "cpu", compiled)
    assert negatives.seen_among(users, items).tolist() == [[1, 1, 1], [1, 1, 0], [1, 1, 1]]
    # Only b has a rival: y, which is half as frequent as x and so counts double.
    vectors, loss = torch.zeros(3, 2), InBatchSoftmax(split, negatives, None)
    assert loss(vectors, vectors, torch.tensor(rows)) == pytest.approx(np.log(3))
