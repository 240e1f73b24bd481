"""Our evaluator on every test user, for iALS with 64 factors: eight metrics of the top 20."""

import json
import sys
import time
from dataclasses import replace

from benchmarks.quality import job_and_split, load_split
from recsys_core.contract.training_data import TrainingContext
from recsys_core.evaluation.ranking_evaluator import RankingEvaluator
from recsys_core.parallel import keep_pytorch_to_one_thread, set_threads
from recsys_core.splits.encoding import encode
from recsys_core.training.job import learner_for


def report(split_dir: str, threads: int, **_: object) -> dict[str, float]:
    keep_pytorch_to_one_thread()
    set_threads(threads)
    job, split = job_and_split(load_split(split_dir), "ranking", "ials", factors=64)
    model = job.model(encode(split, None, ()), job.settings, job.task, split.history)
    scale = job.task.scale(job.settings.loss, split.train.ratings)
    learner = learner_for(model, TrainingContext(split, scale, "cpu", compiled=True))
    for epoch in 1, 2:
        list(learner.epoch(epoch))
    started = time.perf_counter()
    evaluator = RankingEvaluator(split, "test", replace(job.task, k=20), in_context=False)
    recall = evaluator(model).values["recall@20"]
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "users": len(evaluator.queries), "recall": recall}


if __name__ == "__main__":
    print("\n" + json.dumps(report(**json.load(sys.stdin))))
