"""Every model by its key. A new one is one file and one line here."""

import sys
import warnings
from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from recsys_core.contract.model import Model, own_settings
from recsys_core.contract.versions import is_plugin
from recsys_core.errors import InputError
from recsys_core.models.lesson_models import LESSON_MODELS
from recsys_core.registry import plugins
from recsys_core.settings import SPECS, Spec
from recsys_core.tasks import Task

BUILT_IN = {
    "bias": "bias:Biases",
    "popular": "popular:Popular",
    "recent": "recent:Recent",
    "buy-again": "buy_again:BuyAgain",
    "logistic": "logistic:LogisticRegression",
    "mf": "mf:MatrixFactorization",
    "fm": "fm:FactorizationMachine",
    "gmf": "gmf:GMF",
    "mlp": "mlp:MLP",
    "neumf": "neumf:NeuMF",
    "nfm": "nfm:NFM",
    "wide-deep": "wide_deep:WideAndDeep",
    "deepfm": "deepfm:DeepFM",
    "dcn-v2": "dcn_v2:DCNv2",
    "two-tower": "two_tower:TwoTower",
    "ease": "ease:EASE",
    "lightgcn": "lightgcn:LightGCN",
    "sasrec": "sasrec:SASRec",
    "bayes-fm": "bayes_fm:BayesianFM",
    "lightgbm": "lightgbm:LightGBM",
    "item-knn": "item_knn:ItemKNN",
    "rp3beta": "rp3beta:RP3Beta",
    "ials": "ials:IALS",
    "content": "content:Content",
    "reranker": "reranker:Reranker",
}
MODELS: dict[str, type[Model]] = {
    key: resolve_name(f"recsys_core.models.{place}") for key, place in BUILT_IN.items()
}
ENTRY_POINT_GROUP = "recsys_arena.models"
INSTALLED: set[str] = set()  # the keys that came by entry point


def register(models: Iterable[Any]) -> list[str]:
    """Returns their keys. A class takes the place of an earlier one, as in a notebook."""
    added: dict[str, Any] = {}
    for model in dict.fromkeys(models):
        plugins.check_declarations(model)
        if not is_plugin(model) and model not in MODELS.values():
            raise InputError(f"{model.__name__} is a base class. Give a subclass of your own.")
        key = next((key for key in BUILT_IN if MODELS[key] is model), plugins.key_of(model))
        is_reserved = key in (*BUILT_IN, *LESSON_MODELS, "predictions")
        if key in added or (is_reserved and MODELS.get(key) is not model):
            raise InputError(
                f"Another model is called {key}. Rename {model.__name__}, or give it a `key`."
            )
        others = setting_specs(MODELS.keys() - {key})
        for name, own in own_settings(model).items():
            kinds = {own.spec.kind, others.get(name, own.spec).kind}
            if len(kinds) > 1 and kinds != {"whole", "number"}:
                raise InputError(f"Another model's {name} is of another type. Rename this one.")
        added[key] = MODELS[key] = model
    return list(added)


def load_plugins(paths: Iterable[str | Path]) -> None:
    files = dict.fromkeys(Path(path).expanduser().resolve() for path in paths)
    register(model for path in files for model in plugins.models_in_file(path))


def _register_installed() -> None:
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            with redirect_stdout(sys.stderr):  # stdout is for results
                INSTALLED.update(register([entry.load()]))
        except (Exception, SystemExit) as error:  # the other models must go on working
            warnings.warn(f"The installed model {entry.value} is left out: {error}", stacklevel=1)


def model_class(key: str) -> type[Model]:
    """The lessons' models too."""
    return MODELS.get(key) or LESSON_MODELS[key]


def needs_plugin(key: str) -> bool:
    """Whether a new process lacks this model until it is given the user's code."""
    return key not in (*BUILT_IN, *LESSON_MODELS, *INSTALLED)


def not_loaded(key: str) -> str:
    return f"{key} comes from a plug-in that is not loaded. Add --plugin FILE.py, or install it."


def models_for(task: Task) -> list[str]:
    """Those that suit a protocol's task, and so its data: a click table has a task of its own."""
    return [key for key, model in MODELS.items() if not task.refuses(model)]


def model_key(name: str, task: Task) -> str:
    """From a name as someone typed it."""
    key = name.strip().lower().replace("_", "-")
    if key not in MODELS:
        raise InputError(f"There is no model called {name!r}. There are: {', '.join(MODELS)}.")
    if why := task.refuses(MODELS[key]):
        raise InputError(f"{key} {why}. These can: {', '.join(models_for(task))}.")
    return key


def setting_specs(models: Iterable[str] | None = None) -> dict[str, Spec]:
    """The shared settings, then the models' own. Where two declare one name, either's values."""
    specs = dict(SPECS)
    for key in MODELS if models is None else models:
        for name, setting in own_settings(model_class(key)).items():
            one, other = setting.spec, specs.get(name, setting.spec)
            low, high = min(one.low, other.low), max(one.high, other.high)
            choices = tuple(dict.fromkeys(other.choices + one.choices))
            kind = "number" if one.kind == "number" else other.kind
            specs[name] = replace(other, kind=kind, low=low, high=high, choices=choices)
    return specs


_register_installed()
