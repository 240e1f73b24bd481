import subprocess
import sys

import pytest
import torch

import recsys_core as rc


def test_compare_gives_a_table_curves_a_verdict_and_models():
    result = rc.compare(rc.load("shop:4000"), models=["mf", "nfm"], task="like", factors=8)
    assert set(result.table["model"]) == set(result.curves["model"]) == {"mf", "nfm"}
    assert result.table["valid_auc"].is_monotonic_decreasing
    assert result.verdict.best == result.table["id"][0]
    assert len(result["nfm"].recommend("C1", k=7)) == 7
    with pytest.raises(rc.InputError, match="no model 'fm'"):
        result["fm"]


def test_the_same_seed_gives_the_same_numbers_in_another_store(tmp_path, monkeypatch):
    first = rc.compare("shop:4000", ["neumf"], dropout=0.2, epochs=3)
    monkeypatch.setenv("RECSYS_HOME", str(tmp_path / "other"))
    second = rc.compare("shop:4000", ["neumf"], dropout=0.2, epochs=3)
    assert first.table["test_rmse"].tolist() == second.table["test_rmse"].tolist()


def test_the_callers_random_numbers_are_left_alone():
    torch.manual_seed(1)
    expected = torch.rand(3)
    torch.manual_seed(1)
    rc.compare("toy", ["mf"], epochs=1)
    assert torch.equal(torch.rand(3), expected)


def test_nothing_beats_the_baseline_on_random_ratings():
    assert "Nothing clearly beats" in rc.compare("toy").verdict.text


def test_a_bad_setting_is_refused_before_anything_is_stored(home):
    with pytest.raises(rc.InputError, match="learning_rate"):
        rc.compare("toy", learning_rate=-1)
    assert not home.exists()


def test_sweep_and_tune_return_tables():
    assert len(rc.sweep("toy", ["mf"], epochs=2)) == 4
    tuned = rc.tune("toy", ["mf"], seconds=1).iloc[0]
    assert tuned["valid_rmse"] <= tuned["default_valid_rmse"]


def test_reading_data_and_starting_workers_need_neither_torch_nor_streamlit():
    code = (
        "import sys, recsys_core as rc, recsys_core.cli.main, recsys_core.workers.pool;"
        "rc.load('toy');"
        "print({'torch', 'streamlit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("models", "options", "warning"),
    [
        ("gmf", {"task": "ranking", "loss": "softmax"}, "loss has no effect on gmf"),
        ("gmf,two-tower", {"task": "ranking", "loss": "softmax"}, "loss has no effect on gmf."),
        ("mf", {"dropout": 0.2}, "dropout has no effect on mf"),
        ("mf", {"negatives": 2}, "negatives has no effect on mf"),
        ("mf", {"k": 5}, "k has no effect on this task"),
        ("mf", {"split": "time", "split_seed": 3}, "split_seed has no effect"),
        ("ease", {"task": "ranking", "seeds": 2}, "seeds has no effect on ease"),
    ],
)
def test_a_setting_with_no_effect_is_named(models, options, warning):
    with pytest.warns(UserWarning, match=warning) as caught:
        rc.compare("shop:400", models, **options)
    assert [each.filename for each in caught] == [__file__]
