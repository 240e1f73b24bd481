"""A model file says where its data ended, and how it was read."""

import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.serving.model_file import read_model


@pytest.fixture
def orders(tmp_path):
    rows = [(f"C{n % 23}", f"P{n * n % 31}", pd.Timestamp("2024-01-01") + pd.Timedelta(hours=n))
            for n in range(600)]  # fmt: skip
    pd.DataFrame(rows, columns=["who", "what", "time"]).to_csv(tmp_path / "orders.csv", index=False)
    items = pd.DataFrame({"what": [f"P{n}" for n in range(31)], "title": "A thing"})
    items.to_csv(tmp_path / "products.csv", index=False)
    columns = {"user_column": "who", "item_column": "what"}
    return rc.load(tmp_path / "orders.csv", items=tmp_path / "products.csv", **columns)


def origin_of(model, path):
    model.save(path)
    return read_model(path).origin


def test_a_tested_model_ends_before_its_test_and_its_refit_with_the_data(orders, tmp_path):
    tested = rc.compare(orders, ["popular"], test_cutoff="2024-01-22")["popular"]
    origin = origin_of(tested, tmp_path / "tested.safetensors")
    assert (origin.trained_until, origin.rows) == ("2024-01-21 23:00:00", 600)
    assert origin.first_unseen == "2024-01-21 23:00:01"
    assert origin_of(tested.refit(), tmp_path / "m").trained_until == "2024-01-25 23:00:00"


def test_a_random_split_hides_no_period(orders, tmp_path):
    tested = rc.compare(orders, ["popular"], split="random")["popular"]
    assert origin_of(tested, tmp_path / "m").trained_until == "2024-01-25 23:00:00"


def test_a_file_keeps_the_reading_options_and_no_folder(orders, tmp_path):
    origin = origin_of(rc.compare(orders, ["popular"])["popular"], tmp_path / "m")
    assert origin.reading == {"user_column": "who", "item_column": "what"}
    assert origin.tables == {"items": "products.csv"}
    assert str(tmp_path).encode() not in (tmp_path / "m").read_bytes()
