"""Write what the training generator yields into the store, wherever it runs."""

import json
import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import torch

from recsys_core import compiling, machine
from recsys_core.contract.versions import is_plugin, version_of
from recsys_core.errors import ArenaError, DivergedError, InputError, StoreError, TrainingError
from recsys_core.files import remove
from recsys_core.parallel import MOST_THREADS, keep_pytorch_to_one_thread, set_threads
from recsys_core.registry.models import model_class, not_loaded
from recsys_core.registry.plugins import own_traceback
from recsys_core.serving.file_format import Format
from recsys_core.serving.weights import save_weights
from recsys_core.splits.split import Split
from recsys_core.store.runs import TRIAL, Lease, Plan
from recsys_core.store.store import Store
from recsys_core.training.job import Job
from recsys_core.training.loop import train
from recsys_core.training.records import Checkpoint, Pace, Point, Position, Record

CHECKPOINT_FILE = Format("recsys-arena/checkpoint", 2, "checkpoint", "", StoreError)

Trainer = Callable[[Job, Split, Checkpoint | None], Iterable[Record]]
Clock = Callable[[], float]  # which stands still while the trainer compiles


def job_of(plan: Plan) -> Job:
    try:
        model = model_class(plan.model)
    except KeyError:
        raise TrainingError(not_loaded(plan.model)) from None
    if plan.version != version_of(model):
        raise TrainingError(
            f"The code of {plan.model} has changed since this run was asked for. Restart Recsys "
            "Arena if it was running then, and train the model again."
        )
    if plan.protocol.is_outdated:
        raise TrainingError(
            "An earlier release asked for this run, and judged lists in another way. Train the "
            "model again."
        )
    job = Job.of(model, plan.settings, plan.protocol.task, plan.device)
    return replace(job, refit_epochs=plan.refit_epochs, refit_choices=plan.refit_choices)


def train_here(job: Job, split: Split, resume: Checkpoint | None) -> Iterable[Record]:
    keep_pytorch_to_one_thread()
    try:
        yield from train(job, split, resume)
    except (ArenaError, MemoryError, torch.OutOfMemoryError):
        raise
    except (Exception, SystemExit) as error:
        if is_plugin(job.model):
            raise TrainingError(own_traceback(error)) from error
        raise


def attempt(
    store: Store, lease: Lease, trainer: Trainer = train_here, clock: Clock = compiling.HERE.clock
) -> str | None:
    """Train a run until it ends or its lease lapses. Returns why it failed, if it did."""
    try:
        record(store, lease, trainer, clock)
    except DivergedError as error:
        with suppress(StoreError):
            store.update(lease, result=json.dumps({"diverged": True}))
        return str(error)
    except ArenaError as error:
        return str(error)
    except (MemoryError, torch.OutOfMemoryError):
        return "It ran out of memory. Use fewer factors, a smaller batch or hash buckets."
    except Exception as error:  # one model's fault must leave the others going
        logging.getLogger(__name__).exception("Run %s failed", lease.run)
        return f"An unexpected {type(error).__name__}: {error}"
    finally:
        set_threads(1)
        torch.cuda.empty_cache()  # or an idle worker would keep the memory from the others
    return None


def record(
    store: Store, lease: Lease, trainer: Trainer, clock: Clock = compiling.HERE.clock
) -> None:
    found = store.runs([lease.run])
    if not found:
        return None
    (run,), checkpoint_path = found, store.folder(lease.run) / "checkpoint.safetensors"
    resume = _read_checkpoint(checkpoint_path)
    store.rewind(lease, resume.position.epoch if resume else 0)
    began = clock() - (run.worker_seconds if resume else 0)
    split = store.datasets.split(run.plan.dataset, run.plan.protocol)
    job = replace(job_of(run.plan), validates_only=run.temporary == TRIAL)
    _share_cores(store)
    has_glimpse = False
    for step in trainer(job, split, resume):
        seconds = clock() - began
        if isinstance(step, Point):
            pace = {"progress": step.progress, "seconds_left": step.seconds_left}
            store.add_point(lease, step.values, has_glimpse, worker_seconds=seconds, **pace)
            has_glimpse = step.is_glimpse
        elif isinstance(step, Pace):
            store.update(lease, worker_seconds=seconds, **asdict(step))
        elif isinstance(step, Checkpoint):
            store.make_folder(run.id)
            _write_checkpoint(checkpoint_path, step)
            is_asked_for = step.result and not store.end_trial(lease, step.result, seconds)
            if is_asked_for and store.holds(lease):  # it began as a trial, and goes on to the test
                return record(store, lease, trainer, clock)
        elif store.holds(lease):
            store.make_folder(run.id)
            save_weights(store.weights_path(run.id), step)
            store.finish(lease, step.result, step.influence, clock() - began)
            remove(checkpoint_path)
        if not store.holds(lease):
            break
        _share_cores(store)
    if not store.runs([run.id]):  # deleted while a file was being written
        remove(store.folder(run.id))
    return None


def _share_cores(store: Store) -> None:
    """Equally among the runs in training, whichever process they are in."""
    most = os.environ.get("RECSYS_THREADS") or str(MOST_THREADS)
    if not most.isdecimal() or not int(most):
        raise InputError(f"RECSYS_THREADS must be a whole number of 1 or more; got {most!r}.")
    set_threads(min(int(most), machine.cores() // max(1, store.running_count())))


def _write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    state = {f"state/{name}": array for name, array in checkpoint.arrays.items()}
    CHECKPOINT_FILE.write(path, asdict(checkpoint.position), state)


def _read_checkpoint(path: Path) -> Checkpoint | None:
    """None if there is no usable one. Training from the start reaches the same result."""
    with suppress(StoreError), CHECKPOINT_FILE.open(path) as contents:
        return Checkpoint(Position(**contents.about()), contents.under("state/"))
    return None
