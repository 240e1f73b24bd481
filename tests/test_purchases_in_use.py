"""Prices and order ids come out of a split, and change nothing that a model learns."""

import warnings

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.readers.loading import load
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import PARTS, split_dataset
from recsys_core.store.datasets import DatasetStore
from tests.readers.order_lines import CORE, LINES, ORDER_TOTALS, WORTH, values

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
OFF = {"price_column": "none", "quantity_column": "none", "ignored_columns": "order_id"}
KEPT = ["price", "quantity", "order_id"]
# From before prices were read.
KEY_OF_BARE_LOG = "2ff694af2bda50bc"


def test_a_log_without_such_columns_keeps_its_key():
    assert load(LINES[CORE]).summary.key == KEY_OF_BARE_LOG
    assert load(LINES[[*CORE, "quantity", "order_id"]], **OFF).summary.key == KEY_OF_BARE_LOG


@pytest.mark.parametrize("split", ["time", "latest", "leave-last-out", "random", "per-user"])
def test_the_roles_change_no_split(split):
    twice = pd.concat([LINES, LINES[::3].assign(quantity=9, order_id="N9999")])
    one, other = (
        split_dataset(data, Protocol.from_options(data.summary, {"split": split}))
        for data in (load(twice), load(twice, **OFF))
    )
    assert one.catalogue.to_json() == other.catalogue.to_json()
    for part in (*PARTS, "events"):
        np.testing.assert_array_equal(getattr(one, part).keys, getattr(other, part).keys)


def test_the_roles_change_no_figure_and_no_model_needs_them():
    models = {"ease": {}, "fm": {"features": "all", "epochs": 2}}
    one, other = (rc.compare(rc.load(LINES, **each), models=models) for each in ({}, OFF))
    figures = ["valid_ndcg@10", "test_ndcg@10"]
    pd.testing.assert_frame_equal(one.table[figures], other.table[figures], check_exact=True)
    own = LINES[LINES["customer"] == "C1"].drop(columns="customer")
    wanted = other["ease"].recommend_for(own[["product", "time"]])
    for history in own[["product", "time"]], own:
        with warnings.catch_warnings(action="error"):
            pd.testing.assert_frame_equal(one["ease"].recommend_for(history), wanted)


def test_a_part_comes_back_as_predictions():
    data = rc.load(LINES)
    lists = rc.split(data).test.drop_duplicates(["user", "item"])
    result = rc.compare(data, models=["popular"], predictions={"oracle": lists})
    assert result.table["test_ndcg@10"].max() > 0.9


def test_the_order_of_the_rows_changes_no_part():
    twice = pd.concat([LINES, LINES.assign(quantity=9)])
    one, other = (rc.split(rows, split="leave-last-out") for rows in (twice, twice[::-1]))
    pd.testing.assert_frame_equal(one.test, other.test)


def test_split_gives_them_back():
    parts = rc.split(LINES)
    found = pd.concat(vars(parts).values()).rename(columns={"user": "customer", "item": "product"})
    assert len(found.merge(LINES, on=[*CORE, *KEPT])) == len(found) == len(LINES)


def test_rows_that_may_be_merged_have_no_price():
    parts = rc.split(rc.load(LINES, rating_column="quantity"), task="like")
    assert all(
        [*part] == ["user", "item", "rating", "time", "like"] for part in vars(parts).values()
    )


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (LINES, []),
        (LINES, ["--rating-column", "quantity"]),
        (LINES.assign(Amount=(WORTH * 0.9).round(2)), []),
        (LINES[CORE].assign(Amount=WORTH), ["--rating-column", "Amount", "--value-kind", "counts"]),
        (LINES.drop(columns="price").assign(total=ORDER_TOTALS), []),
        (LINES.assign(price=LINES["price"].mask(LINES.index % 7 == 0)), []),
    ],
)
def test_the_files_of_a_split_read_back_with_the_same_values(tmp_path, rows, options):
    rows.to_csv(path := tmp_path / "log.csv", index=False)
    assert main(["split", str(path), "-o", str(tmp_path / "parts"), *options]) == 0
    chosen = {flag[2:].replace("-", "_"): value for flag, value in np.reshape(options, (-1, 2))}
    again = load(tmp_path / "parts", value_kind="counts" if options else None)
    one, other = (
        each.to_frame().assign(value=values(each)).sort_values(["time", "item"], ignore_index=True)
        for each in (load(path, **chosen), again)
    )
    pd.testing.assert_frame_equal(one, other)


def test_an_order_id_stays_text_in_a_spreadsheet(tmp_path):
    LINES.assign(order_id="=" + LINES["order_id"]).to_csv(tmp_path / "log.csv", index=False)
    assert main(["split", str(tmp_path / "log.csv"), "-o", str(tmp_path / "parts")]) == 0
    assert pd.read_csv(tmp_path / "parts" / "test.csv")["order_id"].str.startswith("'=N").all()


def test_inspect_shows_the_roles(tmp_path, capsys):
    LINES.rename(columns={"price": "Price (£)"}).to_csv(tmp_path / "log.csv", index=False)
    assert main(["inspect", str(tmp_path / "log.csv")]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "price Price (£) quantity quantity order id order_id" in shown
    assert "A purchase is worth 'Price (£)' × 'quantity', in £." in shown


def test_the_store_keeps_them(tmp_path):
    data, store = load(LINES.assign(currency="EUR")), DatasetStore(tmp_path)
    key = store.add(data).key
    assert store.summary(key) == data.summary
    pd.testing.assert_frame_equal(store.dataset(key).to_frame(), data.to_frame())
    (tmp_path / "datasets" / key / "orders.parquet").unlink()
    store.add(data)  # which mends it
    assert store.dataset(key).order_ids.tolist() == data.order_ids.tolist()
