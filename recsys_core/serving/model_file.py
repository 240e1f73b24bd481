"""An exported model: one file that holds all it needs."""

import hashlib
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from recsys_core.contract.model import Model
from recsys_core.contract.versions import is_plugin, version_of
from recsys_core.data.dataset import Catalogue, Feature, ReadAs
from recsys_core.errors import InputError
from recsys_core.outputs import OutputKind
from recsys_core.registry.models import MODELS
from recsys_core.registry.plugins import defined_models, key_of
from recsys_core.scoring.exclusions import Exclusions
from recsys_core.serving.file_format import Contents, Format
from recsys_core.serving.inner_knn import knn_arrays
from recsys_core.serving.origin import Origin
from recsys_core.serving.trained_model import RatingRange, TrainedModel, build_model
from recsys_core.serving.weights import Fitted
from recsys_core.splits.history import History
from recsys_core.tasks import Task
from recsys_core.training.records import Arrays

MODEL_FILE = Format(
    "recsys-arena/model", 4, "model file", "`recsys export` writes one.", InputError
)
MODEL = OutputKind("a model file", MODEL_FILE.recognises)
ID_DIGITS = 12
LIST_KEYS = ("user_ids", "item_ids", "titles")
PAIRS = ("held_out", "before_test", "disliked")
FEATURE_KEYS = ("side", "column", "kind", "values")


def write_model(trained: TrainedModel, path: Path) -> None:
    MODEL.check(path)
    model, catalogue = trained.model, trained.catalogue
    weights = {name: tensor.numpy() for name, tensor in model.get_state().items()}
    about, arrays = Fitted(weights, model.encoding, trained.scale).pack()
    # Every setting is written, so that later defaults cannot change the model.
    about |= {"model": trained.key, "settings": model.settings.to_dict()}
    about |= {"plugin": version_of(type(model))} if is_plugin(type(model)) else {}
    about |= {key: getattr(catalogue, key) for key in LIST_KEYS}
    about["new_ids"] = [trained.new_users, trained.new_items]
    about |= {"admitted": list(trained.admitted)} if trained.admitted else {}
    about |= {"refit_of": trained.refit_of, "event_weights": trained.event_weights}
    about |= {"ratings": trained.ratings._asdict(), "read_as": vars(trained.read_as)}
    about["origin"] = vars(trained.origin)
    about["features"] = [
        {key: getattr(feature, key) for key in FEATURE_KEYS} for feature in catalogue.features
    ]
    histories = {"training": trained.history}
    if model.history is not trained.history:
        histories["read"] = model.history
    pairs = {name: history.seen for name, history in histories.items()}
    for name, had in (pairs | {name: getattr(trained.exclusions, name) for name in PAIRS}).items():
        arrays |= {f"{name}/starts": had.indptr, f"{name}/items": had.indices}
    arrays |= {f"{n}/weights": h.weights for n, h in histories.items() if h.weights is not None}
    arrays |= {f"knn/{name}": array for name, array in knn_arrays(trained).items()}
    MODEL_FILE.write(path, about, arrays | {"crowd": trained.fallback})


def read_model(path: Path, content: bytes | None = None) -> TrainedModel:
    with MODEL_FILE.open(path, content) as contents:
        about = contents.about()
        key, kind = about["model"], _model_class(about, path)
        features = [Feature(**feature) for feature in about["features"]]
        catalogue = Catalogue(**{name: about[name] for name in LIST_KEYS}, features=features)
        history = _history(contents.under("training/"), catalogue)
        read = _history(more, catalogue) if (more := contents.under("read/")) else history
        fitted = Fitted.unpack(about, contents)
        model = build_model(kind, about["settings"], fitted, read)
        exclusions = _exclusions(contents, catalogue, history, fitted.scale.task)
        fallback, ratings = contents["crowd"], RatingRange(**about["ratings"])
        new_users, new_items = about.get("new_ids", (0, 0))  # version 1 has none of these
        weights, read_as = about.get("event_weights", {}), ReadAs(**about.get("read_as", {}))
        admitted, origin = about.get("admitted", ()), Origin(**about.get("origin", {}))
        later = new_users, new_items, about.get("refit_of"), weights, read_as, admitted, origin
        given = key, model, fitted.scale, catalogue, history, exclusions, fallback, ratings, *later
        return TrainedModel(*given, stored_knn=contents.under("knn/"))


def file_id(path: Path) -> str:
    """The start of its SHA-256, by which every copy of a service names the same file alike."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:ID_DIGITS]


def content_id(content: bytes) -> str:
    """`file_id`, of a file that has been read."""
    return hashlib.sha256(content).hexdigest()[:ID_DIGITS]


def _model_class(about: dict[str, Any], path: Path) -> type[Model]:
    """The file names a model, and never any code: a plug-in's class must be defined already."""
    key, version = about["model"], about.get("plugin")
    if not version:
        if key in MODELS:
            return MODELS[key]
        raise InputError(
            f"{path} holds a model that this Recsys Arena lacks ({key}). Upgrade to use it."
        )
    defined = [model for model in defined_models() if key_of(model) == key]
    if not defined:
        raise InputError(f"{path} holds the plug-in {key}. Import or define its class first.")
    if same := [model for model in defined if version_of(model) == version]:
        return same[-1]
    warnings.warn(f"The code of {key} has changed since {path} was trained.", stacklevel=4)
    return defined[-1]


def _history(arrays: Arrays, catalogue: Catalogue) -> History:
    seen = _pairs(arrays, catalogue)
    rankable = np.bincount(seen.indices, minlength=seen.shape[1]) > 0
    return History(seen, rankable, arrays.get("weights"))


def _exclusions(
    contents: Contents, catalogue: Catalogue, history: History, task: Task
) -> Exclusions:
    """Before version 3, a file did not tell its held-out rows apart."""
    pairs = {n: _pairs(arrays, catalogue) for n in PAIRS if (arrays := contents.under(f"{n}/"))}
    nothing = sparse.csr_array(history.seen.shape, dtype=bool)
    older = {"before_test": pairs["held_out"], "disliked": nothing}
    return Exclusions(task.lists_repeats, history.seen, **older | pairs)


def _pairs(arrays: Arrays, catalogue: Catalogue) -> sparse.csr_array:
    items, starts = arrays["items"], arrays["starts"]
    shape = len(catalogue.user_ids), len(catalogue.item_ids)
    pairs = sparse.csr_array((np.ones(len(items), bool), items, starts), shape)
    pairs.check_format()
    return pairs
