"""A fast path holds while the score is the same, however that is written, and no longer."""

import numpy as np
import pytest

import recsys_core as rc
from recsys_core.contract.fast_paths import is_fm
from recsys_core.models.fm import FactorizationMachine, fm
from recsys_core.registry.models import MODELS
from recsys_core.scoring.scorers import EveryItem
from tests.training.builders import every_score, restored, run, shop_job, untrained

QUICK = ["bias", "mf", "fm", "gmf", "mlp", "neumf", "nfm", "deepfm", "two-tower"]
QUERIES = np.array([[3, 0], [5, 0]], np.int32)
EDITS = {
    "scaled": lambda self, fields: self.offset + 1.001 * fm(fields),
    "no offset": lambda self, fields: fm(fields),
    "no pairs": lambda self, fields: self.offset + fields.linear,
    "by id": lambda self, fields: self.offset + fm(fields) + fields.index[:, 1] % 2,
}


def is_quick(model):
    scorer = model.scorer()
    return not isinstance(scorer, EveryItem) or scorer.of_queries is not None


@pytest.mark.parametrize("key", QUICK)
@pytest.mark.parametrize("chosen", [{}, {"features": ("all",), "batch_norm": True}, {"layers": ()}])
def test_a_built_in_network_passes_its_own_check(key, chosen):
    chosen = chosen | {"epochs": 1, "batch_size": 512}
    trained = restored(run(key, "ranking", **chosen)[-1], *shop_job(key, "ranking", **chosen))
    for model in untrained(key, **chosen), trained:
        assert is_quick(model) and is_fm(model) == (key in ("bias", "mf", "fm"))


def test_the_same_score_in_other_words_keeps_its_fast_paths(monkeypatch):
    monkeypatch.setattr(FactorizationMachine, "forward", lambda m, fields: fm(fields) + m.offset)
    assert is_fm(untrained("mf")) and is_quick(untrained("mf"))


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_to_fms_score_ends_its_fast_paths(edit, monkeypatch):
    monkeypatch.setattr(FactorizationMachine, "forward", EDITS[edit])
    assert not is_fm(untrained("mf")) and not is_quick(untrained("mf"))


@pytest.mark.parametrize("key", QUICK[2:])
def test_an_edited_network_is_listed_by_its_forward(key, monkeypatch):
    before, forward = every_score(untrained(key), QUERIES), MODELS[key].forward
    monkeypatch.setattr(MODELS[key], "forward", lambda self, fields: 2 * forward(self, fields))
    np.testing.assert_allclose(every_score(untrained(key), QUERIES), 2 * before, 1e-4, 1e-4)


def test_an_edited_fm_is_trained_and_explained_by_its_forward(monkeypatch):
    monkeypatch.setattr(FactorizationMachine, "forward", lambda m, f: m.offset + 1 + 0 * f.linear)
    model = rc.compare("shop:400", "mf", epochs=2)["mf"]
    assert not model._trained.model.biases.any()  # which FM's kernel would have moved
    assert model.explain("C1", "P1").kind == "neighbours"


def test_a_subclass_is_not_trusted_with_a_change_that_a_probe_could_miss():
    class Capped(FactorizationMachine):
        def forward(self, fields):
            return super().forward(fields).clamp(max=1000)

    assert not is_fm(untrained(Capped)) and not is_quick(untrained(Capped))
