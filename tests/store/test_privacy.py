import os
import sys
import zipfile
from pathlib import Path
from unittest.mock import Mock

import pytest

import recsys_core as rc
from recsys_core.store.store import Store
from tests.conftest import small_shop

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has access lists")
RELEASES = sorted(Path(__file__).parents[1].glob("releases/*/samples/store.zip"))


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def exposed(path):
    """The files that another account could reach and read."""
    if not path.stat().st_mode & 0o077:
        return set()
    return set().union(*map(exposed, path.iterdir())) if path.is_dir() else {path}


def use(home):
    """Leaves a data set, a run and an entry in the bin, and opens the store no more after that."""
    store = Store(home)
    table = rc.compare(small_shop(), "bias,mf", epochs=1).table
    store.bin.delete_runs(table["id"][:1])
    assert all(any((home / name).iterdir()) for name in ("datasets", "runs", "bin"))
    return store


def test_a_new_store_is_its_owners_alone(home):
    use(home)
    assert home.stat().st_mode & 0o777 == 0o700
    assert (home / "store.sqlite").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("sample", RELEASES, ids=lambda path: path.parts[-3])
def test_a_released_store_is_closed_when_it_is_opened(home, sample):
    with zipfile.ZipFile(sample) as archive:
        archive.extractall(home)
    assert exposed(home)
    assert Store(home).all_runs()
    assert [path for path in (home, *home.iterdir()) if exposed(path)] == []
    assert home.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    "names", [["notes.txt"], ["bin/tool", "datasets/theirs/a.csv", "runs/log", "downloads/a.zip"]]
)
def test_other_things_in_the_folder_stay_as_they_are(home, names):
    Store(home).database.close()
    home.chmod(0o755)
    theirs = {home / name for name in names}
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    store = use(home)
    assert exposed(home) == theirs
    for path in home.rglob("*"):  # as an earlier release left it
        path.chmod(0o755)
    Store(store.home)
    assert exposed(home) == theirs


def test_a_volume_of_another_account_is_left_open_and_the_store_in_it_is_not(home, monkeypatch):
    home.mkdir()
    monkeypatch.setattr(os, "geteuid", lambda: home.stat().st_uid + 1)
    use(home)
    assert home.stat().st_mode & 0o777 == 0o777
    assert exposed(home) == set()


def test_a_disk_that_refuses_permissions_still_holds_a_store(home, monkeypatch):
    home.mkdir()
    monkeypatch.setattr(Path, "chmod", refusing := Mock(side_effect=PermissionError))
    assert Store(home).all_runs() == [] and refusing.called
