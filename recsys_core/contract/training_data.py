"""What a model is given to learn from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from recsys_core.contract.model import Model
from recsys_core.splits.split import ITEM, USER, Rows, Split
from recsys_core.tasks.task import Scale

T = TypeVar("T")
CLEAR_GAIN = 2  # standard errors


class Merit(NamedTuple):
    """How well a model does on validation."""

    value: float  # higher is better
    influence: np.ndarray  # on it, of each group of users

    def clearly_beats(self, other: "Merit") -> bool:
        error = np.linalg.norm(self.influence - other.influence)
        return bool(self.value - other.value > CLEAR_GAIN * error)


@dataclass(frozen=True)
class TrainingContext:
    split: Split
    scale: Scale
    device: str
    compiled: bool  # whether numba's kernels may stand in for plain PyTorch
    pretrained: Sequence[Model] = ()
    validate: Callable[[Model], Merit] | None = None  # None in a refit
    chosen: dict[str, str] = field(default_factory=dict)  # by `TrainingData.choose`


class TrainingData:
    """The training rows, and nothing that is held out. Each array is the model's own copy."""

    def __init__(self, context: TrainingContext) -> None:
        self._context = context

    @property
    def users(self) -> np.ndarray:
        return self._context.split.train.keys[:, USER].astype(np.int64)

    @property
    def items(self) -> np.ndarray:
        return self._context.split.train.keys[:, ITEM].astype(np.int64)

    @property
    def targets(self) -> np.ndarray:
        """Ratings as standard scores, or 1 and 0 for likes. For ranking, all are 1."""
        scale, ratings = self._context.scale, self._context.split.train.ratings
        return np.ones_like(ratings) if scale.task.ranks else scale.targets(ratings)

    @property
    def matrix(self) -> sparse.csr_array:
        """float32 [users, items]: 1 where the user has the item, or the weight of their event."""
        return self._context.split.history.matrix.copy()

    @property
    def histories(self) -> list[np.ndarray]:
        """For ranking: each user's items with their repeats, oldest first if that is known."""
        events, users = self.events, len(self._context.split.user_counts)
        when = next((w for w in (events.times, events.order) if w is not None), events.items)
        order = np.lexsort((np.nan_to_num(when, nan=-np.inf), events.keys[:, USER]))
        ends = np.bincount(events.keys[:, USER], minlength=users).cumsum()
        return np.split(events.items[order].astype(np.int64), ends[:-1])

    # The rest is for the built-in models.

    @property
    def pairs(self) -> Rows:
        """Each with the time of its last event. Not a copy."""
        return self._context.split.train

    @property
    def events(self) -> Rows:
        """Not a copy."""
        return self._context.split.events

    @property
    def chosen(self) -> Mapping[str, str]:
        """What `choose` has chosen so far. A refit starts with all of its run's choices."""
        return self._context.chosen

    @property
    def validates_later(self) -> bool:
        """False where there is nothing to choose on, or its rows are known to be drawn by lot."""
        split = self._context.split
        return bool(self._context.validate and (split.periods or split.up_to_test or split.refit))

    def choose(
        self,
        model: Model,
        name: str,
        options: Mapping[str, T],
        fit: Callable[[T], object],
        cautious: bool = False,
    ) -> Iterator[float]:
        """Fit with the option that does best on validation. A refit takes the same one.

        With nothing to validate on, that is the first. If `cautious`, only one that clearly beats
        the first can take its place. A long `fit` may be a generator of its progress.
        """
        chosen, validate = self._context.chosen, self._context.validate
        if name not in chosen and validate and len(options) > 1:
            merits: dict[str, Merit] = {}
            for label, option in options.items():
                yield from _steps(fit(option))
                merits[label] = validate(model)
                yield 0.5
            first, *others = merits
            rivals = [n for n in others if not cautious or merits[n].clearly_beats(merits[first])]
            chosen[name] = max([first, *rivals], key=lambda label: merits[label].value)
        yield from _steps(fit(options[chosen.setdefault(name, next(iter(options)))]))


def _steps(fitting: object) -> Iterator[float]:
    return fitting if isinstance(fitting, Iterator) else iter(())
