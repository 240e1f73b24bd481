"""The standings as a few plain sentences, for people who do not know the metrics."""

from collections.abc import Sequence
from dataclasses import dataclass

from recsys_core.evaluation.intervals import FEWEST_USERS
from recsys_core.evaluation.standings import Gains, ScoredRun, Standing
from recsys_core.splits.protocol import Protocol
from recsys_core.tasks.metrics import direction
from recsys_core.tasks.task import Figures, Rival
from recsys_core.text.phrases import with_and

FEW_USERS = 50
MOST_WORDS_OF_NAMES = 8


@dataclass(frozen=True)
class VerdictText:
    standings: Sequence[Standing]  # without those in doubt
    doubted: Sequence[Standing]
    baseline: ScoredRun | None
    protocol: Protocol
    users: int  # or whatever else the intervals resample
    other_rules: int = 0  # that the baseline did better than on validation

    def text(self) -> str:
        sentences = [self._judgement() if self.standings else "No run can be named the leader."]
        if unvalidated := [standing for standing in self.standings if not standing.can_lead]:
            have, they = ("have", "they") if unvalidated[1:] else ("has", "it")
            sentences.append(
                f"{_names(unvalidated)} {have} no validation rows, so {they} cannot be the leader."
            )
        for doubt in dict.fromkeys(standing.doubt for standing in self.doubted):
            runs = [standing for standing in self.doubted if standing.doubt == doubt]
            names = _names(runs, "other runs" if len(runs) < self._count else "runs")
            are = "are" if runs[1:] else "is"
            sentences.append(f"{names} {are} too good to be true and cannot lead: {doubt}.")
        return " ".join(sentences)

    def _judgement(self) -> str:
        if self.protocol.split == "none":
            return (
                f"{self.leader.label} fits the training rows best. Nothing was held out, so this "
                "does not say which model predicts well."
            )
        unit = self.protocol.task.resampled or "user"
        if self.users < FEWEST_USERS and (self.rivals or self.leader.from_baseline):
            users = f"1 test {unit} is" if self.users == 1 else f"{self.users} test {unit}s are"
            if not self.leader.can_lead:
                return f"{users} too few to tell any model from another or from the baseline."
            return (
                f"{self.leader.label} comes first on validation, but {users} too few to tell "
                "any model from another or from the baseline. Use more data."
            )
        noun = unit if self.users == 1 else f"{unit}s"
        caution = f" This rests on only {self.users} test {noun}." if self.users < FEW_USERS else ""
        return self._finding() + caution

    @property
    def leader(self) -> Standing:
        return self.standings[0]

    @property
    def rivals(self) -> Sequence[Standing]:
        return self.standings[1:]

    @property
    def metric(self) -> str:
        return self.protocol.task.metric

    @property
    def _count(self) -> int:
        return len(self.standings) + len(self.doubted)

    def _finding(self) -> str:
        leader = self.leader
        if not leader.can_lead:
            return " ".join(map(self._on_test, self.standings))
        if not self.rivals and not leader.from_baseline:
            alone = f"the baseline, {leader.label}," if self.baseline else leader.label
            quality = self.protocol.task.quality(_figures(leader))
            return f"Only {alone} {self._counts('has')}: {quality}. Train another model to compare."
        if all(standing.is_rule and not standing.beats_baseline for standing in self.standings):
            return self._rules_alone()
        return " ".join([self._contest(), *self._worse_than_baseline()])

    def _counts(self, has: str) -> str:
        return "can be trusted" if self.doubted else f"{has} finished"

    def _rules_alone(self) -> str:
        """No model was measured, so nothing is said of whether one would beat them."""
        name, figures = self.leader.label, _figures(self.leader)
        if self.baseline:
            name, figures = self._baseline(self.baseline)
            name = f"The baseline is {name}"
        else:
            name = f"The best on validation is {name}"
        return (
            f"Only simple rules {self._counts('have')}, so there is no advice. {name}: "
            f"{self.protocol.task.quality(figures)}. Train a model to compare."
        )

    def _contest(self) -> str:
        leader = self.leader
        winners = [standing for standing in self.standings if standing.beats_baseline]
        if self.baseline and not winners:
            return self._baseline_holds(*self._baseline(self.baseline))
        if better := [rival for rival in self.rivals if rival.beats_leader]:
            best = max(better, key=lambda s: direction(self.metric) * s.test[self.metric].value)
            other = _outscored(leader.label, _figures(leader), best.gains_on_leader)
            return (
                f"There is no clear winner. {leader.label} leads on validation, but {best.label} "
                f"is clearly better on test: {self.protocol.task.quality(_figures(best), other)}."
            )
        if self.baseline and not leader.beats_baseline:
            beaten = f"the baseline, {self._baseline(self.baseline)[0]}"
            if any(map(self._beats_some_rules, self.standings)):
                beaten = "every simple rule"
            return (
                f"There is no clear winner. {leader.label} leads on validation, but on test only "
                f"{_names(winners)} clearly {'beat' if winners[1:] else 'beats'} {beaten}."
            )
        return self._leader_leads()

    def _worse_than_baseline(self) -> list[str]:
        """Where nothing beats the baseline, the leader has a sentence of its own."""
        has_winner = any(standing.beats_baseline for standing in self.standings)
        runs = self.standings if has_winner else self.rivals
        worse = [standing for standing in runs if standing.trails_baseline and not standing.is_rule]
        if not worse:
            return []
        return [f"{_names(worse)} {'are' if worse[1:] else 'is'} clearly worse than the baseline."]

    def _beats_some_rules(self, standing: Standing) -> bool:
        """It is clearly ahead of the baseline, but not of another simple rule."""
        return standing.gains_on_baseline.get(self.metric) == 1 and not standing.beats_baseline

    def _on_test(self, standing: Standing) -> str:
        quality, figures = self.protocol.task.quality, _figures(standing)
        if not self.baseline:
            return f"{standing.label} on test: {quality(figures)}."
        if standing.beats_baseline:
            other = self._beaten_baseline(self.baseline, standing)
            return f"{standing.label} on test: {quality(figures, other)}."
        name, _ = self._baseline(self.baseline)
        how = f"does not clearly beat the baseline, {name}"
        if standing.trails_baseline:
            how = f"is clearly worse than the baseline, {name}"
        elif self._beats_some_rules(standing):
            how = "does not clearly beat every simple rule"
        return f"{standing.label} {how}: {quality(figures)}."

    def _baseline(self, baseline: ScoredRun) -> tuple[str, Figures]:
        """Its name and figures as the leaderboard shows them, if it is there."""
        for standing in self.standings:
            if standing.from_baseline is None:
                return standing.label, _figures(standing)
        return baseline.label, baseline.test

    def _beaten_baseline(self, baseline: ScoredRun, winner: Standing) -> Rival:
        name, figures = self._baseline(baseline)
        return _outscored(f"the baseline, {name}", figures, winner.gains_on_baseline)

    def _baseline_holds(self, name: str, figures: Figures) -> str:
        task, leader = self.protocol.task, self.leader
        claim = f"Nothing clearly beats the baseline, {name}"
        if self.other_rules:
            rules = f"{self.other_rules + 1} simple rules"
            claim = (
                f"No model clearly beats the baseline, {name}, the best of {rules} on validation"
            )
            if any(map(self._beats_some_rules, self.standings)):
                claim = f"No model clearly beats each of the {rules}. The baseline is {name}"
        elif any(map(self._beats_some_rules, self.standings)):
            claim = f"Nothing clearly beats both the plain average and the baseline, {name}"
        sentences = [f"{claim}: {task.quality(figures)}."]
        if leader.from_baseline is not None:
            how = "is worse on test" if leader.trails_baseline else "is too close to call"
            if self._beats_some_rules(leader):
                other = "another rule" if self.other_rules else "the average"
                how = f"beats it on test, but not {other}"
            sentences.append(f"The best run on validation, {leader.label}, {how}.")
        if task.ranks:
            sentences.append(f"Use {name}.")
        return " ".join(sentences)

    def _leader_leads(self) -> str:
        leader = self.leader
        tied = [rival for rival in self.rivals if rival.tied_with_leader]
        behind = [rival for rival in self.rivals if not rival.tied_with_leader]
        other: Rival = None
        if self.baseline:
            other = self._beaten_baseline(self.baseline, leader)
        elif behind:
            gains = {name: -gain for name, gain in behind[0].gains_on_leader.items()}
            other = _outscored(behind[0].label, _figures(behind[0]), gains)
        text = f"{leader.label} leads: {self.protocol.task.quality(_figures(leader), other)}."
        if tied:
            return f"{text} {_names(tied)} cannot be told apart from it{_fastest([leader, *tied])}."
        if self.baseline and all(rival.from_baseline is None for rival in self.rivals):
            return text
        others = "every other run that can be trusted" if self.doubted else "every other run"
        return f"{text} It is clearly ahead of {others}."


