"""An export takes seconds, so each one is put to several uses."""

import json
import os
import shutil
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pandas as pd
import pytest
import torch

import recsys_core as rc
from examples import serve_onnx
from recsys_core.errors import StoreError
from recsys_core.registry.models import BUILT_IN, MODELS, load_plugins, register
from recsys_core.serving import onnx_graph
from recsys_core.serving.onnx_export import check_onnx_paths, onnx_refusal, write_onnx
from recsys_core.serving.onnx_scorer import is_network
from tests.test_docs import code_in

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
ODD_IDS = ["007", "7", "=1+1", 'a,"b"', "東京", "NA", "12345678901234567890"]
USERS, ITEMS = [*ODD_IDS, *(f"u{n}" for n in range(40))], [*ODD_IDS, *(f"i{n}" for n in range(30))]
EVERYONE = [*USERS, "new user", "nobody"]
FEATURES = {"features": ("all",)}
CASES = {
    "bias": ("rating", {}),
    "mf": ("ranking", {"bucket_size": 16}),
    "fm": ("like", FEATURES),
    "bayes-fm": ("rating", FEATURES | {"bucket_size": 16}),
    "gmf": ("rating", {"loss": "cross-entropy"}),
    "mlp": ("like", {"activation": "gelu", "dropout": 0.2}),
    "neumf": ("ranking", {"activation": "tanh"}),
    "nfm": ("rating", FEATURES | {"batch_norm": True}),
    "wide-deep": ("like", FEATURES | {"bucket_size": 16}),
    "deepfm": ("rating", {"features": ("context.weather",), "activation": "sigmoid"}),
    "two-tower": ("ranking", FEATURES | {"batch_norm": True}),
    "lightgcn": ("ranking", {"layers": (2,), "bucket_size": 16}),
    "sasrec": ("ranking", {"layers": (1,), "bucket_size": 16}),
}
CLICK_CASES = {"logistic": {}, "dcn-v2": {"bucket_size": 8}, "wide-deep": {"bucket_size": 8}}
NETWORKS = [key for key in BUILT_IN if is_network(MODELS[key].__new__(MODELS[key]))]
CASES |= {key: (MODELS[key].tasks[0], {}) for key in NETWORKS if key not in CASES | CLICK_CASES}


@pytest.fixture(scope="module")
def shop():
    """The tables have a user and an item that have no rows."""
    random = np.random.default_rng(0)
    users, items = np.divmod(random.permutation(len(USERS) * len(ITEMS))[:700], len(ITEMS))
    rows = pd.DataFrame({"user": np.array(USERS)[users], "item": np.array(ITEMS)[items]}).assign(
        rating=np.where(users % 2 == items % 2, 4, 1) + random.integers(0, 2, 700),
        timestamp=1_700_000_000 + 60 * np.arange(700),
        weather=random.choice(["rain", "sun", None], 700),
        warmth=random.integers(-10, 30, 700) / 2,
    )
    people = pd.DataFrame({"user": [*USERS, "new user"], "taste": ["odd", "even"] * 24})
    things = pd.DataFrame({"item": [*ITEMS, "new item"], "price": np.arange(38) * 1.5})
    things = things.assign(title="Café\n" + things["item"], genre=(["a|b", "b", "c|a|b"] * 13)[:38])
    return rc.load(rows, users=people, items=things, context_columns=["warmth", "weather"])


@pytest.fixture(scope="module")
def clicks():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "price": np.where(random.random(900) < 0.1, np.nan, random.gamma(2, 3, 900).round(2)),
            "age": random.integers(18, 70, 900),
            "site": random.choice(["News", "Sport", "Mail", None], 900),
            "ad": [f"ad-{n}" for n in random.integers(0, 40, 900)],
        }
    )
    return rows.assign(clicked=(random.random(900) < np.where(rows["price"] < 4, 0.7, 0.2)) * 1)


@pytest.fixture(scope="module")
def exported(fit, shop, tmp_path_factory):
    @cache
    def exported(key):
        task, settings = CASES[key]
        model = fit(shop, key, task, epochs=3, **settings).model
        files = model.to_onnx(tmp_path_factory.mktemp("onnx") / "shop.v2.onnx")
        return SimpleNamespace(model=model, files=files, served=serve_onnx.Model(files[0]))

    return exported


