"""Control characters in users' text are shown, never obeyed. JSON and files keep them."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from recsys_core.cli import output
from recsys_core.cli.main import main
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool

RAW = "\x1b]0;x\x07\x1b[31m\x9b\x7f\u202e\u2066"
SHOWN = r"\x1b]0;x\x07\x1b[31m\x9b\x7f\u202e\u2066"


def assert_shown(text, times=1):
    assert text.count(SHOWN) >= times
    assert not set(text) & set("\x1b\x07\x9b\x7f\u202e\u2066")


@pytest.fixture
def recsys(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(Pool, "start", lambda store, *_: Pool(store, [InlineWorker(store)]))
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        assert main(words) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in words else out + err

    return run


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
def test_every_command_shows_them_and_json_and_files_keep_them(recsys):
    data, user = f"d{RAW}.csv", f"user{RAW}"
    rows = [(f"u{n % 19}", f"i{RAW}{n % 23}", 1 + n % 5) for n in range(200)]
    pd.DataFrame(rows, columns=[user, "item", "rating"]).to_csv(data, index=False)
    source = data, "--user-column", user
    assert_shown(recsys("inspect", *source), times=2)
    assert_shown(recsys("compare", *source, "--models", "bias"))
    assert_shown(recsys("sweep", *source, "--models", "mf", "--grid", "factors=2", "--epochs", "1"))
    assert_shown(recsys("runs"))
    run = recsys("runs", "--json")[0]["id"]
    assert_shown(recsys("recommend", run, "--user", "u1"))
    assert_shown(recsys("recommend", run, "-o", f"{RAW}.parquet"))
    assert RAW in recsys("recommend", run, "--user", "u1", "--json")[0]["item"]
    assert RAW in pd.read_parquet(f"{RAW}.parquet")["item"][0]


def test_errors_show_them_on_one_line(recsys, capsys):
    printed = recsys("inspect", f"{RAW}\nmissing.csv", status=2)
    assert_shown(printed)
    assert printed.count("\n") == 1
    with pytest.raises(SystemExit):
        main(["inspect", "toy", RAW])
    assert_shown(capsys.readouterr().err)


def test_a_traceback_shows_them():
    code = (
        "from recsys_core.cli import data, main\n"
        f"def fail(options): raise RuntimeError({RAW!a})\n"
        "data.inspect = fail; main.main()"
    )
    line = [sys.executable, "-c", code, "inspect", "toy"]
    assert_shown(subprocess.run(line, capture_output=True, text=True).stderr)


def test_bars_and_headers_show_them(capsys):
    with output.Bars() as bars:
        bars.set("id", RAW, 0.5, RAW)
    output.print_table([RAW], [])
    assert_shown("".join(capsys.readouterr()), times=3)


def test_a_cell_shows_white_space_and_stray_bytes_and_leaves_real_text_alone(capsys):
    real = "Amélie 東京 שלום 👩\u200d🔬 C:\\data [red]"
    output.print_table(["Title", "Examples"], [["a\nb\rc\td\udc9b", "one\ntwo"], [real, ""]])
    printed = capsys.readouterr().out
    assert r"a\nb\rc\td\udc9b" in printed and real in printed and r"one\n" not in printed
