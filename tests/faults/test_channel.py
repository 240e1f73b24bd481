"""Nothing that is printed or read in a worker disturbs its messages, or the command's JSON."""

import os

import pytest

from tests.driving import wait_for
from tests.faults.commands import finish, kill_leaving_no_worker, start

pytestmark = pytest.mark.slow
# Python runs this as it starts, in the command and in its workers.
NOISY = """
import atexit, os, sys

def noise():
    os.write(1, b"native \\xff noise\\nwith no end of line")
    print("Python noise")
    os.read(0, 4096) if IN_WORKER else None

def on_event(event, details):
    if event == "import" and details[0] == "torch" or event == "sqlite3.connect":
        noise()
    if event == "os.mkdir" and "runs" in str(details[0]):  # in the middle of a run
        noise()

IN_WORKER = "recsys_core.workers.process_main" in sys.orig_argv
noise() if IN_WORKER else None
sys.addaudithook(on_event)
atexit.register(noise)
"""
STUCK = """
import pathlib, sys, time

def on_event(event, details):
    if event == "import" and details[0] == "torch":
        pathlib.Path(__file__).with_name("stuck").touch()
        time.sleep(120)

if "recsys_core.workers.process_main" in sys.orig_argv:
    sys.addaudithook(on_event)
"""


@pytest.fixture
def compare(home, tmp_path, monkeypatch):
    started = []

    def start_with(code):
        (tmp_path / "sitecustomize.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        started.append(start(home, "compare toy --models mf,mlp --workers 1 --json"))
        return started[0]

    yield start_with
    if started[0].poll() is None:
        for process in *started[0].children(), started[0]:
            process.kill()


def test_mkl_may_be_verbose(compare, monkeypatch):
    monkeypatch.setenv("MKL_VERBOSE", "1")
    assert [run["status"] for run in finish(compare(""))["runs"]] == ["finished"] * 2


def test_any_code_may_print_and_read_stdin_at_any_time(compare):
    command = compare(NOISY)
    command.stderr.reconfigure(errors="replace")
    assert [run["status"] for run in finish(command)["runs"]] == ["finished"] * 2


def test_a_worker_that_is_still_importing_ends_with_its_parent(compare, tmp_path):
    command = compare(STUCK)
    wait_for((tmp_path / "stuck").exists)
    assert kill_leaving_no_worker(command)