def serve(model, folder):
    return serve_onnx.Model(model.to_onnx(folder / "model.onnx")[0])


def assert_same_scores(served, rows, expected):
    assert np.ptp(expected) > 0.01
    for count in len(rows), 1, 2:
        scores = served.predict(rows[:count].to_dict("records"))
        np.testing.assert_allclose(scores, expected[:count], rtol=0, atol=1e-4)


def assert_same_for_every_pair(served, model, with_context=True):
    items = [*model._trained.catalogue.item_ids, "nothing"]
    users = [*model._trained.catalogue.user_ids, "nobody"]
    rows = pd.MultiIndex.from_product([users, items], names=["user", "item"]).to_frame(False)
    random = np.random.default_rng(0)
    context = {
        "weather": random.choice(["rain", "sun", "hail", None], len(rows)),
        # Values of the data, midpoints between them, and numbers beyond them.
        "warmth": random.choice([*np.arange(-30, 70) / 4, np.nan, np.inf], len(rows)),
    }
    context = context if with_context else {}
    expected = model.predict(rows["user"], rows["item"], context)["score"]
    assert_same_scores(served, rows.assign(**context), expected)


def assert_same_lists(served, model, may_tie=False):
    context = {"weather": "rain"}
    for exclude in None, "seen", "training", "nothing":
        lists = model.recommend(EVERYONE, context=context, exclude=exclude)
        assert lists["fallback"].any() and set(lists["user"]) == set(EVERYONE)
        for user, ours in lists.groupby("user"):
            items, titles, scores = zip(*served.recommend(user, 10, context, exclude), strict=True)
            np.testing.assert_allclose(scores, ours["score"], rtol=0, atol=1e-4)
            assert may_tie or ([*items], [*titles]) == ([*ours["item"]], [*ours["title"]])


def test_the_cases_are_the_pytorch_models():
    assert {*NETWORKS} == {*CASES, *CLICK_CASES}


@pytest.mark.parametrize("key", CASES)
def test_scores_match(exported, key):
    assert_same_for_every_pair(exported(key).served, exported(key).model)


@pytest.mark.parametrize("key", CASES)
def test_the_example_gives_the_same_top_ten(exported, key):
    # Items of one bucket do, up to rounding, and so do the biases of items with the same ratings.
    may_tie = "bucket_size" in CASES[key][1] or key == "bias"
    assert_same_lists(exported(key).served, exported(key).model, may_tie)


def test_a_refit_names_its_run_and_leaves_out_the_same_items(shop, tmp_path):
    protocol = {"task": "ranking", "threshold": 4, "split": "time", "repeat_items": "include"}
    result = rc.compare(shop, ["mf"], epochs=2, **protocol)
    model = result["mf"].refit()
    served = serve(model, tmp_path)
    assert served.about["refit_of"] == result.table["id"][0]
    assert_same_lists(served, model)


@pytest.mark.parametrize("key", CLICK_CASES)
def test_a_click_table_is_scored_from_raw_values(fit, clicks, key, tmp_path):
    data = rc.load(clicks, label_column="clicked")
    model = fit(data, key, "like", epochs=3, **FEATURES, **CLICK_CASES[key]).model
    served = serve(model, tmp_path)
    unseen = {"price": [-5, 1e9, 3.14159], "age": [np.nan, 0, 41.5], "site": ["SPORT", "?x", None]}
    rows = pd.concat([clicks, pd.DataFrame(unseen).assign(ad=["ad-99", None, "ad-1"])])
    assert_same_scores(served, rows, model.predict(rows)["score"])
    assert sorted(path.name for path in tmp_path.glob("model*")) == ["model.ids.json", "model.onnx"]
    assert len(served.columns[0]["edges"]) < 32
    check_onnx_paths(tmp_path / "model.onnx")


def test_the_ids_are_exact_and_new_ones_are_marked(exported):
    tables = json.loads(exported("fm").files[1].read_bytes())
    users, items = (pd.DataFrame(tables[side]).set_index("id") for side in ("users", "items"))
    assert set(users.index) == {*USERS, "new user"} and set(items.index) == {*ITEMS, "new item"}
    assert users.loc["new user", "scored"] and items.loc["new item", "listed"]
    assert items["fallback"].isna().tolist() == (items.index == "new item").tolist()


