"""What every model must do. `rc.check_model` holds a user's class to it, and the tests ours."""

from collections.abc import Callable
from functools import cached_property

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
from recsys_core.splits.split import UNKNOWN, split_dataset
from recsys_core.training.job import Job
from recsys_core.training.loop import train
from recsys_core.training.records import Outcome

SHORT_RUN = {"epochs": 3, "batch_size": 512, "dropout": 0.2, "features": ("all",)}


def check_model(model: type[Model]) -> None:
    """Train the class briefly on generated data, for each of its tasks. Nothing is stored.

    Raises `InputError` with the first rule that it breaks.
    """
    check_declarations(model)
    data = generate_shop(3000, 120, 80)
    for task in model.tasks:
        with torch.random.fork_rng(devices=[]):
            trial = _Trial(model, data, task)
            for rule, holds in trial.rules().items():
                failure = f"{model.__name__} fails on the {task} task: {rule}."
                with own_errors(failure):
                    held = holds()
                if not held:
                    raise PluginError(failure)


class _Trial:
    def __init__(self, model: type[Model], data: Dataset, task: str) -> None:
        protocol = Protocol.from_options(data.summary, {"task": task})
        settings = resolve(model, data.summary, protocol.task, SHORT_RUN)
        self.job, self.split = Job.of(model, settings, protocol.task), split_dataset(data, protocol)

    def rules(self) -> dict[str, Callable[[], object]]:
        keys = self.split.test.keys
        unknown = np.array([[UNKNOWN, 0], [0, UNKNOWN], [UNKNOWN, UNKNOWN]], np.int32)
        return {
            "it must train to the end": lambda: self.outcome,
            "all that it learns must be saved, as parameters, buffers or self.arrays": (
                lambda: self.restored and np.isfinite(score(self.restored, keys)).all()
            ),
            "scoring twice must give the same scores, so dropout must be off": lambda: _close(
                score(self.restored, keys), score(self.restored, keys)
            ),
            "a row's score must not depend on the rows beside it": lambda: _close(
                np.concatenate([score(self.restored, row[None]) for row in keys[:5]]),
                score(self.restored, keys)[:5],
            ),
            "its saved state must give the figures that it reported": self._reports_truly,
            "the scores of the whole catalogue must be those of its pairs": self._catalogue_agrees,
            "unknown users and items must get finite scores": (
                lambda: np.isfinite(score(self.restored, unknown)).all()
            ),
            "one seed must give the same figures; draw from torch, or use self.settings.seed": (
                lambda: self._train().result["test"] == self.outcome.result["test"]
            ),
        }

    @cached_property
    def outcome(self) -> Outcome:
        return self._train()

    @cached_property
    def restored(self) -> Model:
        job, outcome = self.job, self.outcome
        arrays = {name: np.asarray(array, order="C") for name, array in outcome.weights.items()}
        saved = safetensors.numpy.load(safetensors.numpy.save(arrays))
        history = history_on_test(job.model, self.split)
        model = job.model(outcome.encoding, job.settings, job.task, history)
        model.set_state({name: torch.tensor(array) for name, array in saved.items()})
        return model.eval()

    def _train(self) -> Outcome:
        *_, outcome = train(self.job, self.split)
        assert isinstance(outcome, Outcome)
        return outcome

    def _reports_truly(self) -> bool:
        again = evaluator_for(self.split.final, "test", self.outcome.scale)(self.restored).values
        return _close(list(again.values()), list(self.outcome.result["test"].values()))

    def _catalogue_agrees(self) -> bool:
        queries = self.split.test.keys[:3]
        own, by_pairs = self.restored.scorer(), EveryItem(self.restored)
        return _close(own.every_score(queries), by_pairs.every_score(queries))


def _close(one: np.typing.ArrayLike, other: np.typing.ArrayLike) -> bool:
    return np.allclose(one, other, rtol=1e-4, atol=2e-4)
