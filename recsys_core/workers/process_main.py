"""A warm worker. Messages are JSON objects, on a channel that no standard stream touches.

The first order is {"plugins", "folder", "warm", "place"}, and each later one a lease and its
store's "home". Each is answered with {"failure"}. At any time, {"compiling"} says whether it is.
"""

import json
import os
import queue
import signal
import sys
import threading
from contextlib import suppress
from functools import lru_cache, partial
from multiprocessing import connection
from pathlib import Path
from typing import Any

from recsys_core import compiling
from recsys_core.errors import ArenaError
from recsys_core.startup import lasting_imports

Message = dict[str, Any]


def send(channel: Any, **message: Any) -> None:
    with suppress(OSError):  # whoever reads next finds that the other process has ended
        channel.send_bytes(json.dumps(message).encode())


def receive(channel: Any) -> Message | None:
    """None once the other process has ended."""
    with suppress(EOFError, OSError):
        return json.loads(channel.recv_bytes())
    return None


def _listen(channel: Any, orders: queue.SimpleQueue[Message]) -> None:
    while order := receive(channel):
        orders.put(order)
    # The channel closes however the parent ends, so no worker outlives it.
    os._exit(0)


def main(handle: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    sys.stdout = sys.stderr  # which holds no line back until the worker is killed
    # A program that a model starts must not keep the channel open.
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, False)
        channel = connection.PipeConnection(handle)
    else:
        os.set_inheritable(handle, False)
        channel = connection.Connection(handle)
        os.nice(4)  # the page comes first
    orders: queue.SimpleQueue[Message] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(channel, orders), daemon=True).start()
    start = orders.get()
    compiling.HERE.on_change = lambda is_on: send(channel, compiling=is_on)

    with lasting_imports():
        from recsys_core.contract.versions import version_of
        from recsys_core.registry.models import MODELS, load_plugins
        from recsys_core.store.runs import Lease
        from recsys_core.store.store import Store
        from recsys_core.workers.recording import attempt
        from recsys_core.workers.warm_up import WarmUp, needs_warm_up

    os.chdir(start["folder"])  # a plug-in's relative paths mean what they do in the command
    for plugin in start["plugins"]:
        try:
            load_plugins([plugin])
        except ArenaError as error:  # broken since the start: its runs fail, and the others go on
            print(error)
    for model in MODELS.values():
        version_of(model)  # cached now, while the files are still those that were imported
    warm_up = WarmUp(start["place"])
    # Loading every kernel is quick. Compiling them is not, and a run compiles those that it needs.
    load_kernels = partial(warm_up.go_on, until=lambda: compiling.HERE.has_begun)
    if start["warm"]:
        load_kernels()
    store_at, failure = lru_cache(maxsize=1)(Store), None
    while True:
        send(channel, failure=failure)
        if start["warm"]:
            warm_up.go_on(until=lambda: not orders.empty())
        order = orders.get()
        try:
            store, lease = store_at(Path(order.pop("home"))), Lease(**order)
            if any(needs_warm_up(run.plan.model) for run in store.runs([lease.run])):
                load_kernels()  # or its training time would include that
            failure = attempt(store, lease)
        except ArenaError as error:
            failure = str(error)


if __name__ == "__main__":
    main(int(sys.argv[1]))
