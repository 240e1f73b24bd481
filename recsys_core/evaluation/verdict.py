"""Which model is best, and how sure that is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from recsys_core.evaluation.intervals import FEWEST_USERS
from recsys_core.evaluation.new_items import Arrivals
from recsys_core.evaluation.standings import Gains, ScoredRun, Standing, rank
from recsys_core.metrics import direction
from recsys_core.splits.protocol import EVERY_ROW_SCORED, Protocol
from recsys_core.tasks.task import Figures, Rival
from recsys_core.text.finding import Finding
from recsys_core.text.verdict import Name
from recsys_core.text.verdict import Verdict as Say

FEW_USERS = 50
MOST_WORDS_OF_NAMES = 8
Findings = Iterator[Finding]


@dataclass(frozen=True)
class NewItemVerdict:
    arrivals: Arrivals  # in the test period
    best: str | None  # the id of the run that is chosen for them, if it beats a random order
    findings: list[Finding]

    @property
    def text(self) -> str:
        return " ".join(map(str, self.findings))

    def to_dict(self) -> dict[str, Any]:
        return self.arrivals._asdict() | {"best": self.best, "text": self.text}


@dataclass(frozen=True)
class Verdict:
    """`best` is the id of the run that leads on validation; `text` says how far to trust it.

    A run that is too good to be true is never `best`. For ranking under a split in time,
    `new_items` has a `best` and a `text` of its own, for the items that had no history.
    """

    best: str | None
    tied_with: list[str]
    findings: list[Finding]
    standings: list[Standing]
    new_items: NewItemVerdict | None = None
    worth: list[Finding] = field(default_factory=list)  # and which question was answered

    @property
    def text(self) -> str:
        return " ".join(str(each) for found in (self.findings, *self.details) for each in found)

    @property
    def details(self) -> list[list[Finding]]:
        """The paragraphs after the first."""
        return list(filter(None, [self.worth, self.new_items.findings if self.new_items else []]))

    def to_dict(self) -> dict[str, Any]:
        """`best`, `tied_with` and `text`, and `new_items` where they were measured.

        >>> text = result.verdict.to_dict()["text"]
        """
        more = {"new_items": self.new_items.to_dict()} if self.new_items else {}
        return {"best": self.best, "tied_with": self.tied_with, "text": self.text, **more}

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Verdict(best={self.best!r}, tied_with={self.tied_with!r}, text={self.text!r})"


def judge(
    scored_runs: Sequence[ScoredRun],
    baseline: ScoredRun | None,
    protocol: Protocol,
    other_rules: Sequence[ScoredRun] = (),
    average: ScoredRun | None = None,
) -> Verdict:
    """Validation chooses the leader and test judges it. The baseline may be a contender too."""
    if not scored_runs:
        return Verdict(None, [], [Say.NOTHING_FINISHED()], [])
    remarks = []
    if baseline and baseline.doubt:  # every honest run would look worse than it
        remarks.append(Say.DOUBTED_BASELINE(baseline=baseline.label, doubt=baseline.doubt))
        baseline, other_rules = None, ()
    to_beat = [*other_rules, average] if average else other_rules
    standings = rank(scored_runs, baseline, protocol.task, to_beat)
    users = len(scored_runs[0].influence[protocol.task.metric])
    tied = [run for standing in standings if standing.tied_with_leader for run in standing.ids]
    trusted = [standing for standing in standings if not standing.doubt]
    doubted = [standing for standing in standings if standing.doubt]
    if baseline and (shown := [standing for standing in trusted if not standing.from_baseline]):
        baseline = replace(baseline, label=shown[0].label, test=_figures(shown[0]))
    contest = _Contest(trusted, doubted, baseline, protocol, users, len(other_rules))
    best = standings[0].ids[0] if standings[0].can_lead else None
    return Verdict(best, tied, [*contest.findings(), *remarks], standings)


@dataclass(frozen=True)
class _Contest:
    standings: Sequence[Standing]  # without those in doubt
    doubted: Sequence[Standing]
    baseline: ScoredRun | None  # with the name and figures that the leaderboard shows, if it does
    protocol: Protocol
    users: int  # or whatever else the intervals resample
    other_rules: int  # that the baseline did better than on validation

    @property
    def leader(self) -> Standing:
        return self.standings[0]

    @property
    def rivals(self) -> Sequence[Standing]:
        return self.standings[1:]

    def findings(self) -> Findings:
        yield from self._judgement() if self.standings else [Say.NO_LEADER()]
        if unvalidated := [standing for standing in self.standings if not standing.can_lead]:
            yield Say.UNVALIDATED(**named(unvalidated))
        for doubt in dict.fromkeys(standing.doubt for standing in self.doubted):
            runs = [standing for standing in self.doubted if standing.doubt == doubt]
            are_all = len(runs) == len(self.standings) + len(self.doubted)
            counted = Name.RUNS if are_all else Name.OTHER_RUNS
            yield Say.DOUBTED(**named(runs, counted), doubt=doubt)

    def _judgement(self) -> Findings:
        leader = self.leader
        units = {"units": self.users, "unit": self.protocol.task.resampled or "user"}
        if self.protocol.split == EVERY_ROW_SCORED:
            yield Say.NOTHING_HELD_OUT(leader=leader.label)
        elif self.users < FEWEST_USERS and (self.rivals or leader.from_baseline):
            too_few = Say.FIRST_OF_TOO_FEW if leader.can_lead else Say.TOO_FEW
            yield too_few(leader=leader.label, **units)
        else:
            yield from self._outcome()
            if self.users < FEW_USERS:
                yield Say.RESTS_ON_FEW(**units)

    def _outcome(self) -> Findings:
        leader = self.leader
        if not leader.can_lead:
            yield from map(self._on_test, self.standings)
        elif not self.rivals and not leader.from_baseline:
            run = Name.BASELINE_WITHIN(label=leader.label) if self.baseline else leader.label
            only = Say.ONLY_TRUSTED if self.doubted else Say.ONLY_FINISHED
            yield only(run=run, quality=self._quality(leader))
        elif all(standing.is_rule and not standing.beats_baseline for standing in self.standings):
            # No model was measured, so nothing is said of whether one would beat them.
            yield Say.ONLY_RULES_TRUSTED() if self.doubted else Say.ONLY_RULES_FINISHED()
            if self.baseline:
                quality = self.protocol.task.quality(self.baseline.test)
                yield Say.BASELINE_ALONE(rule=self.baseline.label, quality=quality)
            else:
                yield Say.BEST_RULE_ALONE(rule=leader.label, quality=self._quality(leader))
        else:
            winners = [standing for standing in self.standings if standing.beats_baseline]
            if self.baseline and not winners:
                yield from self._baseline_holds(self.baseline.label, self.baseline.test)
            else:
                yield from self._race(winners)
            # Where nothing beats the baseline, the leader has a sentence of its own.
            runs = self.standings if winners else self.rivals
            if worse := [run for run in runs if run.trails_baseline and not run.is_rule]:
                yield Say.WORSE_THAN_BASELINE(**named(worse))

    def _race(self, winners: Sequence[Standing]) -> Findings:
        leader, metric = self.leader, self.protocol.task.metric
        if better := [rival for rival in self.rivals if rival.beats_leader]:
            best = max(better, key=lambda run: direction(metric) * run.test[metric].value)
            other = _outscored(leader.label, _figures(leader), best.gains_on_leader)
            quality = self._quality(best, other)
            yield Say.BEATEN_ON_TEST(leader=leader.label, run=best.label, quality=quality)
        elif self.baseline and not leader.beats_baseline:
            has_rules = any(map(self._beats_some_rules, self.standings))
            beaten = Name.EVERY_RULE() if has_rules else Name.BASELINE(label=self.baseline.label)
            yield Say.OTHERS_BEAT(leader=leader.label, beaten=beaten, **named(winners))
        else:
            yield from self._leader_leads()

    def _leader_leads(self) -> Findings:
        leader = self.leader
        tied = [rival for rival in self.rivals if rival.tied_with_leader]
        behind = [rival for rival in self.rivals if not rival.tied_with_leader]
        other = self._beaten_baseline(leader)
        if behind and not other:
            gains = {name: -gain for name, gain in behind[0].gains_on_leader.items()}
            other = _outscored(behind[0].label, _figures(behind[0]), gains)
        yield Say.LEADS(leader=leader.label, quality=self._quality(leader, other))
        timed = [run for run in (leader, *tied) if run.train_seconds is not None]
        if len(timed) > 1:
            cheapest = min(timed, key=lambda run: (run.train_seconds, run.parameters))
            cost = {"others": len(timed) - 1, "time": _duration(cheapest.train_seconds or 0)}
            yield Say.TIED_AND_FASTER(**named(tied), run=cheapest.label, **cost)
        elif tied:
            yield Say.TIED(**named(tied))
        elif not self.baseline or any(rival.from_baseline is not None for rival in self.rivals):
            yield Say.AHEAD_OF_TRUSTED() if self.doubted else Say.AHEAD_OF_ALL()

    def _baseline_holds(self, name: str, figures: Figures) -> Findings:
        task, leader = self.protocol.task, self.leader
        if any(map(self._beats_some_rules, self.standings)):
            holds = Say.RULES_HOLD if self.other_rules else Say.AVERAGE_HOLDS
        else:
            holds = Say.BEST_RULE_HOLDS if self.other_rules else Say.BASELINE_HOLDS
        yield holds(baseline=name, rules=self.other_rules + 1, quality=task.quality(figures))
        if leader.from_baseline is not None:
            how = Say.LEADER_WORSE if leader.trails_baseline else Say.LEADER_TOO_CLOSE
            if self._beats_some_rules(leader):
                how = Say.LEADER_NOT_OVER_RULE if self.other_rules else Say.LEADER_NOT_OVER_AVERAGE
            yield how(leader=leader.label)
        if task.ranks:
            yield Say.USE_BASELINE(baseline=name)

    def _on_test(self, run: Standing) -> Finding:
        if not self.baseline or run.beats_baseline:
            quality = self._quality(run, self._beaten_baseline(run))
            return Say.ON_TEST(run=run.label, quality=quality)
        how = Say.NOT_OVER_RULES_ON_TEST if self._beats_some_rules(run) else Say.NO_BETTER_ON_TEST
        how = Say.WORSE_ON_TEST if run.trails_baseline else how
        return how(run=run.label, baseline=self.baseline.label, quality=self._quality(run))

    def _beats_some_rules(self, run: Standing) -> bool:
        """It is clearly ahead of the baseline, but not of another simple rule."""
        return run.gains_on_baseline.get(self.protocol.task.metric) == 1 and not run.beats_baseline

    def _beaten_baseline(self, winner: Standing) -> Rival:
        if not self.baseline:
            return None
        name = Name.BASELINE(label=self.baseline.label)
        return _outscored(name, self.baseline.test, winner.gains_on_baseline)

    def _quality(self, run: Standing, rival: Rival = None) -> Finding:
        return self.protocol.task.quality(_figures(run), rival)


def _figures(standing: Standing) -> dict[str, float]:
    return {name: interval.value for name, interval in standing.test.items()}


def _outscored(name: str | Finding, figures: Figures, gains: Gains) -> Rival:
    """With only the figures whose gap was tested and is clear, so that no other is quoted."""
    return name, {metric: figures[metric] for metric, gain in gains.items() if gain == 1}


def named(standings: Sequence[Standing], counted: Name = Name.OTHER_RUNS) -> dict[str, Any]:
    """They are counted where a list of their labels would be hard to read."""
    labels = [standing.label for standing in standings]
    is_long = len(" ".join(labels).split()) > MOST_WORDS_OF_NAMES or "," in "".join(labels)
    names = counted(runs=len(labels)) if labels[1:] and is_long else Name.LISTED(labels=labels)
    return {"names": names, "runs": len(labels)}


def _duration(seconds: float) -> str:
    if seconds < 0.1:
        return "under 0.1 s"
    return f"{seconds:.1f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
