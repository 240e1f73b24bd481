import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from recsys_core.files import atomically
from recsys_core.temporary import TemporaryFolder, clear_abandoned

WRITER = """
import pathlib, sys
from recsys_core.files import atomically
with atomically(pathlib.Path(sys.argv[1], "top.csv")) as scratch:
    scratch.write_text("half")
    print(scratch, flush=True)
    input()
"""


@pytest.fixture
def writer(tmp_path):
    """Another process, halfway through a file."""
    command, pipe = [sys.executable, "-c", WRITER, tmp_path], subprocess.PIPE
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], stdin=pipe, stdout=pipe) as child:
        child.half = Path(os.fsdecode(child.stdout.readline().strip()))
        yield child
        child.kill()


def kill(process):
    process.kill()
    process.wait()


def test_the_next_write_clears_a_killed_one_and_no_live_one(writer, tmp_path):
    clear_abandoned(tmp_path)
    assert writer.half.read_text() == "half"
    kill(writer)
    with atomically(tmp_path / "other") as scratch:
        scratch.touch()
    assert [path.name for path in tmp_path.iterdir()] == ["other"]


def test_another_accounts_folder_stays(writer, tmp_path, monkeypatch):
    kill(writer)
    monkeypatch.setattr(os, "getuid", lambda: tmp_path.stat().st_uid + 1)
    clear_abandoned(tmp_path)
    assert writer.half.exists()


def test_no_link_is_followed(writer, tmp_path):
    kill(writer)
    root, precious = writer.half.parents[1], tmp_path / "precious"
    (precious / "files").mkdir(parents=True)
    (precious / "files/data").touch()
    (writer.half.parent / "link").symlink_to(precious)
    (tmp_path / ".recsys-link.partial").symlink_to(precious)
    clear_abandoned(tmp_path)
    assert not root.exists()
    assert sorted(path.name for path in precious.rglob("*")) == ["data", "files"]


def test_a_folder_lasts_as_long_as_its_object_in_any_thread(tmp_path):
    held = []
    thread = threading.Thread(target=lambda: held.append(TemporaryFolder(tmp_path)))
    thread.start()
    thread.join()
    mine = TemporaryFolder(tmp_path)
    with TemporaryFolder(tmp_path) as brief:
        assert all(path.is_dir() for path in (brief, mine.path, held[0].path))
        assert brief.parent.stat().st_mode & 0o077 == 0
    mine.cleanup()
    assert list(tmp_path.iterdir()) == [held[0].path.parent]
    held.clear()
    assert not list(tmp_path.iterdir())
