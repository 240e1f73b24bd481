"""What a model records of the data that it came from."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from pathlib import PurePath
from typing import Any, Self

import numpy as np

from recsys_core.data.dataset import Summary
from recsys_core.data.read_options import READ_SPECS
from recsys_core.errors import InputError
from recsys_core.splits.periods import Periods, date_text, seconds

FEATURE_TABLES = ("users", "items")
MARKS = 200
DAY = 86_400


@dataclass(frozen=True)
class Origin:
    """A file from release 1.1.0 or earlier has none of this."""

    # Seconds: the time of the latest row that trained the model or chose its epoch. None if the
    # data has no times.
    ends: float | None = None
    rows: int | None = None  # of the whole data set
    data: str | None = None  # its key
    reading: dict[str, Any] = field(default_factory=dict)  # the options that `load` was given
    # By role, each file's name without its folder. It is empty for a DataFrame.
    tables: dict[str, str] = field(default_factory=dict)
    is_stated: bool = False  # `ends` is someone's word, as the file had none
    dated_rows: int = 0  # up to `ends`
    marks: list[float] = field(default_factory=list)  # times that part those rows evenly

    @classmethod
    def of(cls, data: Summary, times: np.ndarray, periods: Periods | None) -> Self:
        """Only a split at a moment in time keeps the latest rows from a model."""
        unseen = periods.test if periods else np.inf
        seen = np.sort(times[times < unseen])  # three times as quick as NumPy's quantiles
        given = data.source
        reading = {name: given[name] for name in READ_SPECS if name in given}
        tables = {n: PurePath(given[n] or "").name for n in FEATURE_TABLES if n in given}
        if not len(seen):
            return cls(None, data.rows, data.key, reading, tables)
        marks = seen[np.rint(np.linspace(0, 1, MARKS) * (len(seen) - 1)).astype(int)].tolist()
        # A date alone stands for its whole day, as a later export may give the hours.
        ends = marks[-1] if (seen % DAY).any() else max(marks[-1], min(marks[-1] + DAY, unseen) - 1)
        return cls(ends, data.rows, data.key, reading, tables, False, len(seen), marks)

    def rows_from(self, moment: float) -> int:
        """About how many of its rows are that late or later."""
        return round(self.dated_rows * float(np.mean(np.array(self.marks) >= moment)))

    def until(self, stated: str | date) -> Self:
        """With the end that someone gives. A date alone means through the end of that day."""
        ends = _last_second(stated)
        if self.ends is None:
            return replace(self, ends=ends, is_stated=True)
        if ends < np.floor(self.ends):
            raise InputError(
                f"The model file records training until {self.trained_until}, which {stated} "
                "cannot move earlier. Leave the date out."
            )
        return replace(self, ends=max(ends, self.ends))

    def is_later(self, times: np.ndarray) -> np.ndarray:
        """bool [times]: those from `first_unseen` on."""
        assert self.ends is not None
        return times >= np.floor(self.ends) + 1

    @property
    def trained_until(self) -> str | None:
        return None if self.ends is None else date_text(np.floor(self.ends))

    @property
    def first_unseen(self) -> str | None:
        """The earliest cut-off from which on every row is new to the model."""
        return None if self.ends is None else date_text(np.floor(self.ends) + 1)


def _last_second(stated: str | date) -> float:
    text = str(stated).strip()
    with suppress(ValueError):
        text = str(datetime.combine(date.fromisoformat(text), time(23, 59, 59)))
    with suppress(ValueError):
        if 1900 <= (moment := datetime.fromisoformat(text)).year < 2200:
            return seconds(str(moment))
    raise InputError(
        "The end of training must be a date in the years 1900 to 2199, written as 2024-03-01 or "
        f"2024-03-01 18:30:00; got {str(stated)[:40]!r}."
    )
