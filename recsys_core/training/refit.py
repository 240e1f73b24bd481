"""The second fit: on the training and validation rows together, for the epochs that were chosen."""

import time
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from recsys_core.data.encoding import encode
from recsys_core.errors import DivergedError
from recsys_core.training.job import Job
from recsys_core.training.learner import TrainingContext
from recsys_core.training.records import Refitting

if TYPE_CHECKING:
    from recsys_core.models.base import Model

REPORT_SECONDS = 0.5


def refit(
    job: Job, context: TrainingContext, epochs: Sequence[int]
) -> Generator[Refitting, None, "Model"]:
    """From fresh weights, with `epochs` for each phase. Nothing is scored on the way."""
    split, settings, trained = context.split, job.settings, list["Model"]()
    encoding = encode(split, settings.bucket_size, settings.features)
    began = reported = time.perf_counter()
    for phase, (model_class, count) in enumerate(zip(job.phases, epochs, strict=True)):
        job.seed(phase, 0)
        model = model_class(encoding, settings, job.task, split.history).to(job.device)
        pretrained = trained if model_class is job.model else ()
        learner = model.learner(replace(context, pretrained=pretrained))
        for epoch in range(count):
            job.seed(phase, epoch + 1)
            for share in learner.epoch(epoch + 1):
                if (now := time.perf_counter()) - reported >= REPORT_SECONDS:
                    done, reported = max(sum(epochs[:phase]) + epoch + share, 1e-3), now
                    yield Refitting((now - began) * (sum(epochs) / done - 1))
            if learner.exhausted:
                break
        if not (learner.train_loss() or 0) < learner.diverged_loss:
            raise DivergedError("The loss blew up in the refit. Try a lower learning rate.")
        trained.append(model)
    return model
