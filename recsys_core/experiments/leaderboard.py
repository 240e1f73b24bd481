"""Runs under one protocol, judged. Pages, the command line and reports all show this."""

import weakref
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from recsys_core.data.dataset import Summary
from recsys_core.data.notes import left_out_text
from recsys_core.errors import InputError
from recsys_core.evaluation.curve_warnings import flags, has_blown_up
from recsys_core.evaluation.evaluator import AVERAGE
from recsys_core.evaluation.far_above import far_above
from recsys_core.evaluation.figures import PURCHASES
from recsys_core.evaluation.new_item_verdict import judge_new_items
from recsys_core.evaluation.new_items import NEW_ITEMS, Arrivals, new_item_metric
from recsys_core.evaluation.standings import ScoredRun, Standing
from recsys_core.evaluation.verdict import Verdict, judge
from recsys_core.evaluation.worth import Worth, question_answered
from recsys_core.experiments.list_looks import ListLooks
from recsys_core.experiments.request import Request
from recsys_core.experiments.trained_runs import why_unusable
from recsys_core.metrics import describe, direction
from recsys_core.metrics.purchases import Totals
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import describes_items
from recsys_core.store.runs import DATE_IS_RECORDED, Run
from recsys_core.store.store import Curve, Store
from recsys_core.text.finding import Finding
from recsys_core.text.reading import FeatureNote
from recsys_core.text.runs import BoardNote, Flag, Imported, RunNote
from recsys_core.text.verdict import Doubt, NoNewItemFigure
from recsys_core.text.verdict import Verdict as Said

MAIN_METRICS = 4  # that it has room for
UNKNOWN = (np.nan, np.nan, np.nan)
STATUS_ORDER = ("running", "queued", "failed", "interrupted", "stopped", "finished")


@dataclass(frozen=True, eq=False)
class Entry:
    """One line of the leaderboard: a configuration, with a run for each seed."""

    label: str
    runs: list[Run]
    curves: list[Curve]
    role: str = ""  # on Compare: now, before or pinned
    label_shows_role: bool = False

    @property
    def key(self) -> str:
        return self.runs[0].plan.configuration

    @property
    def ids(self) -> list[str]:
        return [run.id for run in self.runs]

    @property
    def status(self) -> str:
        return min((run.status for run in self.runs), key=STATUS_ORDER.index)

    @property
    def model(self) -> str:
        return self.runs[0].plan.model

    @property
    def diverged(self) -> bool:
        seeds = zip(self.runs, self.curves, strict=True)
        return all(run.diverged or has_blown_up(curve) for run, curve in seeds)

    @property
    def finished(self) -> list[Run]:
        return [run for run in self.runs if run.finished]

    def best_seed(self, standing: Standing) -> Run:
        return self.runs[self.ids.index(standing.ids[0])]


