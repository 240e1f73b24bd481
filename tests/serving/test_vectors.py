import numpy as np
import pytest

from recsys_core.errors import InputError
from recsys_core.evaluation import evaluator
from recsys_core.registry.models import MODELS
from recsys_core.scoring import lists
from recsys_core.scoring.scorers import EveryItem, Vectors

INNER_PRODUCTS = {"bias", "logistic", "mf", "fm", "gmf", "bayes-fm", "two-tower", "ials"}
INNER_PRODUCTS |= {"lightgcn", "sasrec"}


@pytest.mark.parametrize("key", MODELS)
def test_vectors_give_the_top_ten_or_are_refused(trained, key):
    uses = {"features": ("all",)} if MODELS[key].takes("features") else {}
    model = trained(key, **uses).model
    if not isinstance(model._trained.scorer, Vectors):
        assert key not in INNER_PRODUCTS
        with pytest.raises(InputError, match="no inner product"):
            model.vectors()
        return
    users, items = model.vectors("user"), model.vectors("item")
    products = users.to_numpy() @ items.to_numpy().T
    top = model.recommend(users.index, exclude="nothing")
    listed = products[users.index.get_indexer(top["user"]), items.index.get_indexer(top["item"])]
    assert listed.reshape(-1, 10) == pytest.approx(-np.sort(-products)[:, :10], abs=1e-4)
    predicted = model.predict(users.index[0], items.index)["score"]
    scale = model._trained.scale
    own = (
        products[0].clip(scale.low, scale.high)
        if scale.is_linear
        else scale.predictions(products[0])
    )
    assert own == pytest.approx(predicted.to_numpy(), abs=1e-4)


def test_the_released_embeddings_keep_their_columns(trained):
    assert list(trained("mf").model.embeddings()) == [f"factor_{n}" for n in range(1, 9)]


@pytest.mark.parametrize(
    "key", [key for key in sorted(INNER_PRODUCTS) if "ranking" in MODELS[key].tasks]
)
def test_judging_by_vectors_gives_the_figures_of_judging_by_scores(trained, key, monkeypatch):
    run = trained(key, "ranking", **{"features": ("all",)} if MODELS[key].takes("features") else {})
    model = run.model._trained
    monkeypatch.setattr(lists, "SCORES_PER_BLOCK", 1000)
    assert isinstance(model.scorer, Vectors)
    monkeypatch.setattr(type(model.model), "scorer", lambda model: EveryItem(model))
    judged = evaluator.evaluator_for(run.split, "test", model.scale)(model.model)
    assert judged.values == pytest.approx(run.outcome.result["test"], abs=1e-6)