@pytest.mark.parametrize("key", ["bias", "fm", "lightgcn"])
def test_a_code_out_of_range_is_unknown_and_no_rows_give_no_scores(exported, key):
    session = exported(key).served.session
    codes = np.zeros((4, session.get_inputs()[0].shape[1]), np.int64)
    codes[:, 0] = -1, -2, 10**6, 0
    (scores,) = session.run(["logit"], {"codes": codes})
    assert np.isclose(scores, scores[0], rtol=0, atol=1e-5).tolist() == [True, True, True, False]
    assert session.run(["score"], {"codes": codes[:0]})[0].shape == (0,)


@pytest.mark.parametrize("key", CASES)
def test_the_file_is_valid_and_names_nothing_of_this_machine(exported, key):
    files, about = exported(key).files, exported(key).served.about
    onnx.checker.check_model(files[0], full_check=True)
    assert [path.name for path in files] == [
        f"shop.v2.{e}" for e in ("onnx", "ids.json", "seen.json")
    ]
    assert sorted(files[0].parent.iterdir()) == sorted(files)
    assert (about["version"], about["model"], about["task"]) == ("1", key, CASES[key][0])
    content = files[0].read_bytes()
    for trace in b".py", b"recsys_core", os.fsencode(ROOT), os.fsencode(files[0].parent):
        assert trace not in content


def test_the_example_needs_only_onnxruntime(exported):
    others = ["recsys_core", "torch", "pandas", "scipy", "onnx"]
    script = f"import sys, runpy; sys.modules.update(dict.fromkeys({others})); del sys.argv[0]\n"
    script += "runpy.run_path(sys.argv[0], run_name='__main__')"
    arguments = [serve_onnx.__file__, exported("deepfm").files[0], "u3", "weather=sun"]
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", script, *arguments], capture_output=True, check=True
    )
    top = exported("deepfm").model.recommend("u3", context={"weather": "sun"})
    lines = done.stdout.decode().splitlines()[::2]  # each title has a second line
    assert [line.partition("\t")[0] for line in lines] == top["item"].tolist()


def test_the_example_refuses_tables_of_another_export(exported, tmp_path):
    shutil.copy(exported("mf").files[1], tmp_path)
    with pytest.raises(ValueError, match="was not exported with"):
        serve_onnx.Model(shutil.copy(exported("fm").files[0], tmp_path))


def test_a_released_file_exports_with_large_weights_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_graph, "MOST_BYTES_INSIDE", 100)
    model = rc.load_model(ROOT / "tests/releases/v1_0_0/samples/gradient.safetensors")
    files = model.to_onnx(tmp_path / "made" / "model.onnx")
    assert files[1].name == "model.onnx.data" and files[1].stat().st_size > 0
    moved = files[0].parent.rename(tmp_path / "moved")
    assert_same_for_every_pair(serve_onnx.Model(moved / "model.onnx"), model, with_context=False)


def test_save_goes_by_the_name_and_replaces_an_earlier_export(exported, tmp_path, monkeypatch):
    earlier, model = exported("fm").files, exported("mf").model
    monkeypatch.setattr(onnx_graph, "MOST_BYTES_INSIDE", 100)
    path, ids, _ = (Path(shutil.copy(file, tmp_path)) for file in earlier)
    ids.chmod(0o600)
    files = model.save(path)
    assert sorted(files) == sorted(tmp_path.iterdir()) and len(files) == 4
    assert serve_onnx.Model(path).about["model"] == "mf" and ids.stat().st_mode & 0o777 == 0o600
    check_onnx_paths(path)


@pytest.mark.parametrize("name", ["m.onnx", "m.onnx.data", "m.ids.json", "m.seen.json"])
def test_no_file_of_an_export_replaces_another_kind(exported, tmp_path, name):
    (mine := tmp_path / name).write_text(content := '{"columns":["user","item"]}')
    with pytest.raises(rc.InputError, match=f"{name} exists and is not part of an ONNX export"):
        exported("mf").model.save(tmp_path / "m.onnx")
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == content


