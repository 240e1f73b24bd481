"""Every model by its key. A new one is one file and one line here."""

from collections.abc import Iterable
from dataclasses import replace
from pkgutil import resolve_name

from recsys_core.errors import InputError
from recsys_core.models.base import Model
from recsys_core.models.lesson_models import LESSON_MODELS
from recsys_core.settings import SPECS, Spec
from recsys_core.tasks import Task

BUILT_IN = {
    "bias": "bias:Biases",
    "popular": "popular:Popular",
    "mf": "mf:MatrixFactorization",
    "fm": "fm:FactorizationMachine",
    "gmf": "gmf:GMF",
    "mlp": "mlp:MLP",
    "neumf": "neumf:NeuMF",
    "nfm": "nfm:NFM",
    "wide-deep": "wide_deep:WideAndDeep",
    "deepfm": "deepfm:DeepFM",
    "two-tower": "two_tower:TwoTower",
    "ease": "ease:EASE",
    "bayes-fm": "bayes_fm:BayesianFM",
}
MODELS: dict[str, type[Model]] = {
    key: resolve_name(f"recsys_core.models.{place}") for key, place in BUILT_IN.items()
}


def model_class(key: str) -> type[Model]:
    """The lessons' models too."""
    return MODELS.get(key) or LESSON_MODELS[key]


def models_for(task: Task) -> list[str]:
    return [key for key, model in MODELS.items() if task.key in model.tasks]


def model_key(name: str, task: Task) -> str:
    """From a name as someone typed it."""
    key = name.strip().lower().replace("_", "-")
    if key not in MODELS:
        raise InputError(f"There is no model called {name!r}. There are: {', '.join(MODELS)}.")
    if key not in (able := models_for(task)):
        raise InputError(f"{key} cannot do the {task.key} task. These can: {', '.join(able)}.")
    return key


def setting_specs(models: Iterable[str] | None = None) -> dict[str, Spec]:
    """The shared settings, then the models' own. Where two declare one name, either's values."""
    specs = dict(SPECS)
    for key in MODELS if models is None else models:
        for name, setting in model_class(key).own_settings().items():
            one, other = setting.spec, specs.get(name, setting.spec)
            low, high = min(one.low, other.low), max(one.high, other.high)
            choices = tuple(dict.fromkeys(other.choices + one.choices))
            specs[name] = replace(other, low=low, high=high, choices=choices)
    return specs
