"""Recsys Arena: learn which recommender model suits your data.

The names in `__all__` are the public interface. Every module is private.
"""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

from recsys_core.errors import ArenaError, InputError
from recsys_core.version import __version__ as __version__

if TYPE_CHECKING:
    from recsys_core.api.reading import load, split
    from recsys_core.api.training import auto, compare, sweep, tune
    from recsys_core.contract.custom_model import CustomModel
    from recsys_core.contract.embedding_model import EmbeddingModel
    from recsys_core.contract.layers import Tower, bi_interaction
    from recsys_core.contract.module_model import ModuleModel
    from recsys_core.registry.check import check_model
    from recsys_core.serving.export import load_model
    from recsys_core.settings import Setting

# Optuna and pooch import tqdm, which warns in a notebook about a bar that is never shown.
warnings.filterwarnings("ignore", "IProgress not found")

__all__ = [
    "ArenaError",
    "CustomModel",
    "EmbeddingModel",
    "InputError",
    "ModuleModel",
    "Setting",
    "Tower",
    "auto",
    "bi_interaction",
    "check_model",
    "compare",
    "load",
    "load_model",
    "split",
    "sweep",
    "tune",
]

# Imported on first use: PyTorch takes seconds, and reading data does not need it.
_HOMES = {
    "load": "api.reading",
    "split": "api.reading",
    "auto": "api.training",
    "compare": "api.training",
    "sweep": "api.training",
    "tune": "api.training",
    "load_model": "serving.export",
    "EmbeddingModel": "contract.embedding_model",
    "ModuleModel": "contract.module_model",
    "CustomModel": "contract.custom_model",
    "Tower": "contract.layers",
    "bi_interaction": "contract.layers",
    "Setting": "settings",
    "check_model": "registry.check",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
