"""Recsys Arena: learn which recommender model suits your data.

The names in `__all__` are the public interface. Every module is private.
"""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

from recsys_core.errors import ArenaError, InputError

if TYPE_CHECKING:
    from recsys_core.api import auto, compare, sweep, tune
    from recsys_core.data.parts import split
    from recsys_core.data.reading_warnings import load
    from recsys_core.models.contract import check_model
    from recsys_core.models.custom_model import CustomModel
    from recsys_core.models.embedding_model import EmbeddingModel
    from recsys_core.models.layers import Tower, bi_interaction
    from recsys_core.models.module_model import ModuleModel
    from recsys_core.serving.export import load_model
    from recsys_core.settings import Setting

# Optuna and pooch import tqdm, which warns in a notebook about a bar that is never shown.
warnings.filterwarnings("ignore", "IProgress not found")

__version__ = "1.1.0"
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
    "load": "data.reading_warnings",
    "split": "data.parts",
    "auto": "api",
    "compare": "api",
    "sweep": "api",
    "tune": "api",
    "load_model": "serving.export",
    "EmbeddingModel": "models.embedding_model",
    "ModuleModel": "models.module_model",
    "CustomModel": "models.custom_model",
    "Tower": "models.layers",
    "bi_interaction": "models.layers",
    "Setting": "settings",
    "check_model": "models.contract",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
