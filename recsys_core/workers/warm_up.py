"""Pay for compilation and first calls before anyone is waiting."""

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

# Between them these reach every kernel.
WARM_UP_RUNS: tuple[tuple[str, str, dict[str, Any]], ...] = (
    ("nfm", "rating", {"batch_norm": True, "dropout": 0.1}),
    ("neumf", "ranking", {"batch_norm": True, "negatives": 12, "batch_size": 4096}),
    ("two-tower", "ranking", {}),
    ("bayes-fm", "like", {}),
    ("ials", "ranking", {}),
)


def needs_warm_up(model: str) -> bool:
    """A model that fits itself in one go uses none of these kernels."""
    kind = MODELS.get(model, Model)
    return not issubclass(kind, CustomModel) or issubclass(kind, ResumableModel)


def warm_up() -> None:
    """Load or compile every kernel by training a few tiny runs."""
    data = generate_shop(200)
    for key, task, own in WARM_UP_RUNS:
        protocol = Protocol.from_options(data.summary, {"task": task})
        chosen = {"epochs": 1, "batch_size": 256} | own
        used = resolve(MODELS[key], data.summary, protocol.task, chosen)
        for _ in train(Job.of(MODELS[key], used, protocol.task), split_dataset(data, protocol)):
            pass
