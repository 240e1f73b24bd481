"""A model that goes wrong fails its own run, or its check, and says why."""

import itertools

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import recsys_core as rc
from tests.plugins.examples import DATA


class Raises(rc.EmbeddingModel):
    def forward(self, fields):
        return self.offset + {"here": 1}["missing"]


class Exits(rc.CustomModel):
    def fit(self, data):
        raise SystemExit(3)


class Column(rc.EmbeddingModel):
    def forward(self, fields):
        return fields.linear[:, None]


class NoReturn(rc.EmbeddingModel):
    def forward(self, fields):
        pass


class NoForward(rc.EmbeddingModel):
    pass


class Constant(rc.CustomModel):
    tasks = ("rating",)

    def fit(self, data):
        self.arrays["level"] = data.targets.mean()

    def predict(self, users, items):
        return np.full(len(users), self.arrays["level"])


class OneScore(Constant):
    def predict(self, users, items):
        return np.zeros(1)


class KeepsSparse(Constant):
    def fit(self, data):
        self.arrays |= {"level": np.zeros(()), "seen": data.matrix}


class Unsaved(Constant):
    def fit(self, data):
        self.level = data.targets.mean()

    def predict(self, users, items):
        return np.full(len(users), self.level)


class NoLayers(rc.ModuleModel):
    pass


class LossPerRow(rc.ModuleModel):
    def build(self):
        self.level = nn.Parameter(torch.zeros(()))

    def loss(self, batch):
        return (self.level - batch.targets).square()


class AlwaysDrops(rc.EmbeddingModel):
    def forward(self, fields):
        return functional.dropout(fields.linear)


class Centred(rc.EmbeddingModel):
    def forward(self, fields):
        return fields.linear - fields.linear.mean()


class HalfSaved(Constant):
    level = 0.0

    def fit(self, data):
        self.level = 0.5

    def predict(self, users, items):
        return np.full(len(users), self.level)


class Disagrees(Constant):
    def predict_all(self, users):
        return np.ones((len(users), self.item_count))


class Unseeded(Constant):
    draws = itertools.count()

    def fit(self, data):
        self.arrays["level"] = np.float32(next(self.draws) % 2 / 10)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (Raises, ["KeyError: 'missing'", "test_failures.py", "in forward", '{"here": 1}']),
        (Exits, ["SystemExit: 3", "in fit"]),
        (Column, ["one number for each row, (4,); got (4, 1)"]),
        (NoReturn, ["one number for each row", "NoneType"]),
        (NoForward, ["NoForward needs a method forward"]),
        (OneScore, ["predict must give the shape"]),
        (KeepsSparse, ["self.arrays['seen'] must be a dense array", "csr_array"]),
        (NoLayers, ["no parameter to train"]),
        (LossPerRow, ["loss must give a tensor of one number"]),
    ],
)
def test_it_fails_its_own_run_alone(model, words):
    result = rc.compare(DATA, [model, "mf"], epochs=2)
    mf, own = result.table.to_dict("records")
    assert (mf["status"], own["status"]) == ("finished", "failed")
    assert [word for word in words if word not in own["flags"]] == []
    assert "recsys_core" not in own["flags"]
    with pytest.raises(rc.InputError, match="has no model: it is failed"):
        result[model]


def test_a_search_in_which_it_always_fails_says_why():
    (row,) = rc.tune(DATA, Raises, seconds=1).to_dict("records")
    assert row["id"] is None and "KeyError: 'missing'" in row["error"]


def test_what_fit_keeps_outside_its_arrays_is_named():
    result = rc.compare(DATA, Unsaved)
    assert "self.level, which is not saved" in result.table["flags"][0]
    with pytest.raises(rc.InputError, match=r"(?s)from its saved state.*'level'.*in predict"):
        result[Unsaved]


@pytest.mark.parametrize(
    ("model", "rule"),
    [
        (Raises, "must train to the end. KeyError.*in forward"),
        (Exits, "must train to the end. SystemExit"),
        (Column, "must train to the end. forward must give"),
        (Unsaved, "all that it learns must be saved.*in predict"),
        (AlwaysDrops, "dropout must be off"),
        (Centred, "must not depend on the rows beside it"),
        (HalfSaved, "must give the figures that it reported"),
        (Disagrees, "whole catalogue"),
        (Unseeded, "one seed must give the same figures"),
    ],
)
def test_the_check_names_the_rule_that_is_broken(model, rule):
    with pytest.raises(rc.InputError, match=f"(?s){model.__name__} fails on the rating.*{rule}"):
        rc.check_model(model)


def test_the_check_tries_ids_that_are_not_in_the_data():
    class NanIfUnknown(Constant):
        def score(self, keys):
            return super().score(keys).where((keys >= 0).all(1), torch.nan)

    with pytest.raises(rc.InputError, match="unknown users and items"):
        rc.check_model(NanIfUnknown)


def test_the_check_refuses_what_is_no_model():
    with pytest.raises(rc.InputError, match="a subclass of"):
        rc.check_model(nn.Linear)
