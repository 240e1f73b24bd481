"""A second fit on more rows, for the epochs that were chosen: before the test, or for use."""

import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

import numpy as np

from recsys_core.contract.model import Model
from recsys_core.contract.training_data import TrainingContext
from recsys_core.errors import DivergedError
from recsys_core.parallel import one_core_clock
from recsys_core.splits.encoding import encode
from recsys_core.splits.split import Split
from recsys_core.text.finding import Finding
from recsys_core.training.job import Job, learner_for
from recsys_core.training.records import Outcome, Record, Refitting, as_arrays

REPORT_SECONDS = 0.5


def refit(
    job: Job, context: TrainingContext, epochs: Sequence[int]
) -> Generator[Refitting, None, tuple[Model, list[Finding]]]:
    """From fresh weights, with `epochs` for each phase. Also returns the learner's warnings."""
    split, settings, trained = context.split, job.settings, list[Model]()
    encoding = encode(split, settings.bucket_size, settings.features)
    began = reported = time.perf_counter()
    for phase, (model_class, count) in enumerate(zip(job.phases, epochs, strict=True)):
        job.seed(phase, 0)
        model = model_class(encoding, settings, job.task, split.history).to(job.device)
        pretrained = trained if model_class is job.model else ()
        learner = learner_for(model, replace(context, pretrained=pretrained))
        for epoch in range(count):
            job.seed(phase, epoch + 1)
            for share in learner.epoch(epoch + 1):
                if (now := time.perf_counter()) - reported >= REPORT_SECONDS:
                    done, reported = max(sum(epochs[:phase]) + epoch + share, 1e-3), now
                    progress = min(done / sum(epochs), 0.999)
                    yield Refitting(progress, (now - began) * (1 / progress - 1))
            if learner.exhausted:
                break
        if not (learner.train_loss() or 0) < learner.diverged_loss:
            raise DivergedError("The loss blew up in the refit. Try a lower learning rate.")
        trained.append(model)
    return model, learner.warnings


def refit_alone(job: Job, split: Split, compiled: bool) -> Iterator[Record]:
    """On a split that holds nothing out. Nothing is scored, so the outcome has no figures."""
    scale, began = job.task.scale(job.settings.loss, split.train.ratings), one_core_clock()
    context = TrainingContext(split, scale, job.device, compiled, chosen=dict(job.refit_choices))
    model, warnings = yield from refit(job, context, job.refit_epochs)
    result = {
        "best_epoch": sum(job.refit_epochs),
        "train_seconds": one_core_clock() - began,
        "valid": {},
        "test": {},
        "parameters": model.parameter_count(),
        "left_out": split.left_out,
        "chosen": context.chosen,
        "warnings": [warning.to_stored() for warning in warnings],
        "device": job.device,
    }
    yield Outcome(result, {}, np.zeros(0), as_arrays(model.get_state()), model.encoding, scale)
