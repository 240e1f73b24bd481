"""`load`, `split` and `ab_test_size`. None needs PyTorch, which takes seconds to import."""

from typing import Any

from recsys_core.api.keywords import with_keywords
from recsys_core.data.dataset import Dataset
from recsys_core.data.notes import Notes
from recsys_core.data.read_options import READ_SPECS
from recsys_core.evaluation.ab_size import USUAL_LIFT, AbTestSize, size_ab_test
from recsys_core.readers import loading
from recsys_core.readers.sources import Source
from recsys_core.splits.parts import Parts, parts_of
from recsys_core.splits.protocol import PROTOCOL_SPECS, Protocol
from recsys_core.text.finding import warn
from recsys_core.text.reading import FileNote


@with_keywords(READ_SPECS)
def load(
    source: Source,
    *,
    valid: Source | None = None,
    test: Source | None = None,
    users: Source | None = None,
    items: Source | None = None,
    **options: Any,
) -> Dataset:
    """Read a data set. Each kind of row that is left out, and each doubt, gives a `UserWarning`.

    Args:
        source: A file, folder, zip, DataFrame, matrix or built-in name.
        valid, test: Your own held-out rows. `source` is then the training part.
        users, items: Tables of features and titles, joined by id.
        options: Overrule what is guessed. With `label_column`, it is a click table.

    >>> rc.load("shop:2000").to_dict()["rows"]
    2000
    """
    data = loading.load(source, valid=valid, test=test, users=users, items=items, **options)
    _warn(data.summary.notes, stacklevel=2)
    return data


@with_keywords(PROTOCOL_SPECS)
def split(data: Dataset | Source, **options: Any) -> Parts:
    """The rows that `compare` trains, validates and tests on, for a model made elsewhere.

    Args:
        data: A loaded data set, or a source for `load`.
        options: The task and the split. Give `compare` the same with your `predictions`.

    >>> rc.split("shop:2000", split="random")
    <Parts: 1,600 training, 200 validation and 200 test rows>
    """
    dataset = as_dataset(data, stacklevel=2)
    protocol = Protocol.from_options(dataset.summary, options)
    warn(protocol.warnings(dataset.summary, options))
    return parts_of(dataset, protocol)


def ab_test_size(
    data: Dataset | Source, lift: float = USUAL_LIFT, measure: str = "orders"
) -> AbTestSize:
    """The users and weeks that an A/B test needs, going by the log's last 30 days.

    Such a test sees a true lift 80% of the time, and a false one 5% of the time. The result has
    `users_per_arm`, `weeks`, `smallest_lift` and `text`.

    Args:
        data: A loaded data set, or a source for `load`. It needs times.
        lift: The rise to see, as a share of at most 0.5.
        measure: "orders", or "value" where the data has prices. Each is per user.

    >>> users = rc.ab_test_size("shop:20000", lift=0.1).users_per_arm
    """
    return size_ab_test(as_dataset(data, stacklevel=2), lift, measure)


def as_dataset(data: Dataset | Source, stacklevel: int) -> Dataset:
    """A Dataset had its warnings when it was loaded. `stacklevel` counts from the caller."""
    if isinstance(data, Dataset):
        return data
    dataset = loading.load(data)
    _warn(dataset.summary.notes, stacklevel + 1)
    return dataset


def _warn(notes: Notes, stacklevel: int) -> None:
    warn(notes.left_out(FileNote.LEFT_OUT) + notes.warnings, stacklevel + 1)
