"""What a model records of the data that it came from."""

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Self

import numpy as np

from recsys_core.data.dataset import Summary
from recsys_core.data.read_options import READ_SPECS
from recsys_core.splits.periods import Periods, date_text

FEATURE_TABLES = ("users", "items")


@dataclass(frozen=True)
class Origin:
    """A file from release 1.1.0 or earlier has none of this."""

    # Seconds: the time of the latest row that trained the model or chose its epoch. None if the
    # data has no times.
    ends: float | None = None
    rows: int | None = None  # of the whole data set
    reading: dict[str, Any] = field(default_factory=dict)  # the options that `load` was given
    # By role, each file's name without its folder. It is empty for a DataFrame.
    tables: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Summary, times: np.ndarray, periods: Periods | None) -> Self:
        """Only a split at a moment in time keeps the latest rows from a model."""
        seen = times[times < (periods.test if periods else np.inf)]
        given = data.source
        reading = {name: given[name] for name in READ_SPECS if name in given}
        tables = {n: PurePath(given[n] or "").name for n in FEATURE_TABLES if n in given}
        return cls(float(seen.max()) if len(seen) else None, data.rows, reading, tables)

    @property
    def trained_until(self) -> str | None:
        return None if self.ends is None else date_text(np.floor(self.ends))

    @property
    def first_unseen(self) -> str | None:
        """The earliest cut-off from which on every row is new to the model."""
        return None if self.ends is None else date_text(np.floor(self.ends) + 1)
