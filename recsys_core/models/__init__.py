"""The registry. A new model is one file and one line here."""

from recsys_core.errors import InputError
from recsys_core.models.base import Model
from recsys_core.models.bayes_fm import BayesianFM
from recsys_core.models.bias import Biases
from recsys_core.models.deepfm import DeepFM
from recsys_core.models.ease import EASE
from recsys_core.models.fm import FactorizationMachine
from recsys_core.models.gmf import GMF
from recsys_core.models.mf import MatrixFactorization
from recsys_core.models.mlp import MLP
from recsys_core.models.neumf import NeuMF
from recsys_core.models.nfm import NFM
from recsys_core.models.popular import Popular
from recsys_core.models.two_tower import TwoTower
from recsys_core.models.wide_deep import WideAndDeep

MODELS: dict[str, type[Model]] = {
    "bias": Biases,
    "popular": Popular,
    "mf": MatrixFactorization,
    "fm": FactorizationMachine,
    "gmf": GMF,
    "mlp": MLP,
    "neumf": NeuMF,
    "nfm": NFM,
    "wide-deep": WideAndDeep,
    "deepfm": DeepFM,
    "two-tower": TwoTower,
    "ease": EASE,
    "bayes-fm": BayesianFM,
}

BASELINES = {"rating": "bias", "like": "bias", "ranking": "popular"}
DEFAULT_LINE_UPS = {
    "rating": ("bias", "mf", "neumf", "nfm", "wide-deep"),
    "like": ("bias", "mf", "neumf", "nfm", "wide-deep"),
    "ranking": ("popular", "mf", "two-tower", "neumf"),
}


def models_for(task: str) -> list[str]:
    return [key for key, model in MODELS.items() if task in model.tasks]


def check_model(name: str, task: str) -> str:
    key = name.strip().lower().replace("_", "-")
    if key not in MODELS:
        raise InputError(f"There is no model called {name!r}. There are: {', '.join(MODELS)}.")
    if task not in MODELS[key].tasks:
        raise InputError(
            f"{key} cannot do the {task} task. These can: {', '.join(models_for(task))}."
        )
    return key
