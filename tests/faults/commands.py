"""The `recsys` command as a real process. The soak run uses this too."""

import json
import os
import signal
import subprocess

import psutil

from tests.driving import RECSYS, is_gone, wait_for


def start(home, line, prefix=()):
    return psutil.Popen(
        [*prefix, *RECSYS, *line.split()],
        env=os.environ | {"RECSYS_HOME": str(home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=None if os.name == "nt" else _heed_ctrl_c,
    )


def _heed_ctrl_c():
    """A shell starts a background job with Ctrl-C ignored, and children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def finish(process, status=0):
    """The JSON that it printed, or else its messages."""
    out, err = process.communicate(timeout=300)
    assert process.returncode == status, err
    assert "Traceback" not in err
    return json.loads(out) if "--json" in process.args and status in (0, 1) else err


def kill_leaving_no_worker(process):
    process.suspend()  # so that it starts no worker between the listing and the kill
    workers = process.children(recursive=True)
    process.kill()
    process.wait()
    wait_for(lambda: all(map(is_gone, workers)))
    return workers


def numbers_of(run):
    """What must come out the same however training went. Points within epochs follow the clock."""
    epochs = [point | {"seconds": 0} for point in run["curve"] if isinstance(point["epoch"], int)]
    return run["id"], run["status"], run["best_epoch"], run["valid"], run["test"], epochs
