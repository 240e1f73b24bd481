"""Every example of docs/reference/your-own-model.md, used as the page says."""

import pandas as pd
import pytest

import recsys_core as rc
from tests.plugins.examples import BLOCKS, DATA, EXAMPLES, run_cell

SHORT = {"task": "ranking", "epochs": 3}
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:epochs has no effect")]


@pytest.fixture(params=["Distance", "Hinge", "PureSVD"])
def model(request):
    return run_cell(EXAMPLES)[request.param]


def test_the_page_runs_from_top_to_bottom():
    names = run_cell("\n".join(BLOCKS).replace('"shop"', repr(DATA)))
    table, curves = names["result"].table, names["result"].curves
    assert set(table["label"]) == {"MF", "Distance, pull 0.5"}
    assert set(table["status"]) == {"finished"}
    losses = curves.query("model == 'distance'")["train_loss"]
    assert losses.iloc[-1] < 0.9 * losses.iloc[0]


def test_it_passes_the_check_which_stores_and_registers_nothing(model, home):
    rc.check_model(model)
    assert not home.exists()
    with pytest.raises(rc.InputError, match="no model called"):
        rc.compare(DATA, model.__name__)


def test_it_is_judged_beside_a_built_in_model_and_saved(model, tmp_path):
    result = rc.compare(DATA, ["popular", model], **SHORT)
    rows = result.table.set_index("model")
    own = rows.loc[model.__name__.lower()]
    assert own["test_ndcg@10_low"] < own["test_ndcg@10"] < own["test_ndcg@10_high"]
    assert own["valid_ndcg@10"] > 0.7 * rows.loc["popular", "valid_ndcg@10"]
    result[model].save(tmp_path / "own.safetensors")
    loaded = rc.load_model(tmp_path / "own.safetensors")
    pd.testing.assert_frame_equal(loaded.recommend("C1"), result[model].recommend("C1"))


def test_it_is_swept(model):
    cells = rc.sweep(DATA, model, {"factors": [2, 4]}, **SHORT)
    assert cells["status"].tolist() == ["finished"] * 2
    assert cells["valid_ndcg@10"].nunique() == 2


def test_it_is_tuned(model):
    (row,) = rc.tune(DATA, model, seconds=1, **SHORT).to_dict("records")
    assert row["valid_ndcg@10"] >= row["default_valid_ndcg@10"] > 0
    assert row["error"] is None
