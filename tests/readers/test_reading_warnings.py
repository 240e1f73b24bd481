import warnings

import pytest

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.readers.builtin.names import available_built_ins
from tests.readers.samples import chance_ratings

ROWS = chance_ratings()
CALLS = {
    "load": lambda data: rc.load(data),
    "split": lambda data: rc.split(data),
    "compare": lambda data: rc.compare(data, "bias"),
    "auto": lambda data: rc.auto(data, 1, models="bias"),
    "sweep": lambda data: rc.sweep(data, "mf", {"factors": [2]}, epochs=1),
    "tune": lambda data: rc.tune(data, "mf", 1, epochs=1),
}


@pytest.fixture
def dirty(tmp_path):
    rows = ROWS.assign(user=ROWS["user"].mask(ROWS.index < 400), serial=ROWS.index * 7 % 1009)
    rows.to_csv(tmp_path / "dirty.csv", index=False)
    return tmp_path / "dirty.csv"


def said(call, data):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call(data)
    return [each for each in caught if each.category is UserWarning]


@pytest.mark.parametrize("name", CALLS)
def test_dropped_rows_and_warnings_are_said_once_at_the_callers_line(name, dirty):
    dropped, unused = caught = said(CALLS[name], dirty)
    assert str(dropped.message) == "Left out: 400 (no user)"
    assert str(unused.message).startswith("Not used: serial.")
    line = CALLS[name].__code__.co_firstlineno
    assert {(each.filename, each.lineno) for each in caught} == {(__file__, line)}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["split", "compare"])
def test_loaded_data_does_not_say_them_again(name, dirty):
    assert not said(CALLS[name], rc.load(dirty))


def test_the_command_line_has_the_same_words_once(dirty, tmp_path, capfd):
    assert not said(main, ["split", str(dirty), "-o", str(tmp_path / "parts")])
    printed = capfd.readouterr().err
    assert [printed.count(str(each.message)) for each in said(rc.load, dirty)] == [1, 1]


def test_clean_and_built_in_data_stay_quiet():
    for source in ROWS, *available_built_ins():
        assert not said(rc.load, source)
