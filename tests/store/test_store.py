import ast
import os
import re
import sqlite3
from pathlib import Path

import psutil
import pytest

from recsys_core.errors import InputError, StoreError
from recsys_core.store import database, owners
from recsys_core.store.selections import Selection, stop_unwatched
from recsys_core.store.store import Store

POINT = {"epoch": 1, "seconds": 0.1}
NEWER_SQL = re.compile(  # than SQLite 3.25
    r"RETURNING|ON CONFLICT DO|DROP COLUMN|MATERIALIZED|\bSTRICT\b|NULLS (FIRST|LAST)|FILTER \("
    r"|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM|VACUUM INTO|->>|sqlite_schema"
    r"|\b(iif|unixepoch|concat|string_agg|jsonb\w*)\("
)


def status(store, plan):
    return store.runs([plan.id])[0].status


def test_a_run_under_way_is_not_queued_twice(store, ask):
    plans = ask().plans()
    assert store.enqueue(plans) == plans
    assert Store(store.home).enqueue(plans) == []


def test_a_stopped_run_can_no_longer_be_written_even_once_it_runs_again(store, ask):
    (plan,) = store.enqueue(ask().plans())
    old = store.claim(plan.id)
    store.stop([plan.id])
    store.enqueue([plan])
    new = store.claim(plan.id)
    assert not store.add_point(old, POINT, progress=0.5)
    assert store.curve(plan.id) == []
    assert store.add_point(new, POINT, progress=0.5)
    assert store.curve(plan.id) == [POINT]


def test_a_process_with_a_reused_id_is_not_taken_for_the_owner(store, ask):
    _, earlier_start = owners.name_of(psutil.Process().parent()).split()
    store.owner = f"{os.getpid()} {earlier_start}"
    (plan,) = store.enqueue(ask().plans())
    assert status(Store(store.home), plan) == "interrupted"


@pytest.mark.skipif(not psutil.LINUX, reason="it steps the clock as psutil sees it on Linux")
@pytest.mark.parametrize("step", [3, -3600])
def test_a_step_of_the_clock_interrupts_no_live_run(store, ask, monkeypatch, step):
    (plan,) = store.enqueue(ask().plans())
    started, boot = psutil.Process().create_time(), psutil.boot_time()
    monkeypatch.setattr(psutil._pslinux, "boot_time", lambda: boot + step)
    monkeypatch.setattr(psutil._pslinux, "BOOT_TIME", None, raising=False)
    assert psutil.Process().create_time() - started == pytest.approx(step)
    later = Store(store.home)
    assert status(later, plan) == "queued" and later.claim(plan.id)


@pytest.mark.parametrize(("earlier", "expected"), [(0, "queued"), (1000, "interrupted")])
def test_an_owner_as_earlier_releases_named_it_is_still_judged(store, ask, earlier, expected):
    store.owner = f"{os.getpid()} {psutil.Process().create_time() - earlier}"
    (plan,) = store.enqueue(ask().plans())
    assert status(Store(store.home), plan) == expected


