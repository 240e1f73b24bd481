import os
from pathlib import Path

import pytest

from recsys_core.errors import StoreError
from recsys_core.files import atomically


def write(path, text):
    with atomically(path) as scratch:
        scratch.write_text(text)


def test_a_link_is_written_through_and_the_file_keeps_its_permissions(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    real, link = tmp_path / "elsewhere/real", tmp_path / "link"
    link.symlink_to(real)
    write(link, "old")
    real.chmod(0o640)
    write(link, "new")
    assert link.is_symlink() and real.read_text() == "new"
    assert real.stat().st_mode & 0o777 == 0o640 and list(real.parent.iterdir()) == [real]


@pytest.mark.parametrize("inside", ["", "inner/part"])
def test_the_bytes_are_flushed_before_the_rename(tmp_path, monkeypatch, inside):
    target, flushed = tmp_path / "target", []
    monkeypatch.setattr(
        os, "fsync", lambda n: flushed.append((os.fstat(n).st_ino, target.exists()))
    )
    with atomically(target) as scratch:
        (scratch / inside).parent.mkdir(parents=True, exist_ok=True)
        (scratch / inside).write_text("new")
    assert flushed == [((target / inside).stat().st_ino, False)]


def test_a_failure_leaves_the_earlier_file(tmp_path):
    write(target := tmp_path / "target", "old")
    with pytest.raises(StoreError, match="target: full"), atomically(target) as new:
        new.write_text("half")
        raise OSError("full")
    assert list(tmp_path.iterdir()) == [target] and target.read_text() == "old"


def test_of_two_folders_with_one_name_the_first_stays(tmp_path):
    for text in "first", "second":
        with atomically(tmp_path / "folder") as scratch:
            scratch.mkdir()
            (scratch / "part").write_text(text)
    assert [path.read_text() for path in tmp_path.rglob("part")] == ["first"]


def test_a_pipe_and_redirected_output_are_written_to(capfd):
    reading, writing = os.pipe()
    write(Path(f"/dev/fd/{writing}"), "piped")
    os.close(writing)
    with os.fdopen(reading) as pipe:
        assert pipe.read() == "piped"
    write(Path("/dev/fd/1"), "redirected")
    assert capfd.readouterr().out == "redirected"
