"""A head and two workers on loopback, one of which is killed. test_ray.py runs this, sealed off."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil

import recsys_core as rc
from recsys_core.experiments.request import Request
from recsys_core.store.store import Store
from recsys_core.workers.pool import Pool
from tests.driving import wait_for
from tests.faults.commands import finish, start

HEAD, RAY = "127.0.0.1:6399", Path(sys.executable).with_name("ray")
folder, sweep = Path(sys.argv[1]), sys.argv[2]


def start_node(*flags):
    shared = ["--node-ip-address=127.0.0.1", "--object-store-memory=100000000"]
    subprocess.run([RAY, "start", "--disable-usage-stats", *shared, *flags], check=True, stdout=2)


def training_processes():
    named = psutil.process_iter(["cmdline"])
    return [p for p in named if "ray::_train_on_node" in " ".join(p.info["cmdline"] or ())]


# With no such file, the head asks the cloud providers' metadata addresses where it is.
(folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
os.environ |= {
    "HOME": str(folder),
    "CUDA_VISIBLE_DEVICES": "99",  # the nodes declare a GPU that is not there
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_health_check_period_ms": "300",
    "RAY_health_check_initial_delay_ms": "0",
}
subprocess.run([RAY, "get-auth-token", "--generate"], check=True, capture_output=True)
start_node("--head", "--port=6399", "--num-cpus=0", "--include-dashboard=false")
for _ in range(2):
    start_node(f"--address={HEAD}", "--num-cpus=1", "--num-gpus=1")

store = Store(folder / "home")
command = start(store.home, f"{sweep} --ray {HEAD}")
wait_for(lambda: command.poll() is not None or any(run.progress for run in store.all_runs()))
node = wait_for(training_processes)[0].parent()
assert node.name() == "raylet"
for process in [*node.children(recursive=True), node]:
    process.kill()
swept = finish(command)

data = store.datasets.add(rc.load("toy"))
(endless,) = Request.of(data, {"models": "mlp", "epochs": 10_000, "patience": 0}).plans()
with Pool.start(store, ray=HEAD) as pool:
    assert "on its node finds no CUDA" in str(Request.of(data, {}).device_notes[0])
    pool.submit([endless])
    wait_for(lambda: store.curve(endless.id))
    assert training_processes()
    store.stop([endless.id])
    wait_for(lambda: not training_processes())

# The nodes cannot import from the plug-in's folder, so its code must travel with the job.
own = finish(start(store.home, f"{sys.argv[3]} --ray {HEAD}"), status=1)
print(json.dumps([swept["runs"], own["runs"]]))
