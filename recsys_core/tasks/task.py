"""What every task declares: its targets, losses, metrics, baseline and units."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from recsys_core.settings import setting
from recsys_core.tasks.metrics import Estimate, Metric, describe
from recsys_core.tasks.scale import Scale

if TYPE_CHECKING:
    from recsys_core.data.dataset import Summary
    from recsys_core.splits.split import Split

Figures = Mapping[str, float]
Rival = tuple[str, Figures] | None  # a name, and only those figures that are clearly worse
FALLBACK_PRIOR_ROWS = 20


class Wording(NamedTuple):
    noun: str
    style: str  # of `format`
    digits: int
    unit: str = ""


@dataclass(frozen=True)
class Task:
    key: ClassVar[str]
    title: ClassVar[str]
    label: ClassVar[str]  # on a button
    output: ClassVar[str]  # what a model's score is
    score_help: ClassVar[str]  # what a score that was made elsewhere has to be
    options: ClassVar[tuple[str, ...]] = (
        "repeat_items",
    )  # those of the fields below that it reads
    losses: ClassVar[tuple[str, ...]]  # the default comes first
    baseline: ClassVar[str] = "bias"  # the simple rule that suits any protocol
    rules: ClassVar[tuple[str, ...]] = ("bias",)  # all of them
    must_beat_average: ClassVar[bool] = False  # as well as the simple rules
    line_up: ClassVar[tuple[str, ...]] = ("bias", "mf", "bayes-fm", "neumf", "nfm", "wide-deep")
    first_race: ClassVar[tuple[str, ...]] = ("mf", "nfm")  # the app's: few, so that a move is quick
    # A share of the first metric. Smaller changes are put down to the seed; see docs/evaluation.md.
    seed_noise: ClassVar[float] = 0.004
    ranks: ClassVar[bool] = False  # trained against drawn negatives, and judged by top-k lists
    has_classes: ClassVar[bool] = False  # each row is a yes or a no
    yes: ClassVar[str] = "like"  # what a yes is called
    has_ids: ClassVar[bool] = True  # each row has a user and an item
    unseen_rows: ClassVar[str] = "have a user or an item that training never saw"
    unused_rows: ClassVar[str] = "unrated"  # why `uses_rows` leaves some out

    # fmt: off
    threshold: float | None = setting(
        None, "Threshold", "A value this high or higher counts as a like or, in ranking, as a "
        "positive.", "number", -1e12, 1e12)
    k: int = setting(10, "List length", "How many top items are judged.", "whole", 1, 1000)
    sampled: bool = setting(
        False, "Sampled ranking", "Rank each held-out item against 99 drawn items instead of the "
        "whole catalogue, as the NCF paper does. It flatters every model.", "switch")
    repeat_items: str | None = setting(
        None, "Repeat items", "Whether an item that the user already had counts when it is held "
        "out. By default it does if a tenth of the training rows are repeats.", "choice",
        choices=("include", "exclude"))
    hit_events: tuple[str, ...] = setting(
        (), "Hits", "The kinds of event that count as a hit when held out; by default all. The "
        "others still train.", "names")
    # fmt: on
    dislikes: tuple[str, ...] = ()  # the columns, of rating and event, that can hold one
    wording_for_data: str = field(default="", compare=False)  # in place of `description`'s own
    resampled: str = ""  # what intervals resample where there are no users: row or group

    @property
    def metrics(self) -> list[str]:
        raise NotImplementedError

    @property
    def main_metrics(self) -> list[str]:
        """Those that the leaderboard has room for."""
        return self.metrics[:4]

    @property
    def metric(self) -> str:
        """The one that chooses the epoch and the leader."""
        return self.metrics[0]

    @property
    def quoted_metrics(self) -> list[str]:
        """Those that `quality` may quote, whose gaps the verdict therefore tests."""
        return [self.metric]

    @property
    def lists_repeats(self) -> bool:
        """Whether the lists that are judged may hold what the user already had."""
        return self.ranks and self.repeat_items == "include"

    @property
    def description(self) -> str:
        """What its options add to the words that stand beside every result."""
        return ""

    def for_data(self, data: "Summary") -> Self:
        """With its options checked, and their defaults filled in."""
        return self

    def baselines(self, in_time: bool) -> tuple[str, ...]:
        """The simple rules. `in_time`: the held-out rows have times, and are the later ones."""
        return (self.baseline,)

    def uses_rows(self, values: np.ndarray, value_kind: str) -> np.ndarray:
        """Which events it trains on and scores."""
        return ~np.isnan(values)

    def merges_repeats(self, value_kind: str, trains: bool = True) -> bool:
        """Counts add up, and a new rating replaces the old in training.

        Each showing, and each held-out rating, is an answer of its own to be predicted.
        """
        return value_kind == "counts" or (trains and value_kind == "stars")

    def check_part(self, ratings: np.ndarray, part: str, protocol: str) -> None:
        """Refuse a part of a split that could be neither learned nor scored."""

    def targets(self, ratings: Any) -> Any:
        """What is predicted, in the user's units. For an array or a tensor."""
        return ratings

    def scale(self, loss: str, ratings: np.ndarray) -> Scale:
        raise NotImplementedError

    def most_candidates(self, data: "Summary") -> int:
        """The items that a list is drawn from."""
        return data.items

    def l2_divisor(self, loss: str) -> float:
        """Brings a model's default L2 to what suits this loss."""
        return 1

    def estimates(self, ratings: np.ndarray, predictions: np.ndarray) -> dict[str, Estimate]:
        """The metrics of rows that are scored one by one."""
        raise NotImplementedError

    def user_estimates(
        self, ratings: np.ndarray, predictions: np.ndarray, users: np.ndarray
    ) -> dict[str, Estimate]:
        """Those that compare one user's rows with each other, if any user's can be."""
        return {}

    def curve_metrics(self, ratings: np.ndarray) -> list[str]:
        """What the accuracy chart offers for these training values. The first is its default."""
        return self.main_metrics

    def curve_values(
        self, ratings: np.ndarray, predictions: np.ndarray, scale: Scale
    ) -> dict[str, float]:
        """Those of `curve_metrics` that are not among `metrics`."""
        return {}

    def guesses(self, train: np.ndarray, valid: np.ndarray) -> dict[str, tuple[str, float]]:
        """By metric: a rule that needs no model, and its score on the validation values."""
        return {}

    @property
    def slice_metric(self) -> Metric:
        """What can be said of any subset of the test rows."""
        return describe(self.metric)

    def slice_estimate(self, ratings: np.ndarray, outcomes: np.ndarray) -> Estimate:
        return self.estimates(ratings, outcomes)[self.metric]

    def fallback_scores(self, split: "Split") -> np.ndarray:
        """For a user of whom nothing is known: each item's mean, damped where it is rare."""
        values, counts = self.targets(split.train.ratings), split.item_counts
        totals = np.bincount(split.train.items, values, len(counts))
        return (totals + FALLBACK_PRIOR_ROWS * values.mean()) / (counts + FALLBACK_PRIOR_ROWS)

    def is_hit(self, value: float, usual_threshold: float | None) -> bool:
        """Whether an item held out with this value was a good one to list."""
        least = usual_threshold if self.threshold is None else self.threshold
        return bool(value >= np.float32(least or 0))

    def score_text(self, score: float) -> str:
        return ""

    def logit_meaning(self, scale: Scale) -> str:
        """What the terms of an explanation add up to."""
        return "the score"

    def wording(self, data: "Summary") -> Wording:
        """How a sentence gives a figure of the first metric."""
        return Wording(describe(self.metric).label, "f", 3)

    def quality(self, own: Figures, rival: Rival = None) -> str:
        """What the figures mean, for people who do not know the metrics."""
        raise NotImplementedError


def told_apart(one: float, other: float, style: str, digits: int) -> tuple[str, str]:
    """Both numbers, with the digits that it takes to show that they differ."""
    for shown in range(digits, digits + 3):
        texts = f"{one:,.{shown}{style}}", f"{other:,.{shown}{style}}"
        if one == other or texts[0] != texts[1]:
            break
    return texts
