"""Whatever fails behind the door, training goes on in the plain way and says so once."""

import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
import torch
from scipy import sparse

import recsys_core as rc
from recsys_core import kernels
from recsys_core.kernels import replay
from recsys_core.kernels.loops import gibbs, least_squares, sampling, sparse_rows, steps
from recsys_core.model_parts import neighbour_model
from tests.models.recorded_scores import read_records, scores_now
from tests.training.builders import assert_same_weights, curve, run

ROOT = Path(__file__).parents[2]
SGD = {"optimizer": "sgd", "learning_rate": 0.1, "pretrain": False, "batch_size": 200}


@pytest.fixture
def said(caplog):
    """Gives what has been logged, and lets the test have had a failure."""
    kernels._loop.cache_clear()
    yield lambda: [record.getMessage() for record in caplog.records]
    kernels._loop.cache_clear()
    kernels._failed.clear()


@numba.njit
def uncompilable(*arguments):
    return object()


def failing_at(call, function):
    calls = itertools.count(1)

    def fail_once(*arguments, **named):
        if next(calls) == call:
            raise RuntimeError("out of the blue")
        return function(*arguments, **named)

    return fail_once


@pytest.mark.parametrize("fault", ["import", "private name", "compiling"])
def test_a_fault_at_the_start_gives_the_plain_ways_digits(fault, monkeypatch, said):
    if fault == "import":
        monkeypatch.delitem(sys.modules, replay.__name__)
        monkeypatch.delitem(sys.modules, "recsys_core.kernels.compiled_steps", raising=False)
        monkeypatch.setitem(sys.modules, "torch.utils._python_dispatch", None)
    elif fault == "private name":
        monkeypatch.setattr(replay, "_filling", lambda op, *_: op._renamed_schema)
    else:
        monkeypatch.setattr(steps, "gather", uncompilable)
    chosen = SGD | {"batch_norm": True, "dropout": 0.2}
    ours, again = run("nfm", **chosen), run("nfm", **chosen)
    monkeypatch.undo()
    plain = run("nfm", compiled=False, **chosen)
    assert_same_weights(ours[-1], plain[-1])
    assert curve(ours) == curve(again) == curve(plain)
    assert len(said()) == 1 and "plain way" in said()[0]


@pytest.mark.parametrize(
    ("key", "owner", "name", "call"),
    [
        ("nfm", replay.Recording, "replay", 15),
        ("nfm", steps, "add_up", 15),
        ("fm", steps, "train_fm", 2),
    ],
)
def test_a_fault_in_mid_run_loses_no_step_and_repeats_none(
    key, owner, name, call, monkeypatch, said
):
    whole = run(key, **SGD)
    monkeypatch.setattr(owner, name, failing_at(call, getattr(owner, name)))
    broken = run(key, **SGD)
    assert_same_weights(broken[-1], whole[-1], 1e-5)
    for ours, theirs in zip(curve(broken), curve(whole), strict=True):
        assert ours["train_loss"] == pytest.approx(theirs["train_loss"], rel=1e-5)
    assert len(said()) == 1 and "out of the blue" in said()[0]


@pytest.mark.parametrize(
    ("key", "task", "module", "name"),
    [
        ("bayes-fm", "rating", gibbs, "sweep"),
        ("ials", "ranking", least_squares, "solve_rows"),
        ("mf", "ranking", sampling, "skip_seen"),
        ("two-tower", "ranking", sampling, "mark_seen"),
    ],
)
def test_a_loop_that_does_not_compile_has_a_plain_twin(key, task, module, name, monkeypatch, said):
    record = read_records()[key, task]
    monkeypatch.setattr(module, name, uncompilable)
    scores = scores_now(key, task, record["settings"])
    np.testing.assert_allclose(scores, record["scores"], atol=1e-3)
    assert len(said()) == 1 and "TypingError" in said()[0]


def test_ials_reports_the_same_loss_in_the_plain_way(monkeypatch, said):
    compiled = run("ials", "ranking")
    monkeypatch.setattr(kernels, "_failed", {"least_squares:solve_rows"})
    losses = [
        [point["train_loss"] for point in curve(r)] for r in (compiled, run("ials", "ranking"))
    ]
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)


def test_a_sparse_product_falls_back_to_scipy(monkeypatch, said):
    monkeypatch.setattr(neighbour_model, "FEWEST_TERMS_FOR_KERNEL", 0)
    monkeypatch.setattr(sparse_rows, "multiply", uncompilable)
    x = sparse.csr_array(np.arange(9.0).reshape(3, 3))
    assert (neighbour_model.sparse_product(x, x) != x @ x).nnz == 0
    assert len(said()) == 1


def test_a_models_own_fault_is_raised_and_not_put_down_to_the_kernels(caplog):
    class Broken(rc.EmbeddingModel):
        def forward(self, fields):
            return fields.linear @ torch.ones(3)

    with pytest.raises(RuntimeError, match="inconsistent tensor size"):
        run(Broken)
    assert not caplog.records


@pytest.mark.slow
def test_every_model_trains_with_numba_broken(tmp_path):
    (tmp_path / "numba.py").write_text("raise OSError('no libllvmlite')")
    script = """
from recsys_core.workers.warm_up import warm_up
from tests.training.builders import EVERY_PAIRING, run
warm_up()
print(all(run(key, task, size=(200, 30, 30), epochs=1)[-1].result for key, task in EVERY_PAIRING))
"""
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.stdout == "True\n", done.stderr
    assert done.stderr.count("no libllvmlite") == 1


def test_numba_and_pytorchs_private_names_stay_behind_the_door():
    private = (
        r"import numba|from numba|torch[\w.]*\._[a-z]|\._(\w+_hooks|parameters|buffers|modules)\b"
    )
    files = (ROOT / "recsys_core").rglob("*.py")
    users = {path for path in files if re.search(private, path.read_text("utf-8"))}
    assert users and all(ROOT / "recsys_core" / "kernels" in path.parents for path in users)
