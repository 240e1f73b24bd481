import json
import subprocess
import sys
from pathlib import Path

import pytest

import recsys_core as rc
from recsys_core.registry.models import load_plugins
from recsys_core.workers.pool import Pool
from tests.driving import free_port
from tests.faults.commands import numbers_of
from tests.faults.namespaces import needs

pytestmark = pytest.mark.slow
pytest.importorskip("ray")

# Loopback is its only network, and its processes end with it.
SEALED = ["unshare", "-rn", "--pid", "--fork", "--kill-child", "--mount-proc"]
OWN = "failing,distance,hinge,puresvd"
FAILING = """
import parts

class Failing(rc.CustomModel):
    def fit(self, data):
        parts.divide(1, 0)
"""


@needs(*SEALED, "ip", "link", "set", "lo", "up")
def test_ray_gives_the_local_numbers_with_a_node_killed_and_with_plugins(store, tmp_path, mine):
    sweep = "sweep shop:20000 --models mlp --grid factors=4,8,16 --epochs 20 --patience 0 --json"
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "__init__.py").write_text("def divide(a, b):\n    return a / b\n")
    mine.write_text(mine.read_text() + FAILING)
    own = f"compare shop:3000 --plugin {mine} --task ranking --models {OWN} --epochs 2 --json"
    scenario = [sys.executable, "-m", "tests.faults.ray_scenario", tmp_path / "ray", sweep, own]
    (tmp_path / "ray").mkdir()
    done = subprocess.run(
        [*SEALED, "sh", "-c", 'ip link set lo up && "$@"', "sh", *scenario],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    rc.sweep("shop:20000", ["mlp"], {"factors": [4, 8, 16]}, epochs=20, patience=0)
    local = [run.to_dict(store.curve(run.id)) for run in reversed(store.all_runs())]
    swept, (failed, *finished) = json.loads(done.stdout)
    assert list(map(numbers_of, swept)) == list(map(numbers_of, local))

    assert "ZeroDivisionError" in failed["error"] and "in divide" in failed["error"]
    load_plugins([mine])
    rc.compare("shop:3000", OWN, task="ranking", epochs=2)
    local = store.runs(run["id"] for run in finished)
    assert [run.result["test"] for run in local] == [run["test"] for run in finished]
    assert len(finished) == 3


def test_an_address_with_no_cluster_is_refused_at_once(store):
    with pytest.raises(rc.InputError, match="No Ray cluster answers"):
        Pool.start(store, ray=f"127.0.0.1:{free_port()}")
