import datetime
import decimal
import gzip
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recsys_core.readers.loading import load
from tests.readers.samples import assert_holds, moments, ratings, refusal, warnings_of

ROWS = ratings()
DATED = ROWS.assign(timestamp=moments(ROWS))
FILMS = pd.DataFrame({"item": range(1, 9), "title": [f"Film {n}" for n in range(1, 9)]})

WRITERS = {
    "plain.parquet": lambda path: pq.write_table(pa.table(DATED.to_dict("list")), path),
    "indexed.parquet": DATED.set_index(["user", "item"]).to_parquet,
    "categories.parquet": ROWS.astype({"user": "category"}).to_parquet,
    "year=2024/part.parquet": ROWS.to_parquet,
    "rows[1].jsonl": lambda path: ROWS.to_json(path, orient="records", lines=True),
    "rows.json": lambda path: DATED.to_json(path, orient="records", date_format="iso"),
    "rows.jsonl.gz": lambda path: path.write_bytes(
        gzip.compress(ROWS.to_json(orient="records", lines=True).encode("utf-16"))
    ),
    "offset.xlsx": lambda path: DATED.to_excel(path, startrow=3, startcol=2),
    "merged.xlsx": DATED.set_index(["user", "item"]).to_excel,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_rows(save, name):
    WRITERS[name](path := save("", name))
    assert_holds(load(path), ROWS)


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx", ".xls", ".npy", ".jsonl", ".zip", ".gz"])
def test_a_damaged_file_is_named(save, suffix):
    assert f"broken{suffix}" in str(
        refusal(save(b"PK\x03\x04 not what it seems", f"broken{suffix}"))
    )


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2)
            book.sheets[name]["A1"] = "Export of March"
        book.book.create_sheet("Empty")
    return path


def test_the_sheet_with_users_and_items_is_found_and_named(tmp_path):
    path = workbook(tmp_path / "book.xlsx", Films=FILMS, Ratings=DATED)
    data = load(path, items=path)
    assert_holds(data, ROWS)
    assert "'Ratings' was read" in warnings_of(data)
    assert data.catalogue.titles == [f"Film {item}" for item in data.catalogue.item_ids]


def test_between_two_likely_sheets_it_asks(tmp_path):
    path = workbook(tmp_path / "book.xlsx", May=ROWS[:30], June=ROWS[30:])
    error = refusal(path)
    assert (error.option, error.choices) == ("sheet", ["May", "June"])
    assert_holds(load(path, sheet="June"), ROWS[30:])
    assert refusal(path, sheet="July").option == "sheet"
    assert refusal(ROWS, items=path).option is None  # `sheet` would not reach the item table


def test_a_workbooks_numbers_are_never_taken_for_thousands(tmp_path):
    rows = ROWS[:3].assign(rating=[1.125, 2, 3])
    assert_holds(load(workbook(tmp_path / "book.xlsx", Ratings=rows)), rows)


def test_json_keeps_ids_of_mixed_types_and_joins_lists(save):
    lines = ['{"user":7,"item":1,"tags":["a","b"]}', '{"user":"007","item":2,"tags":["c"]}']
    data = load(save("\n".join(lines), "rows.jsonl"), context_columns="tags")
    assert data.catalogue.user_ids == ["007", "7"]
    assert data.catalogue.features[0].values == ["a|b", "c"]


@pytest.mark.parametrize("orient", ["columns", "split", "index", "values"])
def test_json_that_is_not_records_is_refused(save, orient):
    assert "list of records" in str(refusal(save(ROWS.to_json(orient=orient), "rows.json")))


def test_columns_of_any_type_can_stand_beside_the_ratings(tmp_path):
    odd = {
        "clock": [datetime.time(n % 24) for n in ROWS.index],
        "wait": pd.to_timedelta(ROWS.index, unit="s"),
        "paid": [decimal.Decimal(n) / 8 for n in ROWS.index],
        "key": [uuid.UUID(int=n) for n in ROWS.index],
        "raw": [bytes([200 + n % 50]) for n in ROWS.index],
        "nested": [{"a": [{"b": n}]} for n in ROWS.index],
        "month": moments(ROWS).dt.to_period("M"),
        "band": pd.cut(ROWS.index, 3),
        "nothing": None,
    }
    frame = ROWS.assign(**odd)
    assert_holds(load(frame.assign(mixed=[1, "a"] * 30, z=1j), context_columns=()), ROWS)
    keys = pa.array([key.bytes for key in odd["key"]], pa.uuid())
    stored = pa.table(frame.drop(columns=["band", "key"])).append_column("key", keys)
    pq.write_table(stored, tmp_path / "odd.parquet")
    assert_holds(load(tmp_path / "odd.parquet", context_columns=()), ROWS)
    assert not load(frame.drop(columns="timestamp"), time_column="clock").summary.has_time


