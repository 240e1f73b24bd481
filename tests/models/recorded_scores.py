"""What each built-in model scores after two epochs, kept for its version in recorded_scores.jsonl.

To record a new model, or a new version of one: python -m tests.models.recorded_scores
"""

import json
from dataclasses import replace
from pathlib import Path

import torch

from recsys_core.models.lesson_models import LESSON_MODELS
from recsys_core.registry.defaults import resolve
from recsys_core.registry.models import BUILT_IN, model_class
from recsys_core.store.runs import ENGINE_VERSION
from recsys_core.training.job import Job
from recsys_core.training.loop import train
from tests.training.builders import protocol_and_split, restored, shop

FILE = Path(__file__).with_suffix(".jsonl")
SHORT_RUN = {"batch_size": 256, "features": ("all",)}
# Processors round `content` differently, and the reranker's trees make much of that.
OWN_RUNS = {"reranker": {}}
EPOCHS, ROWS = 2, 12


def read_records():
    lines = map(json.loads, FILE.read_text("utf-8").splitlines())
    return {(line["model"], line["task"]): line for line in lines}


def version_now(key):
    return [ENGINE_VERSION, model_class(key).version]


def scores_now(key, task, settings):
    protocol, split = protocol_and_split(task)
    job = Job.of(model_class(key), settings, protocol.task)
    # As a refit, so that no rounding can tip the choice of the best epoch.
    *_, outcome = train(replace(job, refit_epochs=[EPOCHS] * len(job.phases)), split)
    torch.manual_seed(0)  # a lesson's model drops units even while it scores
    with torch.no_grad():
        return restored(outcome, job, split).score(torch.from_numpy(split.test.keys[:ROWS])).numpy()


def record():
    """Scores that are recorded for a model's present version are never replaced."""
    records = read_records()
    for key in (*BUILT_IN, *LESSON_MODELS):
        for task in model_class(key).tasks:
            if records.get((key, task), {}).get("version") == version_now(key):
                continue
            # The settings are kept too: a new default gives a new run id, and needs no version.
            rules = protocol_and_split(task)[0].task
            settings = resolve(
                model_class(key), shop().summary, rules, OWN_RUNS.get(key, SHORT_RUN)
            )
            scores = [float(f"{score:.7g}") for score in scores_now(key, task, settings)]
            about = {"model": key, "task": task, "version": version_now(key)}
            records[key, task] = about | {"scores": scores, "settings": settings}
    FILE.write_text("".join(json.dumps(line) + "\n" for line in records.values()), "utf-8")


if __name__ == "__main__":
    record()
