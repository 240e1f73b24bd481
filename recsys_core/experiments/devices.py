"""Where a run trains. `auto` takes a GPU only if it works, and only for a model that fits."""

from functools import cache

import torch

from recsys_core.errors import InputError

USABLE_MEMORY_SHARE = 0.8


def chosen_device(name: str) -> str:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA device here.", "device", ["auto", "cpu"])
    if name == "auto":
        return "cuda" if torch.cuda.is_available() and not gpu_fault() else "cpu"
    return name


@cache
def gpu_fault() -> str:
    """What one small step raises, if anything. PyTorch also lists cards that it cannot use."""
    try:
        table = torch.ones(4, 4, device="cuda", requires_grad=True)
        (table[[0, 2]] @ table).sum().backward()
        torch.cuda.synchronize()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return ""


def usable_gpu_bytes() -> float:
    """Of its whole memory: what is free changes by the second, and a run's id names its device."""
    return USABLE_MEMORY_SHARE * torch.cuda.get_device_properties(0).total_memory


def passed_over_gpu() -> list[str]:
    if torch.cuda.is_available() and (fault := gpu_fault()):
        return [f"Training is on the CPU, as a trial step failed on the GPU: {fault}."]
    return []
