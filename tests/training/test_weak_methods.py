import gc
import weakref

import pytest

from recsys_core.splits.split import split_dataset
from recsys_core.training.loop import train
from recsys_core.workers.recording import job_of
from tests.conftest import small_shop


@pytest.mark.parametrize(
    ("model", "task", "compiled"),
    [("nfm", "rating", True), ("nfm", "rating", False), ("ease", "ranking", True)],
)
def test_a_run_lets_go_of_its_split_with_no_garbage_collection(ask, model, task, compiled):
    plan = ask(model, task=task, epochs=1).plan(model)

    def trained_on():
        split = split_dataset(small_shop(), plan.protocol)
        list(train(job_of(plan), split, compiled=compiled))
        return weakref.ref(split.train.keys)

    trained_on()  # compiling and importing keep the frames that they were called from
    gc.disable()
    try:
        assert trained_on()() is None
    finally:
        gc.enable()
