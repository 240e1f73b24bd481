import numpy as np
import pandas as pd
import pytest
import torch

from benchmarks.reproductions.beauty_sasrec import reproduce, shuffled
from recsys_core.model_parts.sequences import Windows
from recsys_core.models.sasrec import SASRec
from recsys_core.readers.loading import load
from recsys_core.registry.defaults import resolve
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from recsys_core.text.runs import RunNote
from recsys_core.training.job import Job
from recsys_core.training.loop import train
from tests.findings import said
from tests.training.builders import untrained

USERS, ITEMS, LENGTH = 200, 40, 8
USER = np.arange(USERS).repeat(LENGTH)
STEP = np.tile(np.arange(LENGTH), USERS)
# Each user walks round a ring of items, from a start of their own.
WALKS = pd.DataFrame({"user": USER, "item": (USER + STEP) % ITEMS, "timestamp": 1e9 + 1e5 * STEP})
SMALL = {"factors": 16, "layers": (1,), "epochs": 6, "batch_size": 128, "dropout": 0.0}


def result_on(events, epochs=SMALL["epochs"], **options):
    data = load(events)
    protocol = Protocol.from_options(data.summary, {"task": "ranking", "k": 1} | options)
    used = resolve(SASRec, data.summary, protocol.task, SMALL | {"epochs": epochs})
    *_, outcome = train(Job.of(SASRec, used, protocol.task), split_dataset(data, protocol))
    return outcome.result


def test_it_learns_what_comes_next_and_only_from_the_order(tmp_path):
    WALKS.to_csv(tmp_path / "walks.csv", index=False)
    in_order, mixed = reproduce(tmp_path / "walks.csv", **SMALL)["test"]
    assert in_order > 0.98 and mixed < 0.8


def test_without_a_refit_it_never_reads_the_validation_item():
    result = result_on(WALKS, split="leave-last-out")
    moved = WALKS.assign(item=np.where(STEP == LENGTH - 1, (USER + 20) % ITEMS, WALKS["item"]))
    assert result["valid"]["hit@1"] > 0.95
    assert result_on(moved, split="leave-last-out")["valid"] == result["valid"]


def test_it_finds_nothing_in_pure_chance():
    events = WALKS.assign(
        item=np.random.default_rng(0).random((USERS, ITEMS)).argsort()[:, :LENGTH].ravel()
    )
    assert result_on(events, split="leave-last-out", refit=True)["test"]["hit@1"] < 0.08


@pytest.mark.parametrize(
    "events", [WALKS.drop(columns="timestamp"), WALKS.assign(timestamp=1e9 + USER)]
)
def test_it_says_when_the_data_has_no_order(events):
    assert said(result_on(events, split="random")["warnings"]) == [str(RunNote.NO_ORDER())]


def test_it_learns_repeats():
    events = WALKS.assign(item=(USER + 7 * (STEP % 2)) % ITEMS)
    uneven = events[STEP >= USER // ITEMS % 3]  # or the place alone would tell what comes next
    options = {"split": "leave-last-out", "repeat_items": "include", "refit": True}
    result = result_on(uneven, epochs=25, **options)
    assert result["valid"]["hit@1"] > 0.8 and result["test"]["hit@1"] > 0.9


def test_shuffling_keeps_each_users_items_and_their_last():
    mixed = shuffled(WALKS)["item"].to_numpy().reshape(USERS, LENGTH)
    walks = WALKS["item"].to_numpy().reshape(USERS, LENGTH)
    assert (np.sort(mixed) == np.sort(walks)).all() and (mixed[:, -1] == walks[:, -1]).all()
    assert (mixed[:, :-1] == walks[:, :-1]).mean() < 0.2


def test_a_place_reads_earlier_items_but_neither_later_ones_nor_padding():
    model = untrained("sasrec", "ranking")
    assert len(model.blocks) == 2
    usual, first_changed, last_changed = model(torch.tensor([[1, 2, 3], [4, 2, 3], [1, 2, 4]]))
    assert not torch.allclose(usual[2], first_changed[2], atol=1e-3)
    torch.testing.assert_close(usual[:2], last_changed[:2])
    torch.testing.assert_close(model(torch.tensor([[1, 2, 3, -1, -1]]))[0, :3], usual)


def test_on_a_small_catalogue_the_loss_is_the_weighted_softmax():
    model = untrained("sasrec", "ranking")
    batch = Windows(*map(torch.tensor, ([[1, 2], [5, -1]], [[2, 3], [6, -1]], [[1, 4.0], [2, -1]])))
    scores = model(batch.items) @ model.item_vectors().T / model.temperature
    chances = scores.masked_fill(~torch.from_numpy(model.history.rankable), -np.inf).log_softmax(2)
    expected = -(chances[0, 0, 2] + 4 * chances[0, 1, 3] + 2 * chances[1, 0, 6]) / 3
    torch.testing.assert_close(model.loss(batch), expected)