def test_a_dataframe_is_left_as_it_was():
    frame = ROWS.astype({"rating": np.float32, "timestamp": float})
    frame["timestamp"] *= 1000
    before = frame.copy()
    assert_holds(load(frame), ROWS)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    "source", [None, [1, 2], "", "~nobody/x", pytest.param("x" * 5000, id="long"), pd.DataFrame()]
)
def test_what_is_no_source_is_refused(source):
    assert refusal(source).reason.endswith(".")


LONG_IDS = ROWS.assign(user=76_561_198_000_000_000 + ROWS["user"])


@pytest.mark.parametrize(
    "frame",
    [
        LONG_IDS.astype({"user": float}),
        LONG_IDS.astype({"user": float}).astype({"user": object}),
        ROWS.assign(item=ROWS["item"] + 2**24).astype({"item": np.float32}),
    ],
)
def test_ids_that_lost_digits_as_floats_are_refused(frame):
    assert "have lost digits" in str(refusal(frame))


def test_a_user_table_whose_ids_lost_digits_is_refused():
    users = pd.DataFrame({"user": LONG_IDS["user"].unique().astype(float), "age": 30})
    assert "have lost digits" in str(refusal(LONG_IDS, users=users))


def test_large_floats_are_read_where_they_are_exact_or_no_ids():
    rows = ROWS.assign(user=ROWS["user"] + 2**52)
    assert_holds(load(rows.astype({"user": float}).assign(size=rows["item"] * 1e20)), rows)


def with_users(tmp_path, users):
    table = pa.table(ROWS.to_dict("list")).set_column(0, "user", users)
    pq.write_table(table, tmp_path / "rows.parquet")
    return tmp_path / "rows.parquet"


@pytest.mark.parametrize("form", ["{}", "7656119800000{:04}", "1234567890123.{:08}1", "1{:028}"])
def test_decimal_ids_keep_every_digit(tmp_path, form):
    ids = [form.format(user - 1) for user in ROWS["user"]]
    decimals = [decimal.Decimal(text) for text in ids]
    path = with_users(tmp_path, pa.array(decimals, pa.decimal128(38, 9)))
    assert_holds(load(path), ROWS.assign(user=ids))
    assert_holds(load(ROWS.assign(user=decimals)), ROWS.assign(user=ids))


def test_decimal_ratings_are_numbers():
    stars = [decimal.Decimal(f"{rating:.3f}") for rating in ROWS["rating"]]
    assert load(ROWS.assign(rating=stars)).summary.key == load(ROWS).summary.key


@pytest.mark.parametrize("kind", [pa.uuid(), pa.binary(16)], ids=str)
def test_uuids_are_ids(tmp_path, kind):
    ids = [uuid.uuid5(uuid.NAMESPACE_OID, str(user)) for user in ROWS["user"]]
    path = with_users(tmp_path, pa.array([one.bytes for one in ids], pa.binary(16)).cast(kind))
    assert_holds(load(path), ROWS.assign(user=ids))
    assert_holds(load(pd.read_parquet(path, dtype_backend="pyarrow")), ROWS.assign(user=ids))


class OtherFrame:
    """As a Polars frame: it offers nothing but its stream, where text is held as views."""

    def __init__(self, frame):
        words = pa.array(frame["user"].astype(str).tolist(), pa.string_view())
        table = pa.table(frame.to_dict("list")).set_column(0, "user", words)
        items = pa.array(frame["item"].astype(str)).dictionary_encode()
        views = pa.array(items.dictionary.to_pylist(), pa.string_view())
        self.table = table.set_column(
            1, "item", pa.DictionaryArray.from_arrays(items.indices, views)
        )

    def __arrow_c_stream__(self, requested_schema=None):
        return self.table.__arrow_c_stream__(requested_schema)


@pytest.mark.parametrize(
    "convert",
    [
        pa.table,
        OtherFrame,
        lambda frame: pa.table(frame).to_reader(7),
        lambda frame: pa.table(frame.set_index(["user", "item"])),
    ],
)
def test_any_arrow_stream_reads_as_its_dataframe(convert):
    data = load(convert(DATED), items=pa.table(FILMS))
    assert_holds(data, ROWS)
    assert data.summary.key == load(DATED, items=FILMS).summary.key


def test_a_stream_of_one_column_is_no_table():
    assert "is not a table" in str(refusal(pa.chunked_array([[1, 2]])))