def test_a_finished_run_is_not_trained_again_unless_its_weights_are_cut_short(store, pool, ask):
    (first,) = pool.complete(ask().plans())
    assert store.enqueue([first.plan]) == []
    weights = store.weights_path(first.id)
    whole = weights.stat().st_size
    weights.write_bytes(weights.read_bytes()[: whole // 2])
    (second,) = pool.complete([first.plan])
    assert weights.stat().st_size == whole
    assert second.result["test"] == first.result["test"]


def test_deleting_data_deletes_its_runs_and_their_files(store, pool, ask):
    (run,) = pool.complete(ask().plans())
    store.bin.delete_dataset(run.plan.dataset, [run.id])
    assert store.all_runs() == store.curve(run.id) == store.datasets.summaries() == []
    assert not store.folder(run.id).exists()


def test_a_run_is_found_by_the_start_of_its_id_and_never_by_a_pattern(store, ask):
    (plan,) = store.enqueue(ask().plans())
    assert store.find(plan.id[:4].upper()).id == plan.id
    with pytest.raises(InputError, match="No run has"):
        store.find("%")
    with pytest.raises(InputError, match="Give a run's id"):
        store.find("")


def test_a_run_is_stopped_only_if_no_browser_has_it_pinned_or_as_its_latest(store, ask):
    pinned, latest, earlier, unpinned = plans = store.enqueue(ask("mf,nfm,fm,gmf").plans())
    ann, ben, arena = Selection(store, "ann"), Selection(store, "ben"), pinned.protocol_key
    ann.add([pinned.id, unpinned.id])
    ann.add([unpinned.id], hidden=True)
    ben.record(arena, {"models": "fm"}, [earlier.id])
    ben.record(arena, {"models": "nfm"}, [latest.id])
    stop_unwatched(store, [plan.id for plan in plans])
    assert [status(store, plan) for plan in plans] == ["queued", "queued", "stopped", "stopped"]
    assert (ann.pinned(arena), ben.pinned(arena)) == ([pinned.id], [])
    assert [training.runs for training in ann.history(arena)] == [[unpinned.id], [pinned.id]]
    assert [training.runs for training in ben.history(arena)] == [[latest.id], [earlier.id]]
    for asker, left in ("ann", [latest]), ("ben", []):
        stop_unwatched(store, [plan.id for plan in plans], asker)
        assert [plan for plan in plans if status(store, plan) == "queued"] == left


def test_an_older_store_is_migrated_and_a_newer_one_is_left_untouched(store, ask, monkeypatch):
    store.enqueue(ask().plans())
    with monkeypatch.context() as later_release:
        steps = (*database.MIGRATIONS, "ALTER TABLE runs ADD COLUMN extra")
        later_release.setattr(database, "MIGRATIONS", steps)
        assert len(Store(store.home).all_runs()) == 1
    with pytest.raises(StoreError, match="newer version"):
        Store(store.home)
    statuses = sqlite3.connect(store.database.path).execute("SELECT status, extra FROM runs")
    assert statuses.fetchall() == [("queued", None)]


@pytest.mark.parametrize(
    ("pinned", "named", "expected"),
    [
        ("random", None, "random"),
        ("time", None, None),
        (None, None, None),
        ("random", *["time"] * 2),
    ],
)
def test_a_set_up_from_version_3_names_the_random_split_that_its_pins_need(
    store, ask, pinned, named, expected
):
    request, ann = ask(split=pinned), Selection(store, "ann")
    ann.add(plan.id for plan in store.enqueue(request.plans()) if pinned)
    ann.remember({"data": request.data.key} | ({"split": named} if named else {}))
    store.database.query("PRAGMA user_version = 3")
    assert Selection(Store(store.home), "ann").last_setup().get("split") == expected


def test_a_damaged_store_is_named(home):
    home.mkdir()
    (home / "store.sqlite").write_text("not a database " * 100)
    with pytest.raises(StoreError, match="damaged"):
        Store(home)


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b""), lambda path: path.unlink()])
def test_runs_with_no_database_are_a_damaged_store_and_not_a_new_one(home, damage):
    Store(home).database.close()
    (home / "runs" / "0123456789ab").mkdir(parents=True)
    damage(home / "store.sqlite")
    for _ in range(2):  # the first try must not have made it look new
        with pytest.raises(StoreError, match=r"is damaged.*store\.sqlite is empty or missing"):
            Store(home)


def test_no_statement_needs_a_newer_sqlite_than_the_oldest():
    sources = (path.read_text("utf-8") for path in Path(database.__file__).parents[1].rglob("*.py"))
    trees = [ast.parse(text) for text in sources if re.search(r"\.(query|change)\(", text)]
    nodes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    texts = [str(node.value) for node in nodes]
    assert any("ON CONFLICT" in text for text in texts)
    assert list(filter(NEWER_SQL.search, texts)) == []


def test_an_sqlite_that_is_too_old_is_named(home, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 24, 0))
    with pytest.raises(StoreError, match=r"needs 3\.25 or later"):
        Store(home)
