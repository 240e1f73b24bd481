"""How large an A/B test has to be, going by a log's own traffic and by how much its users differ.

Users are split evenly by lot, and the arms' means are compared by a two-sided t-test. A lift
raises each user's total by the same share. Users who buy nothing count too, since a list may
change who buys.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from recsys_core.data.dataset import Dataset, Summary
from recsys_core.data.purchases import is_purchase, orders_of, values_of
from recsys_core.data.schema import USERS_IN_TIME
from recsys_core.errors import InputError
from recsys_core.evaluation.intervals import ERROR_RATE
from recsys_core.settings import Spec
from recsys_core.splits.holdout import usable
from recsys_core.splits.periods import date_text
from recsys_core.tasks import Ranking
from recsys_core.text.finding import Finding
from recsys_core.text.nouns import buyer_nouns
from recsys_core.text.phrases import amount, percent, with_and
from recsys_core.text.worth import AbTest as Say

POWER = 0.8
Z = float(ndtri(1 - ERROR_RATE / 2) + ndtri(POWER))
USUAL_LIFT = 0.05
# A test for a larger lift has so few users that its means are far from normal.
LARGEST_LIFT = 0.5
DAY, MONTH, YEAR = 86_400, 30, 365
FEWEST_ACTIVE = 30
INFREQUENT = 10  # active days in a year, at most
FEW, CAPPED_SHARE = 5, 0.01  # where so few users hold most of the variance, that share is capped
LIFT = Spec("Lift", "The rise that the test should see: 0.05 is 5%.", "number", 0.001, LARGEST_LIFT)
MEASURE = Spec("Measure", "What should rise.", "choice", choices=("orders", "value"))


class Lift(NamedTuple):
    share: float = USUAL_LIFT
    measure: str = "orders"


@dataclass(frozen=True)
class AbTestSize:
    """`users_per_arm` is for a test of `days`, in which the log had `users` in all.

    `smallest_lift` is what those users could show in that time, or None if it is over 50%. `weeks`
    is how long they would take to show `lift`, or None if no stretch of the log's last year would
    do. Each user's total is capped at `cap`, unless that is None.
    """

    measure: str
    lift: float
    days: int
    users: int
    users_per_arm: int
    weeks: int | None
    smallest_lift: float | None
    cap: float | None
    findings: list[Finding] = field(repr=False)

    @property
    def text(self) -> str:
        return " ".join(map(str, self.findings))

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False)
class Traffic:
    """What users did in the log's last year, the latest first."""

    user: np.ndarray
    amount: np.ndarray
    age: np.ndarray  # in days before the log's end
    users: int  # who were seen at all in that year
    unseen: float  # who might have been, and were not
    end: float
    days: int  # that the log covers

    @classmethod
    def of(cls, data: Dataset, measure: str) -> "Traffic":
        summary, events = data.summary, data.coded
        events = events[events["time"].notna() & ~events["user"].isin(summary.outsized_users)]
        end, start = events["time"].max(), events["time"].min()
        events = events[events["time"] > end - YEAR * DAY].sort_values("time", ascending=False)
        active_days = (events["time"] // DAY).groupby(events["user"]).nunique().to_numpy()
        events = events[usable(events, summary, Ranking()) & is_purchase(events, summary)]
        amounts = values_of(events, summary) if measure == "value" else None
        if amounts is None:
            if summary.has_orders:
                events = events.assign(own=orders_of(events, summary)).drop_duplicates("own")
            amounts = np.ones(len(events))
        age, days = (end - events["time"].to_numpy()) / DAY, int((end - start) // DAY) + 1
        codes = np.unique(events["user"], return_inverse=True)[1]
        return cls(codes, amounts, age, len(active_days), _unseen(active_days), end, days)

    def totals(self, days: int) -> np.ndarray:
        """[users]: of the last so many days."""
        within = slice(np.searchsorted(self.age, days))
        return np.bincount(self.user[within], self.amount[within], self.users)

    @cached_property
    def month(self) -> int:
        return min(MONTH, self.days)

    @cached_property
    def needs_cap(self) -> bool:
        """Or a test would show in which arm the largest few fell, and little else."""
        totals = self.totals(self.month)
        squares = np.sort((totals - totals.sum() / (self.users + self.unseen)) ** 2)
        return bool(squares[-FEW:].sum() > squares.sum() / 2)

    def cap(self, totals: np.ndarray) -> float | None:
        if not self.needs_cap:
            return None
        cap = float(np.quantile(totals[totals > 0], 1 - CAPPED_SHARE, method="lower"))
        return cap if cap < totals.max() else None

    def spread(self, days: int) -> float:
        """The variance of users' totals, over their squared mean. Infinite with too few."""
        totals = self.totals(days)
        if np.count_nonzero(totals > 0) < FEWEST_ACTIVE or totals.sum() <= 0:
            return math.inf
        totals = totals.clip(max=self.cap(totals) or math.inf)
        squares = totals @ totals - totals.sum() ** 2 / (self.users + self.unseen)
        return float(max(squares, 0) / (self.users - 1) / totals.mean() ** 2)


def _unseen(active_days: np.ndarray) -> float:
    """Chao and Bunge's estimate, from how often the infrequent users came. It may be infinite.

    A short log holds only those who bought. Without the others, its users would look too alike.
    """
    days = active_days[active_days <= INFREQUENT].astype(float)
    if not (once := int((days == 1).sum())):
        return 0.0
    coming_back = 1 - once * (days @ days) / days.sum() ** 2
    return max((len(days) - once) / coming_back - len(days), 0) if coming_back > 0 else math.inf


def users_per_arm(spread: float, lift: float) -> float:
    """The last term is what a t-test needs beyond a test with known variances."""
    return Z**2 * spread * (1 + (1 + lift) ** 2) / lift**2 + 1


def smallest_lift(spread: float, per_arm: int) -> float:
    """The inverse of `users_per_arm`."""
    share = Z**2 * spread / (per_arm - 1)
    return (share + math.sqrt(share * (2 - share))) / (1 - share) if share < 1 else math.inf


def check_can_be_sized(summary: Summary) -> None:
    """What can be told before the rows are read."""
    if lack := summary.schema.lack(USERS_IN_TIME):
        raise InputError(f"An A/B test cannot be sized from this data: that needs {lack}.")


def size_ab_test(data: Dataset, lift: float = USUAL_LIFT, measure: str = "orders") -> AbTestSize:
    lift, measure = LIFT.parse("lift", lift), MEASURE.parse("measure", measure)
    summary, nouns = data.summary, buyer_nouns(data.summary.name, data.summary.has_orders)
    check_can_be_sized(summary)
    if measure == "value" and not summary.has_prices:
        raise InputError("This data has no prices, so it has no value.", "measure", ["orders"])
    traffic = Traffic.of(data, measure)
    days, per_arm = traffic.month, traffic.users // 2
    spread, totals = traffic.spread(days), traffic.totals(days)
    last_day = date_text(traffic.end)[:10]
    if math.isinf(spread):
        active = int(np.count_nonzero(totals > 0))
        too_few = Say.TOO_FEW(active=active, days=days, end=last_day, fewest=FEWEST_ACTIVE)
        raise InputError(str(too_few))
    needed = max(math.ceil(users_per_arm(spread, lift)), FEWEST_ACTIVE)
    # The same users come back, so twice the time is less than twice the evidence.
    stretches = range(7, min(traffic.days, YEAR) + 1, 7) or [traffic.days]
    spreads = {stretch: traffic.spread(stretch) for stretch in stretches}
    enough = (n for n, each in spreads.items() if users_per_arm(each, lift) <= per_arm)
    weeks = math.ceil(next(enough, 0) / 7) or None
    least, cap = smallest_lift(spread, per_arm), traffic.cap(totals)

    events = f"{with_and(summary.purchase_kinds)} events" if summary.purchase_kinds else "activity"
    what = measure if summary.has_orders else events
    words = {"user": nouns.user, "what": what, "lift": f"{lift * 100:.3g}%", "days": days}
    had = {"users": traffic.users, "end": last_day, "span": min(traffic.days, YEAR)}
    findings = [Say.USERS(per_arm=amount(needed), **words, **had)]
    if weeks:
        findings.append(Say.WEEKS(weeks=weeks))
    elif math.isfinite(needs := users_per_arm(spreads[stretches[-1]], lift)):
        at_best = math.ceil(stretches[-1] / 7 * needs / per_arm)
        is_hopeless = at_best > YEAR // 7
        findings.append(Say.OVER_A_YEAR() if is_hopeless else Say.LONGER_THAN_LOG(weeks=at_best))
    is_seen = least <= LARGEST_LIFT
    smallest = Say.SMALLEST if is_seen else Say.NOTHING_SMALL
    findings.append(smallest(**words | {"lift": percent(min(least, LARGEST_LIFT))}))
    if cap is not None:
        currency = summary.currency if measure == "value" else ""
        findings.append(Say.CAPPED(cap=amount(cap, currency), **words))
    if summary.outsized_users:
        findings.append(Say.OUTSIZED(users=len(summary.outsized_users)))
    return AbTestSize(
        measure, lift, days, traffic.users, needed, weeks, least if is_seen else None, cap, findings
    )
