"""The optional text encoder, with a stand-in for sentence-transformers."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.errors import UnavailableError
from recsys_core.experiments.request import Request
from recsys_core.splits import text_encoder
from recsys_core.splits.text_encoder import cached_vectors, encoder_name
from recsys_core.ui.setup import LINK_SPECS, SWEEPABLE, Setup
from recsys_core.ui.trainings import _read_settings, controls_for
from tests.titled import CUTS, ENGLISH, titled_log

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ADDED = pd.DataFrame({"item": ["new"], "Description": ["a torch"]})


@pytest.fixture
def package(monkeypatch):
    """It knows that a torch is a lantern, which no n-gram tells."""
    module = ModuleType("sentence_transformers")
    module.__spec__, module.loaded, module.read = ModuleSpec(module.__name__, None), [], []
    module.words = ["", *ENGLISH[0], *ENGLISH[1]]

    class SentenceTransformer:
        def __init__(self, name, **options):
            module.loaded.append((name, options))

        def encode(self, texts, **options):
            module.read += texts
            texts = [text.replace("torch", "lantern") for text in texts]
            vectors = np.array([[word in text for word in module.words] for text in texts], float)
            return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    module.SentenceTransformer = SentenceTransformer
    monkeypatch.setitem(sys.modules, module.__name__, module)
    text_encoder._model.cache_clear()
    yield module
    text_encoder._model.cache_clear()


def uninstall(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    text_encoder._model.cache_clear()


def trained(model="content"):
    return rc.compare(titled_log(), [model], features="all", text_encoder="tiny", **CUTS)[model]


@pytest.mark.parametrize("key", ["content", "two-tower"])
def test_it_describes_added_items_and_runs_no_code_of_the_models(package, key):
    similar = trained(key).with_items(ADDED).similar_items("new", 5)
    assert similar["title"].str.contains("lantern").all()
    ((name, options),) = package.loaded
    assert name == "tiny" and options["trust_remote_code"] is False
    assert options["model_kwargs"] == {"use_safetensors": True}


def test_a_saved_model_needs_it_only_to_add_items(package, monkeypatch, tmp_path, home):
    (model := trained()).save(tmp_path / "model")
    uninstall(monkeypatch)
    for path in (home / "text-vectors").iterdir():
        path.unlink()
    again = rc.load_model(tmp_path / "model")
    pd.testing.assert_frame_equal(again.recommend(1), model.recommend(1))
    with pytest.raises(rc.InputError, match=r"read by tiny.*pip install sentence-transformers"):
        again.with_items(ADDED)


def test_other_weights_under_the_same_name_are_noticed(package):
    model = trained()
    package.words.reverse()
    with pytest.raises(rc.InputError, match="has changed since"):
        model.with_items(ADDED)
    texts = ["red teapot 0", "a torch"]
    assert (cached_vectors("tiny", texts) == text_encoder.encoded("tiny", texts)).all()


def test_each_text_is_read_once_into_a_private_cache(package, home):
    first = cached_vectors("tiny", ["red", "old", "red"])
    second = cached_vectors("tiny", ["tiny", "old", "red"])
    assert sorted(filter(None, package.read)) == ["old", "red", "tiny"]
    assert (first[1:] == second[1:]).all()
    (path,) = (home / "text-vectors").iterdir()
    assert sys.platform == "win32" or not (path.stat().st_mode | path.parent.stat().st_mode) & 0o77
    path.write_bytes(b"damaged")
    assert (cached_vectors("tiny", ["red", "old", "red"]) == first).all()


def test_a_folder_with_other_files_is_another_encoder(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"1")
    name = encoder_name(str(tmp_path))
    assert encoder_name(name) == name
    (tmp_path / "model.safetensors").write_bytes(b"22")
    assert encoder_name(name) != name
    with pytest.raises(rc.InputError, match="name or a folder"):
        encoder_name(str(tmp_path / "missing"))


def test_it_is_part_of_a_run_only_where_there_is_text_to_read(package, monkeypatch):
    data = rc.load(titled_log()).summary
    plain, request = Request.of(data, {}), Request.of(data, {"text_encoder": "tiny"})
    assert request.plan("content").id != plain.plan("content").id
    assert request.plan("fm").id == plain.plan("fm").id
    uninstall(monkeypatch)
    with pytest.raises(UnavailableError, match="pip install sentence-transformers"):
        request.plan("content")


def test_no_link_or_control_can_name_one(package):
    data, setup = rc.load(titled_log()).summary, Setup({"text_encoder": "tiny"})
    assert setup.notices and "text_encoder" not in {
        *setup.request(data).chosen,
        *LINK_SPECS,
        *SWEEPABLE,
    }
    with pytest.raises(rc.InputError, match="no setting called"):
        _read_settings("text_encoder=tiny")
    request = Request.of(data, {"text_encoder": "tiny"})
    assert controls_for(request, [request.plan("content")]) == {"models": "content"}
