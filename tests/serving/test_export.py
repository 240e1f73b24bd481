import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file

from recsys_core.errors import InputError, StoreError
from recsys_core.readers.loading import load
from recsys_core.registry.models import MODELS
from recsys_core.serving import file_format, model_file, tables, weights
from recsys_core.serving.filters import Filter
from recsys_core.serving.lists import ListRules
from recsys_core.serving.recommender import load_model, restore
from recsys_core.serving.tables import write_top_n

FRESH_PROCESS = """
import json, pathlib, sys
from recsys_core.serving.recommender import load_model
lists = {
    path.stem: load_model(path).recommend([196, "nobody"]).to_dict("list")
    for path in pathlib.Path(sys.argv[1]).glob("*.model")
}
print(json.dumps({"lists": lists, "modules": list(sys.modules)}))
"""


@pytest.mark.slow
def test_every_exported_model_gives_the_same_scores_in_a_fresh_process(trained, tmp_path, home):
    for key in MODELS:
        trained(key).model.save(tmp_path / f"{key}.model")
    command = [sys.executable, "-c", FRESH_PROCESS, tmp_path]
    found = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))
    for key in MODELS:
        expected = trained(key).model.recommend([196, "nobody"])
        pd.testing.assert_frame_equal(pd.DataFrame(found["lists"][key]), expected, atol=1e-6)
    assert "streamlit" not in found["modules"] and not home.exists()


def test_features_hashing_and_batch_norm_survive_two_exports(trained, tmp_path):
    run = trained("wide-deep", "like", features=("item.genre",), bucket_size=50, batch_norm=True)
    run.model.save(tmp_path / "model")
    load_model(tmp_path / "model").save(tmp_path / "model")
    assert load_model(str(tmp_path / "model")).recommend(196).equals(run.model.recommend(196))


def test_an_export_is_as_readable_as_any_other_file(trained, tmp_path):
    trained("mf").model.save(tmp_path / "model")
    (tmp_path / "other").touch()
    assert (tmp_path / "model").stat().st_mode == (tmp_path / "other").stat().st_mode


def spoil(path, how):
    whole = path.read_bytes()
    path.unlink()
    if how == "safetensors":
        save_file({"weight": np.ones(2)}, path)
    elif how != "missing":
        newer = re.sub(rb'"version":"\d"', b'"version":"9"', whole)
        spoiled = {"cut": whole[:-9], "empty": b"", "newer": newer, "text": b"user,item\n1,2\n"}
        path.write_bytes(spoiled[how])
    if how == "newer":
        file_format.fill_in_checksum(path)


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("missing", "is missing"),
        ("cut", "cut short"),
        ("empty", "cut short"),
        ("newer", "newer Recsys Arena"),
        ("text", "not a Recsys Arena"),
        ("safetensors", "not a Recsys Arena"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(trained, tmp_path, how, words):
    run, exported, stored = trained("mf"), tmp_path / "model", tmp_path / "weights"
    run.model.save(exported)
    weights.save_weights(stored, run.outcome)
    assert np.array_equal(weights.read_test_outcomes(stored), run.outcome.test_outcomes)
    spoil(exported, how)
    spoil(stored, how)
    with pytest.raises(InputError, match=words):
        load_model(exported)
    with pytest.raises(StoreError, match=words):
        restore(stored, *run.recipe)


def test_no_flipped_bit_goes_unnoticed(tmp_path):
    """Those in the header too, which could pass the file off as one from before checksums."""
    kind, path = weights.WEIGHTS_FILE, tmp_path / "weights"
    kind.write(path, {"a": 1}, {"x": np.ones(2, np.float32)})
    whole = np.fromfile(path, np.uint8)
    for bit in range(8 * len(whole)):
        flipped = whole.copy()
        flipped[bit // 8] ^= 1 << bit % 8
        with path.open("r+b") as file:
            file.write(flipped)
        with pytest.raises(StoreError, match="damaged"), kind.open(path):
            pass


def test_a_damaged_model_file_is_refused_and_can_be_written_again(trained, tmp_path):
    model, path = trained("mf").model, tmp_path / "model"
    model.save(path)
    path.write_bytes(path.read_bytes().replace(b'"Horror 502"', b'"Horror 503"'))
    with pytest.raises(InputError, match="damaged"):
        load_model(path)
    model.save(path)
    assert load_model(path).recommend(196).equals(model.recommend(196))


def test_save_replaces_only_a_model_file(trained, tmp_path):
    model, path = trained("mf").model, tmp_path / "model"
    save_file({"weight": np.ones(2)}, path)
    for content in path.read_bytes(), trained("mf").path.read_bytes(), b"user,item\n1,2\n":
        path.write_bytes(content)
        with pytest.raises(InputError, match="is not a model file that Recsys Arena wrote"):
            model.save(path)
        assert path.read_bytes() == content
    for release in "v1_0_0/samples/solved", "v1_1_0/samples/mf":
        shutil.copy(Path(__file__).parents[1] / f"releases/{release}.safetensors", path)
        assert model.save(path) == [path]
        assert load_model(path).recommend(196).equals(model.recommend(196))


def test_files_that_belong_elsewhere_are_refused(trained, tmp_path):
    run = trained("mf")
    with pytest.raises(InputError, match="not a Recsys Arena model file"):
        load_model(run.path)
    with pytest.raises(InputError, match="Cannot read"):
        load_model(tmp_path)
    with pytest.raises(StoreError, match="do not fit this run"):
        restore(trained("mlp").path, *run.recipe)
    model_file.write_model(replace(run.model._trained, key="future"), tmp_path / "model")
    with pytest.raises(InputError, match=r"lacks \(future\)"):
        load_model(tmp_path / "model")


def test_a_place_that_cannot_be_written_is_named(trained, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="Cannot write"):
        trained("mf").model.save(tmp_path / "file" / "model")


@pytest.mark.parametrize("name", ["top.csv", "top.PARQUET"])
def test_everyones_lists_are_written_in_blocks(trained, tmp_path, monkeypatch, name):
    monkeypatch.setattr(tables, "ROWS_PER_BLOCK", 100)
    run, path = trained("ease"), tmp_path / name
    write_top_n(ListRules(run.model._trained, 3, None, None, Filter()), path)
    text = {"user": str, "item": str}
    written = pd.read_csv(path, dtype=text) if name.endswith("csv") else pd.read_parquet(path)
    pd.testing.assert_frame_equal(written, run.model.recommend(run.split.catalogue.user_ids, 3))


def test_titles_stay_text(fit, tmp_path):
    titles = ["=1+1", "七人の侍", 'Crime, "Inc."', "<b>Bold</b>"]
    rows = pd.DataFrame(
        [(u, (u + n) % 4) for u in range(20) for n in (0, 1)], columns=["user", "item"]
    )
    data = load(rows, items=pd.DataFrame({"item": range(4), "title": titles}))
    fit(data, "popular", "ranking").model.save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert set(model.recommend("nobody")["title"]) == set(titles)
    rules = ListRules(model._trained, 10, "seen", None, Filter())
    write_top_n(rules, tmp_path / "top.csv")
    assert set(pd.read_csv(tmp_path / "top.csv")["title"]) == {"'=1+1", *titles[1:]}
    with pytest.raises(InputError, match=r"\.csv or \.parquet"):
        write_top_n(rules, tmp_path / "top.xlsx")
