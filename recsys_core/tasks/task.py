"""What every task declares: its targets, losses, metrics, baseline and words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from recsys_core.data.dataset import Summary
from recsys_core.metrics import Estimate, Metric, describe, measure
from recsys_core.metrics.rows import Predicted
from recsys_core.settings import setting
from recsys_core.text.finding import Finding, Kind
from recsys_core.text.phrases import told_apart
from recsys_core.text.verdict import Quality

Figures = Mapping[str, float]
Rival = tuple[str | Finding, Figures] | None  # a name, and only the figures that are clearly worse
FEW_PICKS = 15


class Words(NamedTuple):
    """What the pages call a task and its parts."""

    title: str
    button: str
    question: str  # in plain words, with gaps for `Nouns`
    output: str  # what a model's score is
    score_help: str  # what a score that was made elsewhere has to be
    metric: tuple[str, str]  # the first metric for someone outside the field, and its format
    score_format: str = ""  # in a list
    logit: str = "the score"  # what the terms of an explanation add up to, unless a rating
    unseen_rows: str = "have a user or an item that training never saw"
    yes: str = "like"
    classes: tuple[str, str] = ("Liked", "Not liked")
    predicted: tuple[str, str] = ("Predicted a like", "Predicted no like")
    scored_by: str = "user, item"  # the columns that say what a score is of
    ids: tuple[str, str] = ("Ids", "user and item")  # in a model's diagram
    feature: str = "feature"
    use: str = "recommend"
    answer: tuple[str, str, str] = ("One list", "list one user's top 10", "users")  # that is timed
    exported: str = "your ids and who had which items"  # what a model's file gives away
    limits: tuple[str, ...] = ()  # said beside every leaderboard


class Wording(NamedTuple):
    """How a sentence gives a metric's figure."""

    noun: str
    style: str  # of `format`
    digits: int
    unit: str = ""


@dataclass(frozen=True)
class Task:
    key: ClassVar[str]
    words: ClassVar[Words]
    options: ClassVar[tuple[str, ...]] = ("repeat_items",)  # of the fields below, those it reads
    losses: ClassVar[tuple[str, ...]]  # the default comes first
    l2_divisors: ClassVar[Mapping[str, float]] = {}  # by loss: to suit a model's default L2 to it
    defaults: ClassVar[Mapping[str, Any]] = {}  # of settings, for every model that takes them
    rules: ClassVar[tuple[str, ...]] = ("bias",)  # the first suits any protocol
    yardsticks: ClassVar[tuple[str, ...]] = ()  # untuned, they come near the best of models
    must_beat_average: ClassVar[bool] = False  # as well as the simple rules
    line_up: ClassVar[tuple[str, ...]] = ("bias", "mf", "bayes-fm", "neumf", "nfm", "wide-deep")
    first_race: ClassVar[tuple[str, ...]] = ("mf", "nfm")  # the app's: few, so that a move is quick
    # A share of the first metric. Smaller changes are put down to the seed.
    seed_noise: ClassVar[float] = 0.004
    ranks: ClassVar[bool] = False  # trained against drawn negatives, and judged by top-k lists
    has_classes: ClassVar[bool] = False  # each row is a yes or a no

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

    def refuses(self, model: Any) -> str:
        """Why this class of model cannot do it, or nothing."""
        return "" if self.key in model.tasks else f"cannot do the {self.key} task"

    def settings_of(self, model: Any) -> set[str]:
        """The shared ones that matter to this class of model."""
        return set(model.uses)

    # Rows

    def for_data(self, data: Summary) -> Self:
        """With its options checked, and their defaults filled in."""
        return self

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

    def scale(self, loss: str, ratings: np.ndarray) -> "Scale":
        return Scale(self, squashed=self.has_classes, few_picks=FEW_PICKS if self.ranks else 0)

    # Judging

    @property
    def metrics(self) -> list[str]:
        raise NotImplementedError

    @property
    def final_metrics(self) -> list[str]:
        """Measured once, at the end of a run, and only where the data has what they need."""
        return []

    @property
    def worth_metrics(self) -> list[str]:
        """Those of them that count purchases. The first is their value, which curves show too."""
        return []

    @property
    def look_metrics(self) -> list[str]:
        """Those of them that say how the lists look."""
        return []

    @property
    def metric(self) -> str:
        """The one that chooses the epoch and the leader."""
        return self.metrics[0]

    @property
    def quoted_metrics(self) -> list[str]:
        """Those that `quality` may quote, whose gaps the verdict tests. The plainest is last."""
        return [self.metric]

    @property
    def lists_repeats(self) -> bool:
        """Whether the lists that are judged may hold what the user already had."""
        return self.ranks and self.repeat_items == "include"

    def baselines(self, in_time: bool) -> tuple[str, ...]:
        """The simple rules. `in_time`: the held-out rows have times, and are the later ones."""
        return self.rules

    def curve_metrics(self, ratings: np.ndarray) -> list[str]:
        """What the accuracy chart offers for these training values. The first is its default."""
        return self.metrics[:4]

    def curve_values(self, rows: Predicted, scale: "Scale") -> dict[str, float]:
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
        return measure([self.metric], Predicted(self.targets(ratings), outcomes))[self.metric]

    # Words

    @property
    def description(self) -> str:
        """What its options add to the words that stand beside every result."""
        return ""

    def wording(self, data: Summary, metric: str) -> Wording:
        """For one of `quoted_metrics`."""
        about = describe(metric)
        if about.is_share:
            return Wording(about.label.partition("@")[0].lower(), "%", 0)
        return Wording(about.label, "f", 3)

    def quality(self, own: Figures, rival: Rival = None) -> Finding:
        """What the figures mean, for people who do not know the metrics."""
        raise NotImplementedError


def against(
    kind: Kind, metric: str, own: Figures, rival: Rival, style: str, digits: int, **more: Any
) -> Finding:
    """One figure in words, and the rival's beside it if there is one."""
    name, theirs = rival or ("", own)
    mine, rest = told_apart(own[metric], theirs[metric], style, digits)
    quality = kind(own=mine, **more)
    return Quality.AGAINST(quality=quality, theirs=rest, rival=name) if rival else quality


@dataclass(frozen=True)
class Scale:
    """Between the user's units and what a model is trained to output."""

    task: Task
    squashed: bool  # whether a sigmoid follows the logit
    origin: float = 0.0
    unit: float = 1.0
    low: float = 0.0
    high: float = 1.0
    # A history this short counts for more. It is saved, so that a model's lists stay as they were.
    few_picks: int = 0

    def targets(self, ratings: Any) -> Any:
        """For an array or a tensor."""
        return (self.task.targets(ratings) - self.origin) / self.unit

    def neutral_logit(self, ratings: np.ndarray) -> float:
        """The best constant output, at which training starts."""
        mean = float(self.targets(ratings[:1_000_000]).mean())
        return float(logit(np.clip(mean, 0.01, 0.99))) if self.squashed else mean

    def predictions(self, logits: np.ndarray) -> np.ndarray:
        """Ratings within the training range, chances of a like, or ranking scores."""
        if self.task.ranks:
            return logits
        outputs = expit(logits) if self.squashed else logits
        return np.clip(self.origin + self.unit * outputs, self.low, self.high)

    @property
    def is_linear(self) -> bool:
        """Whether a logit is the prediction itself, in other units."""
        return not self.squashed and not self.task.ranks

    @property
    def loss_unit(self) -> float:
        """Puts squared error back in the user's units."""
        return 1.0 if self.squashed else self.unit**2
