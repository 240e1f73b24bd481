"""What the shared layers and their compiled forms know of each other. It needs no numba."""

from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple

from torch import nn

if TYPE_CHECKING:
    from recsys_core.kernels.compiled_layers import CompiledLayers

# Set during a training step on the CPU. At any other time the layers are plain PyTorch.
COMPILED: "ContextVar[CompiledLayers | None]" = ContextVar("compiled_layers", default=None)


class Stage(NamedTuple):
    """Layers that follow each other in this order. Any may be missing."""

    linear: nn.Linear | None = None
    norm: nn.BatchNorm1d | None = None
    activation: str | None = None
    dropout: nn.Dropout | None = None