def unusable_baseline(baseline: ScoredRun) -> str:
    return f"Nothing is measured from the baseline, {baseline.label}, as {baseline.doubt}."


def _figures(standing: Standing) -> Figures:
    return {name: interval.value for name, interval in standing.test.items()}


def _outscored(name: str, figures: Figures, gains: Gains) -> Rival:
    """With only the figures whose gap was tested and is clear, so that no other is quoted."""
    return name, {metric: figures[metric] for metric, gain in gains.items() if gain == 1}


def _names(standings: Sequence[Standing], many: str = "other runs") -> str:
    labels = [standing.label for standing in standings]
    if len(labels) == 1:
        return labels[0]
    if len(" ".join(labels).split()) > MOST_WORDS_OF_NAMES or any("," in each for each in labels):
        return f"{len(labels)} {many}"
    return with_and(labels)


def _fastest(standings: Sequence[Standing]) -> str:
    """Of those that were trained here, if there are two to choose from."""
    timed = [standing for standing in standings if standing.train_seconds is not None]
    if len(timed) < 2:
        return ""
    cheapest = min(timed, key=lambda s: (s.train_seconds, s.parameters))
    seconds = _duration(cheapest.train_seconds or 0)
    return f"; {cheapest.label} trains {'fastest' if timed[2:] else 'faster'} ({seconds})"


def _duration(seconds: float) -> str:
    if seconds < 0.1:
        return "under 0.1 s"
    return f"{seconds:.1f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
