"""Real full and read-only file systems, mounted where only the command under test sees them."""

import shlex

import pytest

from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.store.store import Store
from tests.faults.commands import finish, start
from tests.faults.namespaces import needs

pytestmark = [pytest.mark.slow, needs("unshare", "-rm", "mount", "-t", "tmpfs", "none", "/tmp")]


def mounted(script):
    return ["unshare", "-rm", "sh", "-c", script, "sh"]


def test_a_full_disk_is_named_and_what_was_stored_is_whole(home, store, pool, ask, tmp_path):
    (kept,) = pool.complete(ask("bias").plans())
    store.database.query("PRAGMA wal_checkpoint(TRUNCATE)")
    disk, after = tmp_path / "disk", tmp_path / "after"
    disk.mkdir()
    source, small, copy = (shlex.quote(str(path)) for path in (home, disk, after))
    script = (
        f"mount -t tmpfs -o size=2m none {small} && cp -r {source}/. {small}; "
        f'"$@"; status=$?; cp -r {small} {copy}; exit $status'
    )
    line = "compare shop:4000 --models mf --factors 2048 --epochs 1 --workers 1"
    assert "No space left on device" in finish(start(disk, line, mounted(script)), status=1)
    survivor = Store(after)
    assert [run.status for run in survivor.all_runs()] == ["failed", "finished"]
    assert len(recommender_of(survivor, kept).recommend("C1")) == 10
    assert not list(after.rglob("*.partial"))


def test_a_disk_with_no_room_even_for_the_store_is_named(tmp_path):
    disk = shlex.quote(str(tmp_path))
    script = f'mount -t tmpfs -o size=8k none {disk} && "$@"'
    assert "disk is full" in finish(start(tmp_path, "compare toy", mounted(script)), status=2)


def test_a_read_only_home_is_named(home):
    Store(home).database.close()
    folder = shlex.quote(str(home))
    script = f'mount --bind {folder} {folder} && mount -o remount,ro,bind {folder} && "$@"'
    assert "read-only" in finish(start(home, "compare toy", mounted(script)), status=2)


def test_a_disk_with_no_byte_free_can_be_listed_and_freed(home, store, pool, ask, tmp_path):
    large, small = pool.complete([ask().plan("mf", factors=1024, epochs=1), ask().plan("bias")])
    store.database.query("PRAGMA wal_checkpoint(TRUNCATE)")
    (disk := tmp_path / "disk").mkdir()
    source, full = (shlex.quote(str(path)) for path in (home, disk))
    script = (
        f"mount -t tmpfs -o size=20m none {full} && cp -r {source}/. {full}; rm {full}/*-shm; "
        f'cat /dev/zero > {full}/other 2> /dev/null; "$@" runs --delete {large.id} && '
        f'"$@" bin --empty && "$@" runs >&2 && ! test -e {full}/runs/{large.id}'
    )
    output = finish(start(disk, "", mounted(script)))
    assert "Deleted for good" in output and small.id in output
