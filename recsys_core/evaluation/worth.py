"""What each run's lists are worth over the whole test, set against the baseline's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recsys_core.data.dataset import Summary
from recsys_core.evaluation.figures import VALUE_BY_USER
from recsys_core.evaluation.intervals import FEWEST_USERS, Interval, Measurement, gain_on
from recsys_core.evaluation.standings import ScoredRun, Standing, measurement
from recsys_core.metrics import mean_of
from recsys_core.metrics.purchases import Totals
from recsys_core.splits.periods import date_text
from recsys_core.splits.protocol import SEEDED_SPLITS, Protocol
from recsys_core.text.finding import Finding
from recsys_core.text.nouns import Nouns, buyer_nouns
from recsys_core.text.phrases import amount, percent
from recsys_core.text.worth import Gap, Period, Question
from recsys_core.text.worth import Worth as Say

FEW, FEW_SHARE = 5, 0.05  # of the users: no more than either are "a few"
LARGE_SHARE, NOTABLE_SHARE = 0.1, 0.01  # of all value in one order; of purchases with no price
Seeds = Sequence[ScoredRun]


class Few(NamedTuple):
    """Users whose part of a difference is more than half as large as all of it."""

    users: np.ndarray
    are_against: bool
    without: float  # the difference over all the others


class Lead(NamedTuple):
    """One run's total less another's."""

    total: Interval
    gain: int  # 1 or -1 if it is clear, with and without the few; else 0
    few: Few | None


def few_who_sway(differences: np.ndarray) -> Few | None:
    """The fewest there are, on either side. `differences` has a value for each user."""
    net, most = differences.sum(), max(1, min(FEW, int(FEW_SHARE * len(differences))))
    ordered = np.argsort(-np.sign(net) * differences, kind="stable")
    for count in range(1, most + 1) if net else ():
        ahead, against = ordered[:count], ordered[-count:]
        held, offset = differences[ahead].sum() / net, -differences[against].sum() / net
        if max(held, offset) > 0.5:
            few = against if offset > held else ahead
            return Few(few, bool(offset > held), float(net - differences[few].sum()))
    return None


def choice_and_rival(
    standings: Sequence[Standing], runs: Mapping[str, ScoredRun], baseline: ScoredRun | None
) -> tuple[Seeds, Seeds]:
    """What the verdict would have you use, and what that is set against. Either may be empty.

    The baseline stands until a run has beaten it. Of several, validation chooses.
    """
    others = [run for run in standings if not run.doubt and not is_baseline(run, baseline)]
    first = next((run for run in others if run.beats_baseline), others[0] if others else None)
    seeds = [runs[seed] for seed in first.ids] if first else []
    if not baseline:
        return seeds, []
    return (seeds, [baseline]) if first and first.beats_baseline else ([baseline], seeds)


def is_baseline(run: Standing, baseline: ScoredRun | None) -> bool:
    return baseline is not None and baseline.id in run.ids


def why_unclear(gap: Interval) -> Finding:
    """For a difference that is not clear. Its interval alone may not show why."""
    return Say.TOO_SMALL() if gap.sign else Say.NOT_CLEAR()


def has_two_questions(data: Summary, protocol: Protocol) -> bool:
    """What users come back for, and what they would discover."""
    return protocol.task.ranks and bool(data.repeated_rows) and protocol.split not in SEEDED_SPLITS


def question_answered(data: Summary, protocol: Protocol) -> list[Finding]:
    asked = Question.REPEATS if protocol.task.lists_repeats else Question.DISCOVERY
    user = buyer_nouns(data.name, data.has_orders).user
    return [asked(user=user)] if has_two_questions(data, protocol) else []


@dataclass(frozen=True, eq=False)
class Worth:
    """Figures are totals over the test's users. They are in money if the data has prices."""

    standings: Sequence[Standing]
    runs: Mapping[str, ScoredRun]  # by id
    baseline: ScoredRun | None
    totals: Totals
    data: Summary
    protocol: Protocol

    @property
    def nouns(self) -> Nouns:
        return buyer_nouns(self.data.name, self.data.has_orders)

    @property
    def is_money(self) -> bool:
        return bool(self.totals.value)

    @property
    def unit(self) -> str:
        """The metric, without its k."""
        return "value" if self.is_money else "anticipated"

    def seeds(self, run: Standing) -> Seeds:
        return [self.runs[seed] for seed in run.ids]

    def total(self, seeds: Seeds, name: str = "") -> Interval | None:
        """Of a metric, by default `unit`. None if it was not measured."""
        metric = self._metric(name)
        if not seeds or not all(metric in seed.test for seed in seeds):
            return None
        return self._over_all_users(measurement(seeds, metric).interval())

    def lead(self, own: Seeds, other: Seeds, comparisons: int = 1) -> Lead | None:
        """Validation chose the `pair`, so its interval is the same whatever else is in the race."""
        metric, task = self._metric(), self.protocol.task
        if own[0].id == other[0].id or not (self.total(own) and self.total(other)):
            return None
        mine, theirs = measurement(own, metric), measurement(other, metric)
        gap = self._over_all_users((mine - theirs).interval(comparisons))
        if not self.is_money:  # a count is at most k for each user
            return Lead(gap, gain_on(mine, theirs, task, comparisons, metric), None)
        # The usual floor is a share of the totals, which one huge order in both would raise.
        by_user = _value_by_user(own) - _value_by_user(other)
        gain, few = gap.sign if len(by_user) >= FEWEST_USERS else 0, few_who_sway(by_user)
        if few and gain:
            rest = Measurement(*mean_of(np.delete(by_user, few.users)))
            gain = gain if rest.interval(comparisons).sign == gain else 0
        return Lead(gap, gain, few)

    def lead_on_baseline(self, own: Seeds) -> Lead | None:
        return self.lead(own, [self.baseline]) if self.baseline else None

    def text(self, number: float, name: str = "") -> str:
        """An amount of a metric, by default of `unit`."""
        is_money = (name or self.unit).endswith("value")
        return amount(number, self.data.currency) if is_money else f"{number:,.0f}"

    def signed(self, number: float) -> str:
        return ("−" if number < 0 else "+") + self.text(abs(number))

    def gap(self, number: float) -> Finding:
        if not round(number, 6):
            return Gap.NOTHING()
        kind = Gap.MORE if number >= 0 else Gap.LESS if self.is_money else Gap.FEWER
        return kind(size=self.text(abs(number)))

    @property
    def period(self) -> Finding:
        """Under any other split, each user's test rows have dates of their own."""
        start, end = self.totals.start, self.totals.end
        if self.protocol.split != "time" or start is None or end is None:
            return Period.HELD_OUT()
        return Period.DATES(start=date_text(start)[:10], end=date_text(end)[:10])

    @property
    def pair(self) -> tuple[Seeds, Seeds]:
        return choice_and_rival(self.standings, self.runs, self.baseline)

    def findings(self) -> Iterator[Finding]:
        """For the verdict. In counts, they would only repeat it."""
        if self.is_money and self.total(own := self.pair[0]):
            yield from self.account(lambda run: run[0].label)
            yield from self._richer()
            yield from self.first_time(own)
            yield Say.NO_CAUSE()

    def account(self, name_of: Callable[[Seeds], str]) -> Iterator[Finding]:
        """Of the `pair`."""
        own, other = self.pair
        if not (total := self.total(own)):
            return
        whole = self.totals.value if self.is_money else self.totals.items
        anticipated = (Say.VALUE if self.is_money else Say.ITEMS)(
            own=self.text(total.value), total=self.text(whole or 0), **self.nouns._asdict()
        )
        yield Say.ANTICIPATED(run=name_of(own), anticipated=anticipated, period=self.period)
        if self.is_money:
            yield from self._caveats()
        if other:
            yield from self.against(own, other, name_of(other))

    def _caveats(self) -> Iterator[Finding]:
        totals = self.totals
        if totals.largest > LARGE_SHARE * (totals.value or 0):
            yield Say.ONE_ORDER(value=self.text(totals.largest))
        if totals.unpriced >= NOTABLE_SHARE:
            yield Say.UNPRICED(share=percent(totals.unpriced))

    def against(self, own: Seeds, other: Seeds, name: str) -> Iterator[Finding]:
        if not (lead := self.lead(own, other)):
            return
        if not round(lead.total.value, 6):
            yield Say.SAME_AS(other=name)
            return
        gap = {"gap": self.gap(lead.total.value), "range": self.range(lead.total)}
        yield Say.AGAINST(other=name, **gap)
        yield from self.doubts(lead)

    def range(self, gap: Interval) -> Finding | str:
        if not np.isfinite(gap.high):
            return ""
        return Say.RANGE(low=self.gap(gap.low), high=self.gap(gap.high))

    def doubts(self, lead: Lead) -> Iterator[Finding]:
        if not lead.gain:
            yield Say.NOT_CLEAR() if self.is_money else why_unclear(lead.total)
        if few := lead.few:
            kind = Say.FEW_OFFSET if few.are_against else Say.FEW_HOLD
            yield kind(users=len(few.users), user=self.nouns.user, gap=self.gap(few.without))

    def first_time(self, own: Seeds) -> Iterator[Finding]:
        items, first = self.total(own, "anticipated"), self.total(own, "first_time")
        if items and first and items.value:
            counts = {"items": f"{items.value:,.0f}", "first": f"{first.value:,.0f}"}
            yield Say.FIRST_TIME(**counts, **self.nouns._asdict())

    def _richer(self) -> Iterator[Finding]:
        """The leader is chosen by where its lists put purchases, whatever they cost."""
        own, other = self.pair
        rivals = [self.seeds(run) for run in self.standings if not run.doubt]
        rivals = [run for run in rivals if not other or run[0].id != other[0].id]
        leads = ((run, self.lead(run, own, len(rivals))) for run in rivals)
        ahead = [run for run, lead in leads if lead and lead.gain == 1]
        totals = {run[0].label: total.value for run in ahead if (total := self.total(run))}
        if totals:
            best = max(totals, key=totals.__getitem__)
            yield Say.RICHER(run=best, leader=own[0].label, own=self.text(totals[best]))

    def _metric(self, name: str = "") -> str:
        return f"{name or self.unit}@{self.protocol.task.k}"

    def _over_all_users(self, mean: Interval) -> Interval:
        return Interval(*(each * self.totals.users for each in mean))


def _value_by_user(seeds: Seeds) -> np.ndarray:
    return np.mean([seed.influence[VALUE_BY_USER] for seed in seeds], axis=0)
