"""What a filter and its caps cost: the tested model's lists, judged with them and without."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from recsys_core.evaluation.figures import Evaluation, Steps
from recsys_core.evaluation.intervals import FEWEST_USERS, Interval, Measurement
from recsys_core.evaluation.ranking_evaluator import RankingEvaluator
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.metrics import describe
from recsys_core.scoring.lists import Entries
from recsys_core.serving.filters import Filter
from recsys_core.serving.lists import ListRules
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import USER
from recsys_core.store.runs import Run
from recsys_core.store.store import Store
from recsys_core.text.finding import Finding
from recsys_core.text.phrases import amount
from recsys_core.text.serving import Change, CostNote

MOST_SCORES = 500_000_000  # users times items. Beyond it, a fixed sample of the users is judged
SHOWN = ("ndcg", "value", "variety")


@dataclass(frozen=True)
class FilterCost:
    """Both come from one model and the same users, so no seed's luck is in a difference."""

    plain: Evaluation
    filtered: Evaluation
    k: int
    users: int
    lists: int  # more than the users, where a model sees context
    is_sample: bool
    currency: str

    def change(self, metric: str) -> Interval:
        """With the filter, less without it."""
        now, before = (
            Measurement(each.values[metric], each.influence[metric])
            for each in (self.filtered, self.plain)
        )
        return (now - before).interval()

    @property
    def short_lists(self) -> int:
        """Those that have fewer items than they had."""
        now, before = self.filtered.list_lengths, self.plain.list_lengths
        assert now is not None and before is not None
        return int(np.count_nonzero(now < before))

    def findings(self, label: str, wanted: Filter) -> list[Finding]:
        names = [f"{name}@{self.k}" for name in SHOWN]
        shared = self.plain.values.keys() & self.filtered.values.keys()
        changes = [self._said(name) for name in names if name in shared]
        what = "cap" if wanted == Filter(at_most=wanted.at_most) else "filter"
        kind = CostNote.OF_SAMPLE if self.is_sample else CostNote.OF_ALL
        found = [kind(what=what, run=label, users=self.users, changes=changes)]
        if short := self.short_lists:
            found.append(CostNote.SHORT(short=short, lists=self.lists))
        return found

    def _said(self, metric: str) -> Finding:
        about, change = describe(metric), self.change(metric)

        def text(number: float) -> str:
            if metric.startswith("value@"):
                return amount(number, self.currency)
            return format(number, "z.1%" if about.is_share else "z.3f").replace("-", "−")

        before, now = (text(each.values[metric]) for each in (self.plain, self.filtered))
        label = f"{about.label} for each user" if metric.startswith("value@") else about.label
        figures = {"metric": label, "before": before, "now": now}
        is_same = np.array_equal(self.plain.influence[metric], self.filtered.influence[metric])
        if is_same and not change.value:
            return Change.NONE(**figures)
        if self.users < FEWEST_USERS:
            return Change.TOO_FEW(**figures)
        low, high = sorted((change.sign or 1) * end for end in (change.low, change.high))
        kind = {1: Change.RISES, -1: Change.FALLS, 0: Change.UNCLEAR}[change.sign]
        unit = Change.POINTS() if about.is_share else ""
        return kind(low=text(low).rstrip("%"), high=text(high).rstrip("%"), unit=unit, **figures)


def why_unmeasured(protocol: Protocol) -> Finding | None:
    if not protocol.task.ranks:
        return CostNote.NOT_RANKING()
    if protocol.task.sampled:
        return CostNote.SAMPLED()
    return None if protocol.holds_out else CostNote.NO_TEST()


def filter_cost(store: Store, run: Run, wanted: Filter) -> Generator[float, None, FilterCost]:
    """Yields the share that is done. The model is its own copy, so it may run on any thread."""
    plan, trained = run.plan, recommender_of(store, run)._trained
    task, model = plan.protocol.task, trained.model
    rules = [ListRules(trained, task.k, "judged", None, each) for each in (Filter(), wanted)]
    split = store.datasets.split(plan.dataset, plan.protocol).final
    split = split.with_new_ids(model.settings.features)
    evaluator = RankingEvaluator(split, "test", task, MOST_SCORES, model.encoding.sees_context)
    plain = yield from _judged(evaluator, rules[0], done=0)
    filtered = yield from _judged(evaluator, rules[1], done=0.5)
    currency = store.datasets.summary(plan.dataset).currency
    sizes = len(evaluator.groups), len(evaluator.queries)
    return FilterCost(plain, filtered, task.k, *sizes, evaluator.sampled, currency)


def _judged(evaluator: RankingEvaluator, rules: ListRules, done: float) -> Steps:
    queries, parts = evaluator.queries, []
    for entries, count in rules.lists(queries, rules.trained.can_score_users(queries[:, USER])):
        parts.append(entries)
        yield (done := done + count / len(queries) / 2)
    return evaluator.of_lists(Entries.joined(parts))
