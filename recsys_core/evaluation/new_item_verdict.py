"""How much of the test period went to new items, and which run serves them best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from recsys_core.data.dataset import Summary
from recsys_core.evaluation.intervals import ROUNDING, Measurement, gain_on
from recsys_core.evaluation.new_items import RANDOM, SHUFFLED, Arrivals, new_item_metric
from recsys_core.evaluation.standings import ScoredRun, Standing, measurement
from recsys_core.evaluation.verdict import FEW_USERS, NewItemVerdict, named
from recsys_core.splits.split import describes_items
from recsys_core.tasks import Task
from recsys_core.text.finding import Finding
from recsys_core.text.nouns import nouns_for
from recsys_core.text.phrases import told_apart
from recsys_core.text.verdict import NewItems as Say

Findings = Iterator[Finding]


def judge_new_items(
    standings: Sequence[Standing],
    runs: Mapping[str, ScoredRun],
    arrivals: Arrivals,
    task: Task,
    data: Summary,
) -> NewItemVerdict:
    """`runs` are by id, and `arrivals` are the test period's."""
    trusted = [standing for standing in standings if not standing.doubt]
    contest = _Contest(trusted, runs, arrivals, task, data)
    best = contest.best
    chosen = contest.best_seed(best) if best and contest.beats_random(best) else None
    return NewItemVerdict(arrivals, chosen, list(contest.findings()))


@dataclass(frozen=True)
class _Contest:
    standings: Sequence[Standing]
    runs: Mapping[str, ScoredRun]
    arrivals: Arrivals
    task: Task
    data: Summary

    @property
    def metric(self) -> str:
        return new_item_metric(self.task)

    @property
    def able(self) -> list[Standing]:
        return [standing for standing in self.standings if self.metric in standing.test]

    @property
    def unmeasured(self) -> list[Standing]:
        """A simple rule sees no features, whenever it was stored."""
        models = (standing for standing in self.standings if not standing.is_rule)
        return [s for s in models if not all(self.runs[run].tried_new_items for run in s.ids)]

    @property
    def validated(self) -> list[Standing]:
        return [standing for standing in self.able if self.metric in standing.valid]

    @property
    def best(self) -> Standing | None:
        if self.validated:
            return max(self.validated, key=lambda standing: standing.valid[self.metric])
        return max(self.able, key=self._on_test, default=None)

    def best_seed(self, standing: Standing) -> str:
        return max(standing.ids, key=lambda run: self.runs[run].valid.get(self.metric, 0))

    def beats_random(self, run: Standing) -> bool:
        stored = [self.runs[seed].influence for seed in run.ids]
        shuffled = np.mean([each[SHUFFLED + self.metric] for each in stored], axis=0)
        if self._on_test(run) <= shuffled.max() + ROUNDING:
            return False
        random = Measurement(self.arrivals.random or 0, stored[0][RANDOM + self.metric])
        return gain_on(self._measured(run), random, self.task, len(self.able), self.metric) == 1

    def findings(self) -> Findings:
        arrivals, nouns = self.arrivals, nouns_for(self.data.name)._asdict()
        if not arrivals.items:
            return
        has_repeats = self.data.repeated_rows and not self.task.lists_repeats
        share = Say.SHARE_BESIDE_REPEATS if has_repeats else Say.SHARE
        percent = f"{arrivals.share:.1%}" if arrivals.share >= 0.001 else "under 0.1%"
        yield share(items=arrivals.items, share=percent, **nouns)
        if arrivals.items == 1:  # which leaves nothing to put in order
            return
        if not arrivals.users:
            yield Say.NO_KNOWN_USER(**nouns)
            return
        if best := self.best:
            yield from self._race(best)
            if arrivals.users < FEW_USERS:
                yield Say.RESTS_ON_FEW(users=arrivals.users)
        elif not self.unmeasured:
            yield Say.NONE_CAN()
            yield Say.USE_FEATURES() if describes_items(self.data.features) else Say.ADD_FEATURES()
        if self.unmeasured:
            yield Say.UNMEASURED(**named(self.unmeasured))

    def _race(self, best: Standing) -> Findings:
        rivals = [standing for standing in self.able if standing is not best]
        # A choice that is made on test could have fallen on either of any two.
        comparisons = len(rivals) if self.validated else len(rivals) * len(self.able) // 2
        gains = [
            gain_on(self._measured(run), self._measured(best), self.task, comparisons, self.metric)
            for run in rivals
        ]
        if better := [run for run, gain in zip(rivals, gains, strict=True) if gain == 1]:
            other = max(better, key=self._on_test)
            figures = self._against(other, self._on_test(best))
            yield Say.BEATEN_ON_TEST(leader=best.label, **figures)
            return
        figures = self._against(best, self.arrivals.random or 0)
        if not self.beats_random(best):
            yield (Say.FIRST_LIKE_RANDOM if rivals else Say.LIKE_RANDOM)(**figures)
        else:
            yield (Say.BEST if rivals or self.unmeasured else Say.ONLY)(**figures)
            if tied := [run for run, gain in zip(rivals, gains, strict=True) if gain == 0]:
                yield Say.TIED(**named(tied))
        if rivals and not self.validated:
            yield Say.CHOSEN_ON_TEST()

    def _against(self, run: Standing, other: float) -> dict[str, Any]:
        own, theirs = told_apart(self._on_test(run), other, "f", 3)
        return {"run": run.label, "own": own, "theirs": theirs}

    def _on_test(self, run: Standing) -> float:
        return run.test[self.metric].value

    def _measured(self, run: Standing) -> Measurement:
        return measurement([self.runs[seed] for seed in run.ids], self.metric)
