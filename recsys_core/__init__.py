"""Recsys Arena: learn which recommender model suits your data.

The names in `__all__` are the public interface. Every module is private.
"""

import warnings
from importlib import import_module
from typing import Any

from recsys_core.errors import ArenaError, InputError
from recsys_core.version import __version__ as __version__

# Optuna and pooch import tqdm, which warns in a notebook about a bar that is never shown.
warnings.filterwarnings("ignore", "IProgress not found")

# Imported on first use: PyTorch takes seconds, and reading data does not need it.
_HOMES = {
    "load": "api.reading",
    "split": "api.reading",
    "ab_test_size": "api.reading",
    "auto": "api.training",
    "compare": "api.training",
    "sweep": "api.training",
    "tune": "api.training",
    "load_model": "serving.recommender",
    "EmbeddingModel": "contract.embedding_model",
    "ModuleModel": "contract.module_model",
    "CustomModel": "contract.custom_model",
    "Tower": "contract.layers",
    "bi_interaction": "contract.layers",
    "Setting": "settings",
    "check_model": "registry.check",
}
__all__ = ["ArenaError", "InputError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
