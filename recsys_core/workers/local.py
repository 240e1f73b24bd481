"""Places where a run can be trained."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from recsys_core import compiling, machine
from recsys_core.store.runs import Lease
from recsys_core.store.store import Store
from recsys_core.workers.process_main import Message, receive, send

POLL_SECONDS = 0.05
SECONDS_TO_LET_GO = 0.9
MOST_WORKERS = 6
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS", "NUMBA")}
DIED = "Its worker process died, perhaps for lack of memory. Train it again to resume."


def default_worker_count() -> int:
    # Each holds its own copy of PyTorch.
    return max(1, min(machine.cores(), MOST_WORKERS, machine.memory_bytes() // 2_000_000_000))


class Worker:
    shares_gpu = False  # whether its runs use this machine's GPU at the same time as others

    def __init__(self, store: Store) -> None:
        self.store = store

    def prepare(self) -> None:
        """Block until a run would start at once."""

    def train(self, lease: Lease, wanted: Callable[[], bool]) -> str | None:
        """Train while the run is `wanted`. Returns why it failed, if it did."""
        raise NotImplementedError

    def close(self) -> None:
        pass


class InlineWorker(Worker):
    """Trains in the caller's process, which then needs no `__main__` guard and no second import."""

    _turn = threading.Lock()  # PyTorch's generator and thread count belong to the whole process

    def train(self, lease: Lease, wanted: Callable[[], bool]) -> str | None:
        import torch
        from threadpoolctl import ThreadpoolController

        from recsys_core.workers.recording import attempt

        # Reading a GPU's generator starts CUDA, so a run on the CPU leaves it alone.
        on_gpu = any(run.plan.device == "cuda" for run in self.store.runs([lease.run]))
        gpus = range(torch.cuda.device_count() if on_gpu else 0)
        # NumPy's own threads would change the digits, as PyTorch's would.
        blas = ThreadpoolController().select(user_api="blas")
        with self._turn, torch.random.fork_rng(gpus), blas.limit(limits=1):
            threads = torch.get_num_threads()
            try:
                return attempt(self.store, lease)
            finally:
                torch.set_num_threads(threads)


class ProcessWorker(Worker):
    """A child process that has paid for its imports before anyone clicks."""

    shares_gpu = True
    _warm: bool
    _channel: Any

    def __init__(
        self, store: Store, plugins: Sequence[Path] = (), warm: bool = True, place: int = 0
    ) -> None:
        """Unless `warm`, the kernels are loaded only once a run needs them."""
        super().__init__(store)
        self._warm_up = {"warm": warm, "place": place}
        self._plugins = [str(path.expanduser().absolute()) for path in plugins]
        self._lock, self._closed = threading.Lock(), False
        self._spawn()

    def prepare(self) -> None:
        with self._lock:
            if self.process.poll() is not None and not self._closed:
                self._end()
                self._spawn()
        if not self._warm:
            self._warm = bool(self._answers.get())
            if not self._warm:
                self._end()

    def train(self, lease: Lease, wanted: Callable[[], bool]) -> str | None:
        if not self._warm:
            return "A worker process could not start. The terminal shows why."
        send(self._channel, home=str(self.store.home), run=lease.run, token=lease.token)
        clock = self._compiling.clock  # its replacement would only compile the same again
        last_wanted = clock()
        while clock() - last_wanted < SECONDS_TO_LET_GO:
            with suppress(queue.Empty):
                if answer := self._answers.get(timeout=POLL_SECONDS):
                    return answer["failure"]
                break
            last_wanted = clock() if wanted() else last_wanted
        self._end()
        return DIED

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._end()

    def _spawn(self) -> None:
        # Not multiprocessing.Process, which would import the user's __main__ again.
        self._warm, (self._channel, theirs) = False, Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "recsys_core.workers.process_main", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=sys.__stderr__ or subprocess.DEVNULL,
                cwd=Path(__file__).parents[2],  # finds the package in an uninstalled checkout
                env=os.environ | ONE_THREAD,
                **_handing_down(theirs.fileno()),
            )
        send(self._channel, plugins=self._plugins, folder=str(Path.cwd()), **self._warm_up)
        self._answers: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._compiling = compiling.Compiling(compiling.ANYWHERE.count)
        heard = self._channel, self._answers, self._compiling
        threading.Thread(target=_listen, args=heard, daemon=True).start()

    def _end(self) -> None:
        self.process.kill()
        self.process.wait()


def _listen(
    channel: Any, answers: queue.SimpleQueue[Message | None], state: compiling.Compiling
) -> None:
    """To one process, until it ends. It compiles when it is idle too."""
    while message := receive(channel):
        if "compiling" in message:
            state.follow(message["compiling"])
        else:
            answers.put(message)
    state.follow(False)
    answers.put(None)


def _handing_down(handle: int) -> dict[str, Any]:
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})}
    return {"pass_fds": [handle]}
