import io

import recsys_core as rc
from recsys_core.cli import output
from tests.driving import wait_for
from tests.readers.samples import ratings


def test_a_japanese_console_gets_every_character_in_some_form(monkeypatch):
    for name in "stdout", "stderr":
        monkeypatch.setattr(f"sys.{name}", console := io.TextIOWrapper(io.BytesIO(), "cp932"))
    output.spell_out_what_cannot_be_encoded()
    output.print_note("0.81–0.84 Amélie 千と千尋")
    assert console.buffer.getvalue().decode("cp932") == "0.81-0.84 Am\\xe9lie 千と千尋\n"


def test_a_log_gets_a_line_now_and_then_for_what_is_under_way(capsys, monkeypatch):
    clock = [0]
    monkeypatch.setattr(output, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    with output.Bars() as bars:
        bars.set("a", "Bias", 1.0, "finished")
        for clock[0] in range(40):
            bars.set("b", "MF [64]", clock[0] / 40, f"second {clock[0]}")
        assert capsys.readouterr().err == "MF [64]: second 16\nMF [64]: second 32\n"


def test_one_user_gives_no_interval():
    rows = ratings().assign(user="ann", item=lambda rows: range(len(rows)))
    result = rc.compare(rows, "bias")
    assert "inf" not in str(result) + result._repr_html_() and "0.000–" not in str(result)


def test_a_slow_step_speaks_and_a_quick_one_does_not(capsys, monkeypatch):
    with output.slow_step("Reading quick.csv"):
        pass
    monkeypatch.setattr(output, "SECONDS_OF_SILENCE", 0)
    with output.slow_step("Reading wide.csv"):
        assert wait_for(lambda: capsys.readouterr().err).startswith("Reading wide.csv: ")
