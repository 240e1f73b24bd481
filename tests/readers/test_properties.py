"""Whatever is done to a file, it reads right or is refused with a message."""

from contextlib import suppress
from csv import QUOTE_ALL, QUOTE_MINIMAL

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from recsys_core.errors import InputError
from recsys_core.readers.loading import load
from tests.readers.samples import assert_holds, csv, moments, ratings, with_titles

pytestmark = pytest.mark.slow
ROWS = ratings()
HEADERS = [
    ["user", "item", "rating", "timestamp"],
    ["userId", "movieId", "score", "rated_at"],
    ["Customer ID", "Product", "Stars (1-5)", "Order date"],
]
DATES = ["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M", None]


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "export.csv"


@seeded(40)
@given(st.data())
def test_a_resaved_table_reads_the_same(path, data):
    def one_of(*choices):
        return data.draw(st.sampled_from(choices))

    rows = one_of(ROWS, with_titles(ROWS))
    separator, spelling, case = one_of(*",;\t|"), one_of(*DATES), one_of(str, str.upper, str.title)
    saved = rows.assign(timestamp=moments(rows).dt.strftime(spelling)) if spelling else rows
    saved = saved.set_axis([case(name) for name in one_of(*HEADERS)], axis=1)
    saved = saved.iloc[:, data.draw(st.permutations(range(4)))]
    style = {"decimal": one_of(".", ","), "quoting": one_of(QUOTE_MINIMAL, QUOTE_ALL)}
    lines = csv(saved, sep=separator, index=one_of(False, True), **style).splitlines()
    for place in data.draw(st.lists(st.integers(0, len(lines)), max_size=3)):
        lines.insert(place, one_of("", " ", separator * 3))
    title = one_of([], ["Ratings"], [f"Ratings 2024{separator * 3}", "", "Made by Ann"])
    text = one_of("\n", "\r\n", "\r").join([*title, *lines, *one_of([], [""], ["60 rows"])])
    path.write_bytes(text.encode(one_of("utf-8", "utf-8-sig", "utf-16", "cp1252")))
    assert_holds(load(path), rows)


@seeded(20)
@given(
    st.lists(st.text("07e5NAul=é'\",;|-\n ", min_size=1, max_size=5), min_size=2, max_size=8),
    st.sampled_from(",;\t"),
)
def test_ids_come_back_letter_for_letter(path, texts, separator):
    items = sorted({f"{text}x".strip() for text in texts})
    rows = pd.DataFrame(
        [(user, item, 1.0 + user) for user in range(4) for item in items],
        columns=["user", "item", "rating"],
    )
    path.write_text(csv(rows, sep=separator), "utf-8")
    assert_holds(load(path), rows)


@seeded(30)
@given(st.lists(st.tuples(st.integers(0, 300), st.integers(0, 20), st.binary(max_size=3))))
def test_a_damaged_file_never_crashes(path, damage):
    content = bytearray(csv(ROWS[:12]).encode())
    for start, length, other in damage:
        content[start : start + length] = other
    path.write_bytes(content)
    with suppress(InputError):
        assert 0 < len(load(path).to_frame()) <= len(content.splitlines())


ODD_ROWS = {
    "short": "99,1",
    "long": "99,1,4,1700000000,a,b",
    "no user": ",1,4,1700000000",
    "a word": "99,1,good,1700000000",
    "a repeat": csv(ROWS).split()[1],
    "the header": csv(ROWS).split()[0],
    "a total": "Total,,170,",
    "a line break": '99,"a\nb",4,1700000000',
    "an open quotation mark": '99,"a,4,1700000000',
    "3 MB": "99,{},4,1700000000",
    "40 MB": "99,{},4,1700000000",
}


@seeded(30)
@given(st.lists(st.tuples(st.integers(1, len(ROWS) + 1), st.sampled_from([*ODD_ROWS][:-1]))))
@example([(30, "40 MB")])
def test_rows_read_and_dropped_add_up_to_the_files_rows(path, odd_rows):
    lines = csv(ROWS).split()
    for place, kind in odd_rows:
        cell = "x" * {"3 MB": 3_000_000, "40 MB": 40_000_000}.get(kind, 0)
        lines.insert(place, ODD_ROWS[kind].format(cell))
    path.write_text("\n".join(lines), "utf-8")
    with suppress(InputError):
        summary = load(path).summary
        assert summary.rows + sum(summary.to_dict()["dropped"].values()) == len(lines) - 1


CELLS = ["", " ", "1", "2", "4.5", "1,5", "-1", "1e999", "nan", "yes", "a|b", "Total", "2024-01-31"]
NAMES = ["user", "item", "rating", "date", "title", "count", "genres", "", "other"]


@seeded(40)
@given(st.lists(st.sampled_from(NAMES), max_size=3), st.booleans(), st.data())
def test_any_table_of_odd_cells_is_read_or_refused(path, names, as_file, data):
    names = ["user", "item", *names]
    row = st.lists(st.sampled_from(CELLS), min_size=len(names), max_size=len(names))
    frame = pd.DataFrame(data.draw(st.lists(row, max_size=8)), columns=names)
    path.write_text(csv(frame), "utf-8")
    with suppress(InputError):
        read = load(path if as_file else frame)
        assert len(read.to_frame()) + sum(read.to_dict()["dropped"].values()) <= len(frame) + 1
