"""Whether a run trains on the GPU, and how much of it each one needs."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import torch

from recsys_core.errors import InputError
from recsys_core.registry.defaults import bytes_needed
from recsys_core.registry.models import MODELS
from recsys_core.settings import Settings
from recsys_core.store.runs import Plan
from recsys_core.store.store import Store

USABLE_MEMORY_SHARE = 0.8


class Gpu(NamedTuple):
    # Of its whole memory: what is free changes by the second, and a run's id names its device.
    usable_bytes: float
    fault: str = ""  # what one small step raised. PyTorch also lists cards that it cannot use


@cache
def own_gpu() -> Gpu | None:
    if not torch.cuda.is_available():
        return None
    try:
        _trial_step()
        return Gpu(USABLE_MEMORY_SHARE * torch.cuda.get_device_properties(0).total_memory)
    except (RuntimeError, AssertionError) as error:
        return Gpu(0, str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__)


for_training: Callable[[], Gpu | None] = own_gpu  # or a Ray cluster's, while one is connected


def share_needed(store: Store, plan: Plan) -> float:
    """Of this machine's GPU. A run that is estimated not to fit may try with all of it."""
    model = MODELS.get(plan.model)
    if not (model and model.uses_gpu and (gpu := own_gpu())):
        return 0
    needed = bytes_needed(model, store.datasets.summary(plan.dataset), Settings.of(plan.settings))
    return needed / gpu.usable_bytes if needed < gpu.usable_bytes else 1


def _trial_step() -> None:
    table = torch.ones(4, 4, device="cuda", requires_grad=True)
    (table[[0, 2]] @ table).sum().backward()
    torch.cuda.synchronize()


def chosen_device(name: str) -> str:
    if name == "cpu":
        return name
    found = for_training()
    if name == "cuda" and not found:
        raise InputError(
            "PyTorch finds no CUDA device where runs train.", "device", ["auto", "cpu"]
        )
    return "cuda" if found and (name == "cuda" or not found.fault) else "cpu"
