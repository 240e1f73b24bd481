"""Pay for compilation and first calls before anyone is waiting."""

from collections import deque
from collections.abc import Callable
from functools import cache
from typing import Any

from recsys_core.contract.custom_model import CustomModel, ResumableModel
from recsys_core.contract.model import Model
from recsys_core.readers.builtin.shop import generate_shop
from recsys_core.registry.defaults import resolve
from recsys_core.registry.models import MODELS
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from recsys_core.training.job import Job
from recsys_core.training.loop import train

# Between them these reach every kernel. The first three are the race that the app opens on.
WARM_UP_RUNS: tuple[tuple[str, str, dict[str, Any]], ...] = (
    ("mf", "ranking", {"loss": "cross-entropy"}),
    ("mlp", "ranking", {"loss": "cross-entropy"}),
    ("nfm", "ranking", {"loss": "cross-entropy", "pretrain": False}),
    ("nfm", "rating", {"batch_norm": True, "dropout": 0.1}),
    ("neumf", "ranking", {"batch_norm": True, "negatives": 12, "batch_size": 4096}),
    ("two-tower", "ranking", {}),
    ("bayes-fm", "like", {}),
    ("ials", "ranking", {}),
)
_tiny_shop = cache(lambda: generate_shop(200))


def needs_warm_up(model: str) -> bool:
    """A model that fits itself in one go uses none of these kernels."""
    kind = MODELS.get(model, Model)
    return not issubclass(kind, CustomModel) or issubclass(kind, ResumableModel)


class WarmUp:
    """Loads or compiles the kernels by training tiny runs, and can stop between any two."""

    def __init__(self, place: int = 0) -> None:
        """Each worker starts at its own `place` in the list, so that they share the compiling."""
        self._left = deque(WARM_UP_RUNS)
        self._left.rotate(-place)

    def go_on(self, until: Callable[[], bool] = lambda: False) -> None:
        while self._left and not until():
            _train_tiny(*self._left.popleft())


def warm_up() -> None:
    WarmUp().go_on()


def _train_tiny(key: str, task: str, own: dict[str, Any]) -> None:
    data = _tiny_shop()
    protocol = Protocol.from_options(data.summary, {"task": task})
    chosen = {"epochs": 1, "batch_size": 256} | own
    used = resolve(MODELS[key], data.summary, protocol.task, chosen)
    for _ in train(Job.of(MODELS[key], used, protocol.task), split_dataset(data, protocol)):
        pass
