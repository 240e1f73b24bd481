"""The standings as a few plain sentences, for people who do not know the metrics."""

from collections.abc import Sequence
from dataclasses import dataclass

from recsys_core.data.protocol import Protocol
from recsys_core.evaluation.standings import FEWEST_USERS, ScoredRun, Standing
from recsys_core.tasks.metrics import direction
from recsys_core.tasks.task import Figures, Rival

FEW_USERS = 50
MOST_WORDS_OF_NAMES = 8


@dataclass(frozen=True)
class VerdictText:
    standings: Sequence[Standing]
    baseline: ScoredRun | None
    protocol: Protocol
    users: int  # or whatever else the intervals resample
    other_rules: int = 0  # that the baseline did better than on validation

    def text(self) -> str:
        unvalidated = [standing for standing in self.standings if not standing.can_lead]
        if not unvalidated:
            return self._judgement()
        have, they = ("have", "they") if unvalidated[1:] else ("has", "it")
        why = f"{_names(unvalidated)} {have} no validation rows, so {they} cannot be the leader."
        return f"{self._judgement()} {why}"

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

    def _finding(self) -> str:
        leader = self.leader
        if not leader.can_lead:
            return " ".join(map(self._on_test, self.standings))
        if not self.rivals and not leader.from_baseline:
            alone = f"the baseline, {leader.label}," if self.baseline else leader.label
            quality = self.protocol.task.quality(_figures(leader))
            return f"Only {alone} has finished: {quality}. Train another model to compare."
        winners = [standing for standing in self.standings if standing.beats_baseline]
        if self.baseline and not winners:
            return self._baseline_holds(*self._baseline(self.baseline))
        if better := [rival for rival in self.rivals if self._outscores_leader(rival)]:
            best = max(better, key=lambda s: direction(self.metric) * s.test[self.metric].value)
            quality = self.protocol.task.quality(_figures(best), (leader.label, _figures(leader)))
            return (
                f"There is no clear winner. {leader.label} leads on validation, but {best.label} "
                f"is clearly better on test: {quality}."
            )
        if self.baseline and not leader.beats_baseline:
            return (
                f"There is no clear winner. {leader.label} leads on validation, but on test only "
                f"{_names(winners)} clearly {'beat' if winners[1:] else 'beats'} "
                f"the baseline, {self._baseline(self.baseline)[0]}."
            )
        return self._leader_leads()

    def _on_test(self, standing: Standing) -> str:
        quality, figures = self.protocol.task.quality, _figures(standing)
        if not self.baseline:
            return f"{standing.label} on test: {quality(figures)}."
        name, theirs = self._baseline(self.baseline)
        if standing.beats_baseline:
            other = (f"the baseline, {name}", theirs)
            return f"{standing.label} on test: {quality(figures, other)}."
        return f"{standing.label} does not clearly beat the baseline, {name}: {quality(figures)}."

    def _baseline(self, baseline: ScoredRun) -> tuple[str, Figures]:
        """Its name and figures as the leaderboard shows them, if it is there."""
        for standing in self.standings:
            if standing.from_baseline is None:
                return standing.label, _figures(standing)
        return baseline.label, baseline.test

    def _outscores_leader(self, rival: Standing) -> bool:
        return bool(rival.from_leader and rival.from_leader.sign == direction(self.metric))

    def _baseline_holds(self, name: str, figures: Figures) -> str:
        task, gap = self.protocol.task, self.leader.from_baseline
        text = f"Nothing clearly beats the baseline, {name}: {task.quality(figures)}."
        if self.other_rules:
            best = f"the best of {self.other_rules + 1} simple rules on validation"
            text = f"No model clearly beats the baseline, {name}, {best}: {task.quality(figures)}."
        if gap is not None:
            is_worse = gap.sign == -direction(self.metric)
            how = "is worse on test" if is_worse else "is too close to call"
            text += f" The best run on validation, {self.leader.label}, {how}."
        return text + f" Use {name}." * task.ranks

    def _leader_leads(self) -> str:
        leader = self.leader
        tied = [rival for rival in self.rivals if rival.tied_with_leader]
        if self.baseline:
            name, figures = self._baseline(self.baseline)
            other: Rival = (f"the baseline, {name}", figures)
        else:
            behind = [rival for rival in self.rivals if not rival.tied_with_leader]
            other = (behind[0].label, _figures(behind[0])) if behind else None
        text = f"{leader.label} leads: {self.protocol.task.quality(_figures(leader), other)}."
        if tied:
            return f"{text} {_names(tied)} cannot be told apart from it{_fastest([leader, *tied])}."
        others = sum(rival.from_baseline is not None or not self.baseline for rival in self.rivals)
        return f"{text} It is clearly ahead of every other run." if others else text


def _figures(standing: Standing) -> Figures:
    return {name: interval.value for name, interval in standing.test.items()}


def _names(standings: Sequence[Standing]) -> str:
    labels = [standing.label for standing in standings]
    if len(labels) == 1:
        return labels[0]
    if len(" ".join(labels).split()) > MOST_WORDS_OF_NAMES or any("," in each for each in labels):
        return f"{len(labels)} other runs"
    return f"{', '.join(labels[:-1])} and {labels[-1]}"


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