def test_the_manuals_plug_ins(fit, shop, mine, tmp_path):
    load_plugins([mine])
    for key, task in ("distance", "rating"), ("hinge", "ranking"):
        model = fit(shop, key, task, epochs=3).model
        assert_same_for_every_pair(serve(model, tmp_path), model)
    assert "rc.load_model" in onnx_refusal(fit(shop, "puresvd", "ranking").model._trained)


class Counting(rc.ModuleModel):
    """It has `predict` alone, and asks how many rows there are."""

    tasks = ("rating",)

    def build(self):
        self.table = torch.nn.Embedding(self.user_count + self.item_count, 4)

    def predict(self, users, items):
        both = self.table(torch.stack([users, items + self.user_count], 1))
        return both.view(len(users), 8).tanh().mean(1)

    def loss(self, batch):
        return (self.predict(batch.users, batch.items) - batch.targets).square().mean()


class Branching(rc.EmbeddingModel):
    def forward(self, fields):
        return fields.linear if fields.linear.abs().max() < 100 else fields.linear / 100


class Drifting(rc.EmbeddingModel):
    def forward(self, fields):
        return fields.linear + torch.rand_like(fields.linear)


def test_exporting_is_quiet_and_leaves_the_model_serving(
    fit, shop, own_registry, tmp_path, capfd, recwarn
):
    model = fit(shop, *register([Counting]), "rating", epochs=1).model
    before, meanwhile = model.predict("u1", ITEMS), []
    recwarn.clear()
    export = threading.Thread(target=model.to_onnx, args=[tmp_path / "model.onnx"])
    export.start()
    while export.is_alive():
        meanwhile.append(model.predict("u1", ITEMS).equals(before))
        export.join(0.02)
    assert all(meanwhile)
    assert capfd.readouterr() == ("", "") and not recwarn.list
    assert_same_for_every_pair(serve_onnx.Model(tmp_path / "model.onnx"), model)


@pytest.mark.parametrize("kind, why", [(Branching, "data-dependent"), (Drifting, "differ by")])
def test_a_plug_in_that_onnx_cannot_follow_replaces_no_file(
    fit, shop, own_registry, tmp_path, capfd, kind, why
):
    model = fit(shop, *register([kind]), "rating", epochs=1).model
    model.save(tmp_path / "model")
    content = (earlier := (tmp_path / "model").rename(tmp_path / "model.onnx")).read_bytes()
    with pytest.raises(rc.InputError, match=f"cannot be written as ONNX: .*{why}.*rc.load_model"):
        model.to_onnx(earlier)
    assert list(tmp_path.iterdir()) == [earlier] and earlier.read_bytes() == content
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("key", ["popular", "ease", "item-knn", "ials", "lightgbm"])
def test_other_models_say_what_to_use(fit, shop, key, tmp_path):
    trained = fit(shop, key, MODELS[key].tasks[0], epochs=1).model._trained
    with pytest.raises(rc.InputError, match=r"model\.save.*rc\.load_model") as raised:
        write_onnx(trained, tmp_path / "model.onnx")
    assert str(raised.value) == onnx_refusal(trained)
    assert ('model.vectors("item")' in str(raised.value)) == (key == "ials")
    assert not list(tmp_path.iterdir())


def test_a_missing_package_or_a_bad_path_is_explained(exported, tmp_path, monkeypatch):
    trained = exported("mf").model._trained
    assert onnx_refusal(trained) is None
    with pytest.raises(rc.InputError, match=r"must end in \.onnx"):
        write_onnx(trained, tmp_path / "model.json")
    (tmp_path / "file").touch()
    (tmp_path / "folder.onnx").mkdir()
    for name in "file/model.onnx", "folder.onnx":
        with pytest.raises(StoreError, match="Cannot write"):
            write_onnx(trained, tmp_path / name)
    assert len(list(tmp_path.iterdir())) == 2
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    with pytest.raises(rc.InputError, match="pip install onnx onnxscript onnxruntime"):
        write_onnx(trained, tmp_path / "model.onnx")


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "serve_onnx", serve_onnx)
    names = {}
    for example in code_in("docs/reference/onnx.md", "python"):
        exec(example.replace('"shop"', '"shop:4000"'), names)
    items = [item for item, _, _ in names["served"].recommend("C1")]
    assert items == names["model"].recommend("C1")["item"].tolist()
