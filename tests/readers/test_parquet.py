import shutil
import uuid

import pandas as pd
import pytest

from recsys_core.cells import limits
from recsys_core.readers.loading import load
from tests.readers.samples import assert_holds, ratings, refusal, warnings_of

ROWS = ratings()
FILMS = pd.DataFrame({"item": range(1, 9), "title": [f"Film {n}" for n in range(1, 9)]})


def write_parts(folder, frame, name="part-{n}.parquet", size=5):
    folder.mkdir(parents=True, exist_ok=True)
    for n, start in enumerate(range(0, len(frame), size)):
        key = uuid.uuid5(uuid.NAMESPACE_OID, str(n))
        frame[start : start + size].to_parquet(folder / name.format(n=n, key=key))
    return folder


@pytest.mark.parametrize(
    "name", ["part-{n:05}-{key}-c000.snappy.parquet", "data_{n}.parquet", "{n:012}.pq"]
)
def test_parts_read_as_the_whole_in_their_order(tmp_path, save, name):
    folder = write_parts(tmp_path / "export", ROWS, name)
    for junk in "_SUCCESS", ".part-0.parquet.crc":
        save("", f"export/{junk}")
    data = load(folder)
    assert data.summary.key == load(ROWS).summary.key
    assert "12 Parquet files" in warnings_of(data)


def test_partitions_give_their_columns_in_a_folder_and_a_zip(tmp_path):
    rows = ROWS.assign(item=[f"tea/cup {item}" for item in ROWS["item"]])
    rows.to_parquet(folder := tmp_path / "export", partition_cols=["item", "rating"])
    assert_holds(load(folder), rows)
    assert_holds(load(shutil.make_archive(tmp_path / "a", "zip", folder)), rows)
    assert_holds(load(shutil.make_archive(tmp_path / "b", "zip", tmp_path, "export")), rows)


def test_each_table_of_a_data_set_may_be_in_parts(tmp_path):
    rows = write_parts(tmp_path / "ratings.parquet", ROWS)
    films = write_parts(tmp_path / "items", FILMS)
    for data in load(tmp_path), load(rows, items=films):
        assert_holds(data, ROWS)
        assert data.catalogue.titles == [f"Film {item}" for item in data.catalogue.item_ids]


def test_other_tables_are_not_taken_for_parts(tmp_path):
    write_parts(tmp_path, ROWS[:40], "train-{n}.parquet")
    write_parts(tmp_path, ROWS[40:], "test-{n}.parquet")
    assert "several tables" in str(refusal(tmp_path))
    assert "not the Parquet parts" in str(refusal(ROWS, items=tmp_path))


def test_a_part_that_does_not_fit_is_named(tmp_path, save):
    write_parts(tmp_path, ROWS)
    ROWS.drop(columns="rating").to_parquet(tmp_path / "part-3.parquet")
    assert "part-3.parquet" in (message := str(refusal(tmp_path))) and "'rating'" in message
    save("cut short", "part-3.parquet")
    assert "part-3.parquet cannot be read" in str(refusal(tmp_path))


def test_a_delta_table_is_refused(tmp_path, save):
    save("{}", "_delta_log/000.json")
    assert "Delta table" in str(refusal(write_parts(tmp_path, ROWS)))


def test_the_limit_on_rows_holds_for_the_parts_together(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 20)
    assert "more than 20 rows" in str(refusal(write_parts(tmp_path, ROWS)))
