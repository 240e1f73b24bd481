"""Where a run trains. `auto` takes a GPU only if it works, and only for a model that fits."""

from recsys_core.errors import InputError
from recsys_core.workers import gpu


def chosen_device(name: str) -> str:
    if name == "cpu":
        return name
    found = gpu.for_training()
    if name == "cuda" and not found:
        raise InputError(
            "PyTorch finds no CUDA device where runs train.", "device", ["auto", "cpu"]
        )
    return "cuda" if found and (name == "cuda" or not found.fault) else "cpu"


def usable_gpu_bytes() -> float:
    found = gpu.for_training()
    return found.usable_bytes if found else 0


def passed_over_gpu() -> list[str]:
    if (found := gpu.for_training()) and found.fault:
        return [f"Training is on the CPU, as a trial step failed on the GPU: {found.fault}."]
    return []
