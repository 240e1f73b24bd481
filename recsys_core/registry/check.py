"""What every model must do. `rc.check_model` holds a user's class to it, and the tests ours."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import safetensors.numpy
import torch

from recsys_core.contract.abilities import history_on_test
from recsys_core.contract.model import Model
from recsys_core.data.dataset import Dataset
from recsys_core.errors import PluginError
from recsys_core.evaluation.evaluator import evaluator_for
from recsys_core.readers.builtin.shop import generate_shop
from recsys_core.registry.defaults import resolve
from recsys_core.registry.plugins import check_declarations, own_errors
from recsys_core.scoring.scorers import EveryItem, score
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import UNKNOWN, Split, split_dataset
from recsys_core.training.job import Job
from recsys_core.training.loop import train
from recsys_core.training.records import Outcome

SHORT_RUN = {"epochs": 3, "batch_size": 512, "dropout": 0.2, "features": ("all",)}


def check_model(model: type[Model]) -> None:
    """Train briefly on generated data for each task. Raises `InputError` at the first broken rule.

    Args:
        model: A class of your own. Nothing of it is stored.

    >>> class Dot(rc.EmbeddingModel):
    ...     def forward(self, fields):
    ...         return self.offset + fields.vectors.prod(1).sum(1)
    >>> rc.check_model(Dot)
    """
    check_declarations(model)
    data = generate_shop(3000, 120, 80)
    for task in model.tasks:
        with torch.random.fork_rng(devices=[]):
            _check_on(model, data, task)


def _check_on(model: type[Model], data: Dataset, task: str) -> None:
    protocol = Protocol.from_options(data.summary, {"task": task})
    job = Job.of(model, resolve(model, data.summary, protocol.task, SHORT_RUN), protocol.task)
    split = split_dataset(data, protocol)
    keys = split.test.keys
    unknown = np.array([[UNKNOWN, 0], [0, UNKNOWN], [UNKNOWN, UNKNOWN]], np.int32)

    @contextmanager
    def rule(text: str) -> Iterator[Callable[[object], None]]:
        """The block breaks it by raising, or by a false `require`."""
        failure, required = f"{model.__name__} fails on the {task} task: {text}.", list[object]()
        with own_errors(failure):
            yield required.append
        if not all(required):
            raise PluginError(failure)

    with rule("it must train to the end"):
        outcome = _trained(job, split)
    figures = outcome.result["test"]
    with rule("all that it learns must be saved, as parameters, buffers or self.arrays") as require:
        restored = _restored(job, split, outcome)
        scores = score(restored, keys)
        require(np.isfinite(scores).all())
    with rule("scoring twice must give the same scores, so dropout must be off") as require:
        require(_close(score(restored, keys), scores))
    with rule("a row's score must not depend on the rows beside it") as require:
        require(_close([score(restored, row[None])[0] for row in keys[:5]], scores[:5]))
    with rule("its saved state must give the figures that it reported") as require:
        again = evaluator_for(split.final, "test", outcome.scale)(restored).values
        require(_close(list(again.values()), list(figures.values())))
    with rule("the scores of the whole catalogue must be those of its pairs") as require:
        own, by_pairs = restored.scorer(), EveryItem(restored)
        require(_close(own.every_score(keys[:3]), by_pairs.every_score(keys[:3])))
    with rule("unknown users and items must get finite scores") as require:
        require(np.isfinite(score(restored, unknown)).all())
    advice = "draw from torch, or use self.settings.seed"
    with rule(f"one seed must give the same figures; {advice}") as require:
        require(_trained(job, split).result["test"] == figures)


def _trained(job: Job, split: Split) -> Outcome:
    *_, outcome = train(job, split)
    assert isinstance(outcome, Outcome)
    return outcome


def _restored(job: Job, split: Split, outcome: Outcome) -> Model:
    arrays = {name: np.asarray(array, order="C") for name, array in outcome.weights.items()}
    saved = safetensors.numpy.load(safetensors.numpy.save(arrays))
    model = job.model(outcome.encoding, job.settings, job.task, history_on_test(job.model, split))
    model.set_state({name: torch.tensor(array) for name, array in saved.items()})
    return model.eval()


def _close(one: np.typing.ArrayLike, other: np.typing.ArrayLike) -> bool:
    return np.allclose(one, other, rtol=1e-4, atol=2e-4)
