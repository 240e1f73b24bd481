"""Pay for compilation and first calls before anyone is waiting."""

from recsys_core.data.problem import pose
from recsys_core.data.shop import generate_shop
from recsys_core.data.splits import split_dataset
from recsys_core.models import MODELS
from recsys_core.models.versions import code_digest
from recsys_core.training.job import Job, resolve
from recsys_core.training.loop import train

# Between them these reach every kernel.
REHEARSALS = (
    ("nfm", "rating"),
    ("neumf", "ranking"),
    ("two-tower", "ranking"),
    ("bayes-fm", "like"),
)


def warm_up() -> None:
    """Load or compile every kernel by training a few tiny runs."""
    for model in MODELS.values():
        code_digest(model)  # now, while the files are still those that were imported
    data = generate_shop(200)
    for key, task in REHEARSALS:
        problem = pose(data.summary, {"task": task})
        used = resolve(MODELS[key], data.summary, problem, {"epochs": 1, "batch_size": 256})
        for _ in train(Job.of(MODELS[key], used, problem), split_dataset(data, problem)):
            pass
