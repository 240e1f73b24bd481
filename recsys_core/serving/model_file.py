"""An exported model: one file that holds all it needs."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy import sparse

from recsys_core.data.dataset import Catalogue, Feature
from recsys_core.data.history import History
from recsys_core.errors import InputError
from recsys_core.models import MODELS
from recsys_core.serving.archive import Contents, Format
from recsys_core.serving.trained import RatingRange, Trained, build_model
from recsys_core.serving.weights import Fitted

MODEL_FILE = Format(
    "recsys-arena/model", 1, "model file", "`recsys export` writes one.", InputError
)
LIST_KEYS = ("user_ids", "item_ids", "titles")
FEATURE_KEYS = ("side", "column", "kind", "values")


def write_model(trained: Trained, path: Path) -> None:
    model, catalogue = trained.model, trained.catalogue
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    about, arrays = Fitted(weights, model.encoding, trained.scale).pack()
    # Every setting is written, so that later defaults cannot change the model.
    about |= {"model": trained.key, "settings": asdict(model.settings)}
    about |= {key: getattr(catalogue, key) for key in LIST_KEYS}
    about["ratings"] = trained.ratings._asdict()
    about["features"] = [
        {key: getattr(feature, key) for key in FEATURE_KEYS} for feature in catalogue.features
    ]
    for name, had in ("training", trained.history.seen), ("held_out", trained.held_out):
        arrays |= {f"{name}/starts": had.indptr, f"{name}/items": had.indices}
    MODEL_FILE.write(path, about, arrays | {"crowd": trained.crowd})


def read_model(path: Path) -> Trained:
    with MODEL_FILE.open(path) as contents:
        about = contents.about()
        if (key := about["model"]) not in MODELS:
            raise InputError(
                f"{path} holds a model that this Recsys Arena lacks ({key}). Upgrade to use it."
            )
        features = [Feature(**feature) for feature in about["features"]]
        catalogue = Catalogue(**{name: about[name] for name in LIST_KEYS}, features=features)
        seen, held_out = (_pairs(contents, name, catalogue) for name in ("training", "held_out"))
        history = History(seen, np.bincount(seen.indices, minlength=seen.shape[1]) > 0)
        fitted = Fitted.unpack(about, contents)
        model = build_model(key, about["settings"], fitted, history)
        crowd, ratings = contents["crowd"], RatingRange(**about["ratings"])
        return Trained(key, model, fitted.scale, catalogue, history, held_out, crowd, ratings)


def _pairs(contents: Contents, name: str, catalogue: Catalogue) -> sparse.csr_array:
    items, starts = contents[f"{name}/items"], contents[f"{name}/starts"]
    shape = len(catalogue.user_ids), len(catalogue.item_ids)
    pairs = sparse.csr_array((np.ones(len(items), bool), items, starts), shape)
    pairs.check_format()
    return pairs
