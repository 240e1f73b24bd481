"""The same training generator, run as Ray tasks. Only this process touches the store."""

import copy
import logging
import math
import os
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any
from urllib.parse import urlsplit

import torch

from recsys_core import compiling
from recsys_core.errors import ArenaError, InputError, TrainingError
from recsys_core.registry.plugins import FILE_MODULES
from recsys_core.splits.split import Split
from recsys_core.store.runs import Lease
from recsys_core.store.store import Store
from recsys_core.training.job import Job
from recsys_core.training.records import Checkpoint, Record
from recsys_core.workers import gpu
from recsys_core.workers.local import POLL_SECONDS, Worker
from recsys_core.workers.recording import attempt, train_here
from recsys_core.workers.warm_up import warm_up

try:
    import ray
except ImportError:
    raise InputError("Ray is an optional extra. Install it with: pip install ray") from None

RETRIES = 3
SECONDS_FOR_GPU_TRIAL = 60
LOST = (
    ray.exceptions.WorkerCrashedError,
    ray.exceptions.NodeDiedError,
    ray.exceptions.LocalRayletDiedError,
    ray.exceptions.ObjectLostError,
)
_warm_up_once = cache(warm_up)
_putting = threading.Lock()


def connect(store: Store, address: str, count: int | None) -> list[Worker]:
    """One worker for each of the cluster's processors, unless `count` says otherwise."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    named = (address == "auto" and os.environ.get("RAY_ADDRESS")) or address  # as Ray reads it
    if "://" in named:
        raise InputError(
            f"{named} is not the address of a Ray head, and Ray Client (ray://) cannot stream a "
            "run's progress. On one of the cluster's nodes, give the head as HOST:PORT, usually "
            "with port 6379."
        )
    try:
        if address != "auto":  # Ray itself would go on trying for minutes
            head = urlsplit(f"//{address}")
            socket.create_connection((head.hostname, head.port or 0), timeout=5).close()
        ray.init(
            address, log_to_driver=False, logging_level=logging.ERROR, ignore_reinit_error=True
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Ray cluster answers at {address}. Give its head as HOST:PORT, or auto. ({error})"
        ) from error
    for module in FILE_MODULES:
        ray.cloudpickle.register_pickle_by_value(module)
    gpu.for_training = cache(_cluster_gpu)
    return [RayWorker(store) for _ in range(count or int(ray.cluster_resources().get("CPU", 1)))]


def _cluster_gpu() -> gpu.Gpu | None:
    """One stands for all. This process's own node may have none."""
    if not ray.cluster_resources().get("GPU"):
        return None
    trial = ray.remote(num_cpus=0, num_gpus=1)(_gpu_of_node).remote()
    try:
        return ray.get(trial, timeout=SECONDS_FOR_GPU_TRIAL)
    except ray.exceptions.GetTimeoutError:  # all are in use, so they work
        ray.cancel(trial)
        return gpu.Gpu(math.inf)
    except ray.exceptions.RayError as error:
        return gpu.Gpu(0, str(error).strip().rpartition("\n")[2].rstrip("."))


def _gpu_of_node() -> gpu.Gpu:
    return gpu.own_gpu() or gpu.Gpu(0, "PyTorch on its node finds no CUDA device")


def _train_on_node(job: Job, split: Split, resume: Checkpoint | None) -> Iterator[Any]:
    with futures.ThreadPoolExecutor(1) as helper:  # so that the head hears of any compiling
        warming = helper.submit(_warm_up_once)
        while not futures.wait([warming], POLL_SECONDS).done:
            yield compiling.HERE.is_on
    warming.result()
    yield False
    try:
        # Arrays in Ray's object store are read-only, and PyTorch wraps only writable ones.
        yield from train_here(job, copy.deepcopy(split), resume)
    except ArenaError as error:
        yield error  # raised there, it would arrive wrapped in Ray's own traceback
    finally:
        torch.cuda.empty_cache()  # Ray keeps this process, and may give the GPU to another


_task: Any = ray.remote(num_cpus=1, max_retries=0)(_train_on_node)


@lru_cache(maxsize=4)
def _shared(split: Split) -> Any:
    return ray.put(replace(split))  # without what it has cached


class RayWorker(Worker):
    def train(self, lease: Lease, wanted: Callable[[], bool]) -> str | None:
        state = compiling.Compiling(compiling.ANYWHERE.count)

        def with_retries(job: Job, split: Split, resume: Checkpoint | None) -> Iterator[Record]:
            for _ in range(1 + RETRIES):
                try:
                    for record in _stream(job, split, resume, wanted, state):
                        resume = record if isinstance(record, Checkpoint) else resume
                        yield record
                    return
                except LOST:
                    self.store.rewind(lease, resume.position.epoch if resume else 0)
            raise TrainingError(f"Its Ray worker was lost {1 + RETRIES} times.")

        return attempt(self.store, lease, with_retries, state.clock)

    def close(self) -> None:
        gpu.for_training = gpu.own_gpu


def _stream(
    job: Job,
    split: Split,
    resume: Checkpoint | None,
    wanted: Callable[[], bool],
    state: compiling.Compiling,
) -> Iterator[Record]:
    with _putting:
        data = _shared(split)
    # A task that asks for a GPU would wait for ever on a cluster that has none.
    if not ray.cluster_resources().get("GPU"):
        job = replace(job, device="cpu")
    records = _task.options(num_gpus=int(job.device == "cuda")).remote(job, data, resume)
    try:
        while wanted():
            if not ray.wait([records], timeout=POLL_SECONDS)[0]:
                continue
            reference = next(records, None)
            if reference is None:
                return
            record = ray.get(reference)
            if isinstance(record, ArenaError):
                raise record
            if isinstance(record, bool):
                state.follow(record)
            else:
                yield record
    finally:
        state.follow(False)
        ray.cancel(records)
