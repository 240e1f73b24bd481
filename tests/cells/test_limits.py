import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.cells import limits
from tests.readers.samples import csv, ratings, refusal

ROWS = ratings()


@pytest.mark.parametrize(("limit", "words"), [("MAX_ROWS", "than 3 rows"), ("MAX_COLUMNS", "is 3")])
def test_each_format_stops_at_the_limits_of_shape(tmp_path, save, monkeypatch, limit, words):
    ROWS.to_parquet(tmp_path / "rows.parquet")
    ROWS.to_excel(tmp_path / "rows.xlsx")
    lines = save(ROWS.to_json(orient="records", lines=True), "rows.jsonl")
    files = [save(csv(ROWS)), lines, tmp_path / "rows.parquet", tmp_path / "rows.xlsx"]
    monkeypatch.setattr(limits, limit, 3)
    for source in [*files, ROWS, np.ones((9, 9))]:
        assert words in str(refusal(source))


def test_what_unpacks_past_the_limit_is_refused(tmp_path, save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    text = "user,item\n" + "1,1\n" * 100_000
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ratings.csv", text)
    for path in tmp_path / "big.zip", save(gzip.compress(text.encode()), "big.csv.gz"):
        assert "larger than 100 kB when unpacked" in str(refusal(path))


def test_a_file_too_large_for_this_machine_is_refused_with_the_estimate(save, monkeypatch):
    monkeypatch.setattr(limits.machine, "memory_bytes", lambda: 1000)
    assert "this machine has 1 kB" in str(refusal(save(csv(ROWS))))


def test_a_huge_json_record_is_refused_with_the_limit(save):
    lines = ROWS.to_json(orient="records", lines=True) + f'{{"item": "{"x" * 40_000_000}"}}'
    assert "over the limit of" in str(refusal(save(lines, "rows.jsonl")))


def test_too_many_features_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FEATURES", 1)
    users = ROWS[["user"]].drop_duplicates().eval("a = user % 2").eval("b = user % 3")
    assert "more than 1 features, which is the limit" in str(refusal(ROWS, users=users))


def test_an_endless_line_is_refused_early_unless_it_is_json(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 1000)
    monkeypatch.setattr("recsys_core.readers.text_files.BLOCK_CHARACTERS", 300)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    endless = gzip.compress(b"user,item\n1,2\n" + b"1" * 200_000)
    assert "the limit for a row is 2 MB" in str(refusal(save(endless, "endless.csv.gz")))
    one_line = pd.concat([ROWS] * 5).to_json(orient="records")
    assert len(one_line) > 2000 and rc.load(save(one_line, "rows.json")).summary.rows


def test_unused_columns_are_counted_where_they_are_too_many_to_name():
    wide = pd.concat([ROWS, pd.DataFrame({f"x{n}": ["a"] * len(ROWS) for n in range(250)})], axis=1)
    assert "x111 and 238 more" in " ".join(rc.load(wide).to_dict()["warnings"])


def test_json_that_is_nested_too_deep_is_refused_with_the_limit(save):
    record = '{"user": 1, "item": 2, "more": ' + "[" * 200 + "]" * 200 + "}\n"
    assert "nested over the limit of 128 levels" in str(refusal(save(record * 9, "deep.jsonl")))


def test_a_file_whose_only_row_is_too_long_names_the_limit(save):
    assert "row over 2 MB" in str(refusal(save(f"user,item\n1,{'x' * 3_000_000}\n")))
