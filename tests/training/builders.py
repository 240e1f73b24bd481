"""Small splits, models and runs for the engine's tests."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch

from recsys_core.contract.abilities import NeedsTimes
from recsys_core.contract.custom_model import CustomModel
from recsys_core.contract.embedding_model import EmbeddingModel
from recsys_core.contract.training_data import TrainingContext
from recsys_core.data.dataset import Catalogue
from recsys_core.readers.builtin.shop import generate_shop
from recsys_core.registry.defaults import resolve
from recsys_core.registry.models import MODELS
from recsys_core.scoring.lists import Cut, TieOrder
from recsys_core.settings import Settings
from recsys_core.splits.encoding import encode
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import Rows, Split, split_dataset
from recsys_core.tasks import TASKS
from recsys_core.training.job import Job, learner_for
from recsys_core.training.loop import train
from recsys_core.training.records import Point
from recsys_core.training.table_learner import TableLearner

EVERY_PAIRING = [(key, task) for key, model in MODELS.items() for task in model.tasks]


@cache
def shop(rows=3000, users=120, items=80):
    return generate_shop(rows, users, items)


@cache
def protocol_and_split(task, *size):
    protocol = Protocol.from_options(shop(*size).summary, {"task": task, "split": "random"})
    return protocol, split_dataset(shop(*size), protocol)


def shop_job(model, task="rating", size=(), **chosen):
    model, (protocol, split) = MODELS.get(model, model), protocol_and_split(task, *size)
    return Job.of(
        model, resolve(model, shop(*size).summary, protocol.task, chosen), protocol.task
    ), split


def run(model, task="rating", compiled=True, **chosen):
    """Two short epochs on the shop, unless told otherwise."""
    job, split = shop_job(model, task, **{"epochs": 2, "batch_size": 512} | chosen)
    return list(train(job, split, compiled=compiled))


def run_on(split, model, task, protocol=None, compiled=True, **values):
    values = {"loss": "squared" if task == "rating" else "cross-entropy"} | values
    plain = TASKS[task](threshold=4 if task == "like" else None)
    job = Job(MODELS[model], Settings.of(values), protocol.task if protocol else plain)
    return list(train(job, split, compiled=compiled))


def curve(records):
    """The ends of epochs, without their times."""
    points = [record.values for record in records if isinstance(record, Point)]
    return [point | {"seconds": None} for point in points if point["epoch"] % 1 == 0]


def split_of(train, valid, test, features=(), context_columns=0, items=None):
    """From rows of codes: user, item, any context, and perhaps a rating."""
    width = 2 + context_columns

    def rows(listed):
        table = np.array(listed, np.float32)
        ratings = table[:, width] if table.shape[1] > width else np.ones(len(table), np.float32)
        return Rows(table[:, :width].astype(np.int32), ratings.copy())

    parts = [rows(part) for part in (train, valid, test)]
    counts = np.concatenate([part.keys for part in parts]).max(0) + 1
    user_ids, item_ids = ([str(n) for n in range(c)] for c in (counts[0], items or counts[1]))
    return Split(Catalogue(user_ids, item_ids, item_ids, list(features)), *parts)


def context_of(job, split):
    return TrainingContext(
        split, job.task.scale(job.settings.loss, split.train.ratings), "cpu", True
    )


def untrained(model, task="rating", **chosen):
    """With every weight random, so that no term is zero by accident."""
    job, split = shop_job(model, task, **chosen)
    torch.manual_seed(0)
    encoding = encode(split, job.settings.bucket_size, job.settings.features)
    built = job.model(encoding, job.settings, job.task, split.history).eval()
    if isinstance(built, CustomModel | NeedsTimes):
        list(learner_for(built, context_of(job, split)).epoch(1))
    if isinstance(built, EmbeddingModel):
        for weights in (built.vectors[1:], built.biases[1:], *built.parameters()):
            weights.data.normal_(0, 0.3)
    return built


def learner_of(model, compiled=True, task="rating", **chosen):
    """For an `untrained` model."""
    built, (job, split) = untrained(model, task, **chosen), shop_job(model, task, **chosen)
    return TableLearner(built.train(), replace(context_of(job, split), compiled=compiled))


def take_step(learner, keys):
    """One, on all of these rows. Returns the mean loss."""
    columns = (keys, *learner.model.slots(keys), torch.linspace(-1, 1, len(keys)))
    return float(learner._train(columns, len(keys))) / len(keys)


def restored(outcome, job, split):
    model = job.model(outcome.encoding, job.settings, job.task, split.history).eval()
    model.set_state({name: torch.tensor(array) for name, array in outcome.weights.items()})
    return model


def every_score(model, queries):
    return model.scorer().every_score(np.asarray(queries, np.int32))


def lists_of(scores, k, counts=None, **more):
    """Of [queries, items] scores, with every item listable."""
    counts = np.zeros(scores.shape[1], int) if counts is None else counts
    return Cut(k, np.ones(len(counts), bool), TieOrder(counts), **more)(np.float32(scores).copy())


def assert_same_weights(one, other, tolerance=0.0):
    assert one.weights.keys() == other.weights.keys()
    for name, values in one.weights.items():
        np.testing.assert_allclose(values, other.weights[name], 0, tolerance, err_msg=name)
