import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
SCRIPT = """
import sys
from tests.training.builders import EVERY_PAIRING, run

run("nfm", "ranking", compiled=False, epochs=1)
assert "numba" not in sys.modules, "the plain path imported numba"

from numba.core.dispatcher import Dispatcher
from recsys_core.kernels.loops import gibbs
from recsys_core.kernels.loops import layers
from recsys_core.kernels.loops import least_squares
from recsys_core.kernels.loops import sampling
from recsys_core.kernels.loops import steps
from recsys_core.workers.warm_up import warm_up

def loaded():
    modules = gibbs, layers, least_squares, sampling, steps
    found = (each for module in modules for each in vars(module).values())
    return {(k.__name__, s) for k in found if isinstance(k, Dispatcher) for s in k.signatures}

warm_up()
warm = loaded()
for key, task in EVERY_PAIRING:
    for more in {}, {"features": ("all",), "dropout": 0.1, "factors": 1, "l2": 0, "batch_size": 79}:
        run(key, task, size=(200, 30, 30), epochs=1, **more)
assert len(warm) >= 10 and loaded() == warm, loaded() - warm
"""


def test_no_run_needs_a_kernel_that_the_warm_up_left_out():
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
