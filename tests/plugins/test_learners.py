"""Models with their own batches, or their own `fit`."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

import recsys_core as rc
from recsys_core.training import loop
from recsys_core.training.records import Checkpoint
from tests.training.builders import assert_same_weights, curve, run, shop_job


class ItemMeans(rc.ModuleModel):
    defaults = {"learning_rate": 0.05}

    def build(self):
        self.item = nn.Embedding(self.item_count, 1)
        self.gain = nn.Parameter(torch.ones(()), requires_grad=False)
        self.unused = nn.Linear(1, 1)

    def predict(self, users, items):
        return self.gain * self.item(items)[:, 0]

    def loss(self, batch):
        return (self.predict(batch.users, batch.items) - batch.targets).square().mean()


class OwnBatches(ItemMeans):
    def batches(self, data):
        items, targets = torch.from_numpy(data.items), torch.from_numpy(data.targets)
        for rows in torch.randperm(len(items)).split(200):
            yield {"items": items[rows], "targets": targets[rows]}

    def loss(self, batch):
        return (self.predict(None, batch["items"]) - batch["targets"]).square().mean()


@pytest.mark.parametrize("task", ["rating", "like"])
def test_own_batches_train_and_get_the_common_validation_loss(task):
    first, *_, last = curve(run(OwnBatches, task, epochs=4))
    assert last["train_loss"] < 0.7 * first["train_loss"]
    assert last["valid_loss"] > 0


@pytest.mark.parametrize("optimizer", ["adam", "adagrad", "sgd"])
@pytest.mark.parametrize("model", [ItemMeans, OwnBatches])
def test_a_resumed_module_reaches_the_result_of_an_unbroken_run(model, optimizer, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "TRAINING_PER_CHECKPOINT", 0)
    job, split = shop_job(model, epochs=4, optimizer=optimizer)
    whole = [copy.deepcopy(record) for record in loop.train(job, split)]
    checkpoint = [record for record in whole if isinstance(record, Checkpoint)][1]
    resumed = list(loop.train(job, split, checkpoint))
    assert curve(resumed) == curve(whole)[2:] != []
    assert_same_weights(resumed[-1], whole[-1])
    assert whole[-1].weights["gain"] == 1


def test_a_fit_that_yields_keeps_its_best_epoch():
    class Drifting(rc.CustomModel):
        def fit(self, data):
            self.arrays["level"] = np.zeros(1)
            for level in 2, 0, 1:
                self.arrays["level"][0] = level
                yield 0.5
                yield

        def predict(self, users, items):
            return self.arrays["level"].repeat(len(users))

    records = run(Drifting)
    assert [point["epoch"] for point in curve(records)] == [1, 2, 3]
    assert (records[-1].result["best_epoch"], records[-1].weights["level"]) == (2, 0)


def test_a_fit_may_warn_in_plain_text(own_registry):
    class Worried(rc.CustomModel):
        def fit(self, data):
            self.arrays["counts"] = data.matrix.sum(axis=0)

        def predict(self, users, items):
            return self.arrays["counts"][items]

        def warnings(self, data):
            return ["It {worries}."]

    (row,) = rc.compare("shop:2000", [Worried], task="ranking").table.to_dict("records")
    assert row["status"] == "finished" and "It {worries}." in row["flags"]


def test_a_method_that_only_shares_a_name_with_an_ability_is_ignored(own_registry):
    class Dot(rc.EmbeddingModel):
        def forward(self, fields):
            return fields.vectors.prod(1).sum(1)

        def softmax_vectors(self, fields):
            raise AssertionError

    with pytest.warns(UserWarning, match="loss has no effect on dot"):
        result = rc.compare("shop:2000", [Dot], task="ranking", loss="softmax", epochs=1)
    assert result.table["status"].tolist() == ["finished"]
