import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest
from filelock import FileLock

from recsys_core import compiling
from recsys_core.kernels.compile_once import compiled_once
from tests.driving import wait_for


def double(x):
    return 2 * x


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Gives the kernel as a new process has it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(compiling, "HERE", compiling.Compiling())
    return lambda: compiled_once(numba.njit(cache=True)(double))


def test_compiling_counts_and_loading_does_not(fresh):
    heard = []
    compiling.HERE.on_change = heard.append
    assert fresh()(2) == fresh()(2) == 4
    assert heard == [True, False]


def test_a_kernel_that_another_process_is_compiling_is_waited_for_and_loaded(fresh, tmp_path):
    theirs, ours = fresh(), fresh()
    theirs(2)
    folder = Path(theirs.stats.cache_path)
    folder.rename(tmp_path / "not yet")
    with ThreadPoolExecutor(1) as thread:
        with FileLock(folder / f"{__name__}.double.lock"):
            result = thread.submit(ours, 2)
            wait_for(lambda: compiling.HERE.is_on)
            for file in (tmp_path / "not yet").glob("*.nb?"):
                shutil.copy(file, folder)
            assert not result.done()
        assert result.result() == 4
    assert ours.stats.cache_hits and not ours.stats.cache_misses


def test_a_kernel_that_does_not_compile_ends_the_spell(fresh):
    with pytest.raises(numba.TypingError):
        fresh()(None)
    assert compiling.HERE.has_begun and not compiling.HERE.is_on
