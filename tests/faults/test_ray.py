import json
import subprocess
import sys
from pathlib import Path

import pytest

import recsys_core as rc
from recsys_core.workers.pool import Pool
from tests.driving import free_port
from tests.faults.commands import numbers_of
from tests.faults.namespaces import needs

pytest.importorskip("ray")

# Loopback is its only network, and its processes end with it.
SEALED = ["unshare", "-rn", "--pid", "--fork", "--kill-child", "--mount-proc"]


@needs(*SEALED, "ip", "link", "set", "lo", "up")
def test_a_sweep_on_ray_gives_the_local_numbers_with_a_node_killed(store, tmp_path):
    sweep = "sweep shop:20000 --models mlp --grid factors=4,8,16 --epochs 20 --patience 0 --json"
    scenario = [sys.executable, "-m", "tests.faults.ray_scenario", tmp_path / "ray", sweep]
    (tmp_path / "ray").mkdir()
    done = subprocess.run(
        [*SEALED, "sh", "-c", 'ip link set lo up && "$@"', "sh", *scenario],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    rc.sweep("shop:20000", ["mlp"], {"factors": [4, 8, 16]}, epochs=20, patience=0)
    local = [run.to_dict(store.curve(run.id)) for run in reversed(store.all_runs())]
    assert list(map(numbers_of, json.loads(done.stdout))) == list(map(numbers_of, local))


def test_an_address_with_no_cluster_is_refused_at_once(store):
    with pytest.raises(rc.InputError, match="No Ray cluster answers"):
        Pool.start(store, ray=f"127.0.0.1:{free_port()}")