class Leaderboard:
    def __init__(
        self,
        store: Store,
        data: Summary,
        protocol: Protocol,
        ids: Sequence[str],
        roles: Mapping[str, str] | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        """`roles`, and `labels` to use in place of the plans' own, are by id."""
        self.store, self.data, self.protocol, self._labels = store, data, protocol, labels
        task = protocol.task
        self.metric, self.main_metrics = task.metric, task.metrics[:MAIN_METRICS]
        has_figure = task.ranks and protocol.split == "time"
        self.new_item_metric = new_item_metric(task) if has_figure else None
        rules = Request(data, protocol, ()).baselines()
        self.rules = store.runs(plan.id for plan in rules)
        self.baseline = best_rule(self.rules)
        self.has_baseline = sum(run.finished for run in self.rules) == len(rules)
        self.runs = store.runs(ids)
        measured = {name for run in self.runs for name in run.result.get("test", ())}
        self.metrics = [*task.metrics, *(name for name in task.final_metrics if name in measured)]
        families: dict[str, list[Run]] = {}
        for run in self.runs:
            families.setdefault(run.plan.configuration, []).append(run)
        self.entries = [_entry(store, own, roles or {}, labels or {}) for own in families.values()]
        uses = Counter(entry.label for entry in self.entries)
        for place, entry in enumerate(self.entries):
            if uses[entry.label] > 1:
                self.entries[place] = replace(entry, label=f"{entry.label} ({entry.ids[0][:6]})")

    @classmethod
    def of(cls, store: Store, runs: Sequence[Run]) -> "Leaderboard":
        if refit := next((run for run in runs if run.plan.refit_of), None):
            raise InputError(f"Run {refit.id} is {refit.plan.description}. Name that one.")
        if len({run.plan.protocol_key for run in runs}) != 1:
            raise InputError(
                "These runs differ in their data, task or split, so they cannot be compared."
            )
        plan = runs[0].plan
        return cls(store, store.datasets.summary(plan.dataset), plan.protocol, [r.id for r in runs])

    def without_roles(self) -> "Leaderboard":
        """For readers who did not see the knobs move, and to whom "before" means nothing."""
        ids = [run.id for run in self.runs]
        return Leaderboard(self.store, self.data, self.protocol, ids, labels=self._labels)

    @property
    def trusts_baseline(self) -> bool:
        return self.baseline is not None and not self.doubt(self.baseline)

    def doubt(self, run: Run) -> Finding | None:
        return doubt_about(run, self.data) or self._far_above.get(run.id)

    def warnings(self, run: Run) -> list[Finding]:
        """Its own, and the one that shows only beside the other runs."""
        doubt = self._far_above.get(run.id)
        return [*([Imported.FAR_ABOVE(doubt=doubt)] if doubt else []), *run.warnings]

    @cached_property
    def _far_above(self) -> dict[str, Finding]:
        """By id. Outside predictions do not vouch for one another."""
        if not self.has_baseline or not any(map(is_outside, self.runs)):
            return {}
        labelled = [(run, run.label) for run in self.rules]
        labelled += [(run, entry.label) for entry in self.entries for run in entry.finished]
        runs = [each for each in labelled if not doubt_about(each[0], self.data)]
        own = [each for each in runs if not is_outside(each[0])]
        untuned = {run.plan.model for run, _ in own if run.plan.changed.keys() <= {"seed"}}
        has_yardstick = not untuned.isdisjoint(self.protocol.task.yardsticks)
        beside = [*self._figures(own).values()], self.protocol, has_yardstick
        outside = self._figures(each for each in runs if is_outside(each[0]))
        found = {key: far_above(run, *beside) for key, run in outside.items()}
        return {key: doubt for key, doubt in found.items() if doubt}

    @property
    def active(self) -> bool:
        return any(run.active for run in [*self.runs, *self.rules])

    def model_of(self, label: str) -> str:
        return next(entry.model for entry in self.entries if entry.label == label)

    def usable_runs(self) -> list[tuple[Entry, Run]]:
        """For each entry that can recommend, its best seed. The leader comes first."""
        best = ((entry, entry.best_seed(standing)) for entry, standing in self.ranked() if standing)
        return [(entry, run) for entry, run in best if why_unusable(run) is None]

    def unusable_reasons(self) -> list[str]:
        """Why `usable_runs` leaves finished runs out."""
        return list(dict.fromkeys(filter(None, (why_unusable(r) for r in self.runs if r.finished))))

    @cached_property
    def verdict(self) -> Verdict:
        verdict, scored = self._race, self.contenders
        if not scored:
            return verdict
        worth = question_answered(self.data, self.protocol)
        verdict = replace(verdict, worth=[*worth, *(self.worth.findings() if self.worth else ())])
        measured = (r.result[NEW_ITEMS] for r in (*self.runs, *self.rules) if NEW_ITEMS in r.result)
        if not (parts := next(measured, None)):
            return verdict
        arrivals, task = Arrivals(**parts["test"]), self.protocol.task
        new_items = judge_new_items(verdict.standings, scored, arrivals, task, self.data)
        return replace(verdict, new_items=new_items)

    @cached_property
    def worth(self) -> Worth | None:
        """None unless a run's lists were judged by purchases."""
        measured = (run.result[PURCHASES] for run in self.runs if PURCHASES in run.result)
        if not (totals := next(measured, None)):
            return None
        judged = self._race.standings, self.contenders, self.scored_baseline, Totals(**totals)
        return Worth(*judged, self.data, self.protocol)

    @cached_property
    def looks(self) -> ListLooks:
        runs = [(entry.label, run) for entry in self.entries for run in entry.finished]
        if runs and self.baseline and self.baseline not in self.runs:  # it may be what is advised
            runs.append((self.baseline.label, self.baseline))
        return ListLooks(runs)

    @cached_property
    def scored_baseline(self) -> ScoredRun | None:
        """None unless it can be trusted."""
        if not self.baseline or not self.trusts_baseline:
            return None
        return self.contenders.get(self.baseline.id) or self._rules.get(self.baseline.id)

    @cached_property
    def contenders(self) -> dict[str, ScoredRun]:
        """The finished runs, by id."""
        return self._scored((run, e.label) for e in self.entries for run in e.finished)

    @cached_property
    def _rules(self) -> dict[str, ScoredRun]:
        return self._scored((run, run.label) for run in self.rules if run.finished)

    @cached_property
    def _race(self) -> Verdict:
        rules = dict(self._rules)
        baseline = rules.pop(self.baseline.id, None) if self.baseline else None
        scored, others = list(self.contenders.values()), list(rules.values())
        return judge(scored, baseline, self.protocol, others, self._average())

    @property
    def shows_new_items(self) -> bool:
        """Where no run has the figure, the verdict says all there is to say."""
        return any(self.new_item_metric in standing.test for standing in self.verdict.standings)

    def why_no_new_item_figure(self, *seeds: Run) -> Finding | None:
        lacking = (r for r in seeds if r.finished and self.new_item_metric not in r.result["test"])
        if not (run := next(lacking, None)):
            return None
        if NEW_ITEMS not in run.result:
            return NoNewItemFigure.UNMEASURED()
        if not run.result[NEW_ITEMS]["test"]["users"]:
            return NoNewItemFigure.NO_ITEMS()
        if run.plan.is_imported or describes_items(run.plan.settings.get("features", ())):
            return NoNewItemFigure.NO_SCORES()
        return NoNewItemFigure.NO_FEATURES()

    def _average(self) -> ScoredRun | None:
        """None unless a run holds its figures. Those of earlier releases do not."""
        run = next((run for run in (*self.rules, *self.runs) if AVERAGE in run.result), None)
        influence = run and self.store.influence(run.id)
        if not run or not influence:
            return None
        own = {name: influence[f"{AVERAGE}/{name}"] for name in run.result[AVERAGE]}
        return ScoredRun(AVERAGE, AVERAGE, {}, run.result[AVERAGE], own, None, None, is_rule=True)

    @property
    def findings(self) -> list[Finding]:
        """The verdict's, with whatever keeps it from being final."""
        found = self.verdict.findings
        if waiting := sum(run.active for run in self.runs):
            return [Said.SO_FAR(waiting=waiting, runs=len(self.runs)), *found]
        if not self.has_baseline:
            return [*found, Said.RULE_UNTRAINED() if self.baseline else Said.BASELINE_UNTRAINED()]
        return found

    @property
    def sentence(self) -> str:
        return self.sentence_naming({})

    def sentence_naming(self, names: Mapping[str, str]) -> str:
        """With paragraphs on worth and on new items, once nothing is left to train."""
        paragraphs = [self.findings, *([] if self.active else self.verdict.details)]
        return "\n".join(" ".join(str(f.renamed(names)) for f in own) for own in paragraphs)

    def ranked(self) -> list[tuple[Entry, Standing | None]]:
        """Best on validation first, then those in doubt, then whatever has no result."""
        entries = {entry.label: entry for entry in self.entries}
        judged = [(entries.pop(s.label), s) for s in self.verdict.standings]
        return [*judged, *((entry, None) for entry in entries.values())]

    def flags(self, entry: Entry, standing: Standing | None) -> list[Finding]:
        if standing is None:
            return []
        run = entry.best_seed(standing)
        curve = entry.curves[entry.runs.index(run)]
        noise = self.protocol.task.seed_noise
        found = flags(curve, run.result["best_epoch"], run.plan.settings, self.metric, noise)
        gain = standing.gains_on_baseline.get(self.metric)
        if standing.trails_baseline:
            found.append(Flag.WORSE())
        elif gain == 0:
            found.append(Flag.NO_BETTER())
        elif gain == 1 and not standing.beats_baseline and not standing.is_rule:
            found.append(Flag.NO_BETTER_THAN_RULE())
        failures = dict.fromkeys(seed.failure for seed in entry.runs if seed.failure)
        found += [Flag.SEED_FAILED(error=failure) for failure in failures]
        leaks = (FeatureNote.LEAK(feature=name) for name in telltale_features_of(run, self.data))
        return [*found, *self.warnings(run), *leaks]

    def tags(self, entry: Entry) -> list[str]:
        """What a simple rule is, and what it chose on validation."""
        run = entry.runs[0]
        is_best = self.baseline is None or run.id == self.baseline.id
        chosen = [f"{name}: {value}" for name, value in run.result.get("chosen", {}).items()]
        role = "baseline" if is_best else "simple rule"
        return [role, *chosen] if run.plan.is_baseline else chosen

    @property
    def notes(self) -> list[str]:
        """What holds for the whole leaderboard."""
        finished, words = [run for run in self.runs if run.finished], self.protocol.task.words
        result, notes = finished[0].result if finished else {}, list[Finding | str]()
        if unseen := result.get("unseen_test_rows"):
            total = result["test_rows"]
            notes.append(BoardNote.UNSEEN(rows=unseen, of=total, have=words.unseen_rows))
        notes.append(left_out_text(result.get("left_out", {})))
        if any(RunNote.TRAILS_POPULARITY() in run.warnings for run in finished):
            notes.append(BoardNote.RANK_INSTEAD())
        notes += [*words.limits, *self.data.notes.of_first_release(), *self.looks.notes]
        return [str(note) for note in notes if note]

    @property
    def other_metrics(self) -> list[str]:
        """Those that the leaderboard has no room for. Worth has a table of its own."""
        worth = self.protocol.task.worth_metrics
        return [name for name in self.metrics[MAIN_METRICS:] if name not in worth]

    def more_metrics(self) -> tuple[list[str], list[list[Any]]] | None:
        """A header and rows, of the test figures of `other_metrics`."""
        names = self.other_metrics
        rows = [
            [standing.label, *(standing.test.get(name, UNKNOWN)[0] for name in names)]
            for standing in self.verdict.standings
        ]
        header = ["Run", *(describe(name).label for name in names)]
        return (header, rows) if names and rows else None

    def _scored(self, labelled: Iterable[tuple[Run, str]]) -> dict[str, ScoredRun]:
        runs = {run.id: run for run in (*self.runs, *self.rules)}
        found = self._figures(labelled)
        return {key: replace(each, doubt=self.doubt(runs[key])) for key, each in found.items()}

    def _figures(self, labelled: Iterable[tuple[Run, str]]) -> dict[str, ScoredRun]:
        """By id, without any run that was deleted a moment ago."""
        found = {}
        for run, label in labelled:
            if (influence := self.store.influence(run.id)) is not None:
                costs = run.result["train_seconds"], run.result["parameters"]
                figures = run.result["valid"], run.result["test"], influence
                is_rule = run.plan.model in self.protocol.task.rules
                tried = NEW_ITEMS in run.result
                found[run.id] = ScoredRun(run.id, label, *figures, *costs, is_rule, None, tried)
        return found


def best_rule(rules: Sequence[Run]) -> Run | None:
    """Of those that have finished, on validation. Of equals, the first is the simplest."""

    def score(run: Run) -> float:
        metric = run.plan.protocol.task.metric
        return direction(metric) * run.result["valid"][metric]

    return max((run for run in rules if run.finished), key=score, default=None)


def curve_of(store: Store, run: Run) -> Curve:
    return _finished_curve(weakref.ref(store), run) if run.finished else store.curve(run.id)


@lru_cache(maxsize=256)
def _finished_curve(held: weakref.ref[Store], run: Run) -> Curve:
    """The store is held weakly, or the cache would keep its files open."""
    store = held()
    assert store
    return store.curve(run.id)


def _entry(
    store: Store, seeds: list[Run], roles: Mapping[str, str], labels: Mapping[str, str]
) -> Entry:
    plan, role = seeds[0].plan, roles.get(seeds[0].id, "")
    name = next((run.name for run in seeds if run.name), None)
    # Or "MF leads" could be said of the run before, while the MF on the knobs has diverged.
    shows_role = role in ("before", "pinned") and not name and not plan.is_imported
    label = labels.get(plan.id, plan.label)
    label = f"{label} ({role})" if shows_role else name or label
    return Entry(label, seeds, [curve_of(store, run) for run in seeds], role, shows_role)


def telltale_features_of(run: Run, data: Summary) -> list[str]:
    return sorted(set(run.plan.settings.get("features", ())) & set(data.telltale_features))


def is_outside(run: Run) -> bool:
    """Whether only someone's word says that it has not seen the held-out rows."""
    return run.plan.is_imported and not run.result.get(DATE_IS_RECORDED)


def doubt_about(run: Run, data: Summary) -> Finding | None:
    if names := telltale_features_of(run, data):
        return Doubt.LEAKS(names=names)
    if any(warning.kind is Imported.TOO_GOOD for warning in run.warnings):
        return Doubt.SAW_ANSWERS()
    return None
