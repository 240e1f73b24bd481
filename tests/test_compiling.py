"""A first start's compiling is said, and charged to nothing. Here it is only pretended."""

import json
import time

import pytest

import recsys_core as rc
from recsys_core import compiling, kernels
from recsys_core.cli.main import main
from recsys_core.cli.output import Bars
from recsys_core.search.study import studies_of
from recsys_core.search.tuner import Tuner
from recsys_core.workers import progress
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool
from recsys_core.workers.progress import COMPILING, NotebookBars
from tests.conftest import small_shop

AGES = 100_000
# With nothing left to tune, a search ends long before its time does.
FIXED = {
    "epochs": 2,
    "factors": 4,
    "learning_rate": 0.01,
    "l2": 0.1,
    "batch_size": 256,
}


@pytest.fixture
def skip(monkeypatch):
    """Moves every clock on by so many seconds."""
    skipped = []
    for name in "perf_counter", "monotonic":
        real = getattr(time, name)
        monkeypatch.setattr(time, name, lambda real=real: real() + sum(skipped))
    for shared in compiling.HERE, compiling.ANYWHERE:
        for name in "_seconds", "_changed_at":
            monkeypatch.setattr(shared, name, getattr(shared, name))
    return skipped.append


@pytest.fixture
def slow_compile(monkeypatch, skip):
    steps, left = kernels.Steps.__call__, [AGES]

    def compile_first(*arguments):
        while left:
            with compiling.HERE:
                skip(left.pop())
        return steps(*arguments)

    monkeypatch.setattr(kernels.Steps, "__call__", compile_first)


def test_overlapping_spells_stop_the_clock_once_and_are_reported_once(skip, monkeypatch):
    monkeypatch.setattr(compiling, "SECONDS_BETWEEN_KERNELS", AGES)
    heard = []
    state = compiling.Compiling(heard.append)
    began = state.clock()
    assert not state.is_under_way
    with state:
        with state:
            skip(AGES)
        skip(AGES)
        assert state.clock() - began < AGES
    assert heard == [True, False] and state.is_under_way
    skip(AGES)
    assert (state.clock() - began) // AGES == 1 and not state.is_under_way


def test_no_time_that_a_run_records_or_foretells_includes_it(store, pool, ask, slow_compile):
    foretold, add_point = [], store.add_point
    store.add_point = lambda *given, **pace: foretold.append(pace) or add_point(*given, **pace)
    (run,) = pool.complete(ask(epochs=2).plans())
    assert max(run.result["train_seconds"], run.worker_seconds) < AGES / 2
    assert max(pace["seconds_left"] for pace in foretold) < AGES / 2


def test_a_first_auto_finishes_a_model(slow_compile):
    tried = rc.auto(small_shop(), 600, models=["mf"], **FIXED).tried
    assert set(tried["outcome"]) == {"validated"}


def test_a_first_auto_command_finishes_a_model(slow_compile, monkeypatch, capsys):
    monkeypatch.setattr(Pool, "start", lambda store, *_: Pool(store, [InlineWorker(store)]))
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in FIXED.items()]
    assert main(["auto", "shop:2000", "--seconds=600", "--models=mf", "--json", *flags]) == 0
    assert {row["outcome"] for row in json.loads(capsys.readouterr().out)["tried"]} == {"validated"}


def test_a_first_tuning_gets_past_the_defaults(store, pool, ask, slow_compile):
    (study,) = studies_of(store, ask(epochs=2), 600)
    tuner = Tuner(pool, study)
    while not study.trials():
        tuner.step()
    assert tuner.running and study.progress(study.trials()) < 1
    tuner.end()


def test_the_terminal_and_a_notebook_say_it_while_it_lasts(pool, monkeypatch, capsys):
    shown = []
    monkeypatch.setattr(progress, "_notebook_display", lambda: lambda what, **_: shown.append(what))
    monkeypatch.setattr(progress, "REDRAW_SECONDS", 0)

    def wait(show):
        ends = iter([False, False, True])
        pool.wait(lambda: progress.Progress([], next(ends)), show)

    with Bars() as terminal, NotebookBars() as notebook:
        with compiling.HERE:
            wait(terminal.show)
            wait(notebook.show)
        wait(notebook.show)
    assert capsys.readouterr().err.count(COMPILING) == 1
    for form in "text/plain", "text/html":
        assert [COMPILING in each[form] for each in shown] == [True, True, False, False]
