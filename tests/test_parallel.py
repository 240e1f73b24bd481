import threading
import time

import pytest

from recsys_core import machine, parallel


@pytest.fixture
def two_threads():
    parallel.set_threads(2)
    yield
    parallel.set_threads(1)


def test_pieces_are_worked_on_at_once_and_come_back_in_order(two_threads):
    both = threading.Barrier(2, timeout=30)

    def work(piece):
        both.wait()
        return piece, parallel.thread_count()

    assert parallel.in_parallel(work, "abcd") == [(letter, 1) for letter in "abcd"]
    assert parallel.thread_count() == 2


@pytest.mark.parametrize("failing", [0, 1])
def test_a_fault_on_either_thread_reaches_the_caller(two_threads, failing):
    both = threading.Barrier(2, timeout=30)
    with pytest.raises(ZeroDivisionError):
        parallel.in_parallel(lambda n: (both.wait(), 1 / (n - failing)), [0, 1])


def test_the_clock_counts_the_time_of_every_thread(two_threads, monkeypatch):
    both, spent = threading.Barrier(2, timeout=30), threading.local()
    monkeypatch.setattr(time, "thread_time", lambda: getattr(spent, "seconds", 0))
    began = parallel.one_core_clock()
    parallel.in_parallel(lambda _: (both.wait(), setattr(spent, "seconds", 100)), [0, 1])
    assert parallel.one_core_clock() - began == pytest.approx(200, abs=30)


@pytest.mark.parametrize(
    ("rows", "group", "sizes"),
    [(1, 1, [1]), (1500, 1, [1500]), (4096, 1, [1024] * 4), (4095, 5, [1025, 1025, 1025, 1020])],
)
def test_blocks_cover_the_rows_in_whole_groups(rows, group, sizes):
    assert [len(range(rows)[block]) for block in parallel.row_blocks(rows, group=group)] == sizes


@pytest.mark.parametrize(
    ("files", "cores", "memory"),
    [
        ({}, 64, 10**12),
        ({"cpu.max": "max 100000", "memory.max": "max"}, 64, 10**12),
        ({"cpu.max": "150000 100000", "memory.max": "4000"}, 2, 4000),
        ({"pod/cpu.max": "50000 100000", "pod/app/memory.max": "7"}, 1, 7),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64, 10**12),
        (
            {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}
            | {"memory/memory.limit_in_bytes": "9"},
            3,
            9,
        ),
    ],
)
def test_a_containers_limits_count(files, cores, memory, tmp_path, monkeypatch):
    for name, text in (files | {"own": "0::/pod/app"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"total": 10**12}))
    assert (machine.cores.__wrapped__(), machine.memory_bytes()) == (cores, memory)
