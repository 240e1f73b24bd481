import numpy as np
import pytest
import torch

from recsys_core.errors import InputError
from recsys_core.readers.loading import load
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import check_split, split_dataset
from tests.readers.samples import ratings

ROWS = ratings()


def rated(*values, **options):
    return load(ROWS.assign(rating=np.resize(values, len(ROWS))), **options)


@pytest.mark.parametrize(
    ("values", "kind", "task", "threshold"),
    [
        ((1, 2, 3, 4, 5), "stars", "rating", 4),
        (range(11), "stars", "rating", 8),
        ((*[5] * 10, *[4] * 9, 1), "stars", "rating", 5),
        ((True, False), "binary", "like", 1),
        ((-1, 1), "binary", "like", 1),
        ((1, 1, 2, 3, 40, 900), "counts", "ranking", 3),
    ],
)
def test_the_values_decide_the_task_and_the_threshold(values, kind, task, threshold):
    summary = rated(*values).summary
    assert (summary.value_kind, Protocol.from_options(summary, {}).task.key) == (kind, task)
    assert Protocol.from_options(summary, {"task": "like"}).task.threshold == threshold


@pytest.mark.parametrize("task", ["rating", "like"])
def test_one_class_only_is_refused_and_ranking_is_offered(task):
    for data in rated(5), load(ROWS.drop(columns="rating")):
        with pytest.raises(InputError, match="no ratings, or they are all the same") as caught:
            Protocol.from_options(data.summary, {"task": task})
        assert caught.value.choices == ["ranking"]


def test_a_part_with_one_class_is_refused():
    data = load(ROWS[:40], valid=ROWS[40:50].assign(rating=5), test=ROWS[50:])
    protocol = Protocol.from_options(data.summary, {"task": "like"})
    with pytest.raises(InputError, match="Every validation row is a like"):
        check_split(split_dataset(data, protocol), protocol)


@pytest.mark.parametrize("threshold", [0.7, 4.1, 4.3])  # float32 rounds these down, down and up
def test_a_rating_equal_to_the_threshold_is_a_like(threshold):
    data = rated(0.1, threshold)
    protocol = Protocol.from_options(data.summary, {"task": "like", "threshold": threshold})
    assert data.summary.like_threshold == threshold
    stored = data.coded["rating"].to_numpy().copy()
    scale = protocol.task.scale("cross-entropy", stored)
    assert scale.targets(stored).mean() == scale.targets(torch.from_numpy(stored)).mean() == 0.5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"task": "like", "threshold": 0.5}, "must be above 0.5 and at most 5"),
        ({"split": "given"}, "needs validation and test files"),
        ({"split": "random", "cutoff": "2024-01-01"}, "belongs to the time split"),
        ({"cutoff": "2024-02-01", "test_cutoff": "2024-02-01"}, "must be after cutoff"),
        ({"task": "ranking", "threshold": 6}, "at most 5"),
        ({"split": "time", "cutoff": "01/02/2024"}, "written as 2024-03-01"),
    ],
)
def test_a_problem_that_cannot_be_posed_names_the_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        Protocol.from_options(load(ROWS).summary, options)


def test_only_options_that_matter_tell_protocols_apart():
    summary = load(ROWS).summary
    assert Protocol.from_options(summary, {"k": 5, "threshold": 3}) == Protocol.from_options(
        summary, {}
    )
    splits = ["random", "per-user", "leave-last-out", "time"]
    assert (
        len({Protocol.from_options(summary, {"split": split}).description for split in splits}) == 4
    )
