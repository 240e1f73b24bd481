"""A warm worker: one lease per line on stdin, one answer per line on stdout."""

import json
import os
import queue
import signal
import sys
import threading
from pathlib import Path


def listen(orders: queue.SimpleQueue[str]) -> None:
    for line in sys.stdin:
        orders.put(line)
    # The pipe closes however the parent ends, so no worker outlives it.
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if hasattr(os, "nice"):
        os.nice(4)  # the page comes first
    answers, sys.stdout = sys.stdout, sys.stderr

    from recsys_core.kernels.warming import warm_up
    from recsys_core.runs.plan import Lease
    from recsys_core.runs.recording import attempt
    from recsys_core.runs.store import Store

    orders: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=listen, args=(orders,), daemon=True).start()
    warm_up()
    store, failure = Store(Path(sys.argv[1])), None
    while True:
        print(json.dumps(failure), file=answers, flush=True)
        failure = attempt(store, Lease(*json.loads(orders.get())))


if __name__ == "__main__":
    main()
