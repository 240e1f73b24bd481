import csv
import io

import pandas as pd
import pytest

from recsys_core.table_files import formulas, to_csv


def cells(content):
    return [*csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))]


@pytest.mark.parametrize(
    "text",
    ["=1+1", "+A1", "-1+1", "-1e", "-1\n=1", "-", "-1,cmd", "@SUM(A1)", "\t=1", " =1", "\r=1"],
)
@pytest.mark.parametrize("kind", ["str", "object", "category"])
def test_text_cannot_become_a_formula(text, kind):
    frame = pd.DataFrame({text: pd.Series([text], dtype=kind)})
    assert cells(to_csv(frame)) == [[f"'{text}"], [f"'{text}"]]
    assert formulas(frame) == [text, text]


@pytest.mark.parametrize("text", ["+81900007", "-17", "-12.5", "-12,5", "-.5", "-1e-3", " -007"])
@pytest.mark.parametrize("kind", ["str", "object", "category"])
def test_a_signed_number_is_written_as_it_is(text, kind):
    frame = pd.DataFrame({text: pd.Series([text, None], dtype=kind)})
    assert cells(to_csv(frame)) == [[text], [text], [""]]
    assert formulas(frame) == []


def test_numbers_and_other_text_are_left_alone():
    frame = pd.DataFrame({"title": ["Amélie, 2", "a\r=1", None], "score": [-1.5, 2, 3]})
    assert cells(to_csv(frame))[1:] == [["Amélie, 2", "-1.5"], ["a\r=1", "2.0"], ["", "3.0"]]


def test_only_the_first_piece_of_a_file_has_the_byte_order_mark():
    frame = pd.DataFrame({"item": ["é"]})
    assert to_csv(frame).startswith(b"\xef\xbb\xbf")
    assert to_csv(frame, header=False).strip() == "é".encode()
