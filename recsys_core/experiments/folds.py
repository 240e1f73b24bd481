"""Rolling folds: the same comparison on earlier periods, to see whether its winner holds."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

from recsys_core.errors import InputError
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.options import FOLDS
from recsys_core.experiments.request import Request
from recsys_core.splits.periods import date_text
from recsys_core.store.runs import Plan
from recsys_core.store.store import Store
from recsys_core.text.finding import Finding
from recsys_core.text.verdict import OverTime

NO_WINNER = "no clear winner"
NO_MODEL = "no model to judge"


class Folds:
    """The latest period is the request's own. Each fold trains on what came before it alone."""

    def __init__(self, store: Store, request: Request, count: Any) -> None:
        count, protocol = FOLDS.parse("folds", count), request.protocol
        if protocol.split != "time":
            raise InputError("Rolling folds belong to the time split.", "split", ["time"])
        self.store, self.requests, self.starts = store, list[Request](), list[str]()
        for fold in reversed(range(count)):
            earlier = replace(protocol, fold=fold)
            try:
                periods = store.datasets.split(request.data.key, earlier).periods
            except InputError as error:
                advice = "Use fewer folds, or later cut-offs." if fold else ""
                raise InputError(f"{error.reason} {advice}".strip()) from error
            self.requests.append(replace(request, protocol=earlier))
            # Release 1.0.0 did not store them with a split.
            self.starts.append(date_text(periods.test) if periods else "the test cut-off")

    @property
    def plans(self) -> list[Plan]:
        return [plan for request in self.requests[::-1] for plan in request.with_baselines()]

    @cached_property
    def boards(self) -> list[Leaderboard]:
        """Oldest first."""
        return [
            Leaderboard(self.store, r.data, r.protocol, [plan.id for plan in r.with_baselines()])
            for r in self.requests
        ]

    @property
    def is_done(self) -> bool:
        runs = self.store.runs(plan.id for plan in self.plans)
        return sum(run.status in ("finished", "failed") for run in runs) == len(self.plans)

    def records(self) -> list[dict[str, Any]]:
        """One for each configuration in each period."""
        return [
            {
                "test_from": start,
                "label": standing.label,
                "id": standing.ids[0],
                f"valid_{board.metric}": standing.valid[board.metric],
                f"test_{board.metric}": standing.test[board.metric].value,
                "beats_baseline": standing.beats_baseline,
                "is_winner": standing.label == _winner(board),
            }
            for start, board in zip(self.starts, self.boards, strict=True)
            for standing in board.verdict.standings
        ]

    def table(self) -> tuple[list[str], list[list[Any]]]:
        """The test figures, with a column for each period and what each verdict chose."""
        metric, labels = self.boards[-1].metric, self.boards[-1].verdict.standings
        figures = [
            {s.label: s.test[metric].value for s in b.verdict.standings} for b in self.boards
        ]
        rows = [[s.label, *(period.get(s.label) for period in figures)] for s in labels]
        header = [f"From {start}" for start in self.starts]
        return ["Run", *header], [*rows, ["The verdict", *map(_winner, self.boards)]]

    @property
    def finding(self) -> Finding:
        wins, count = Counter(map(_winner, self.boards[::-1])), len(self.boards)
        is_beaten = any(s.beats_baseline for board in self.boards for s in board.verdict.standings)
        if NO_MODEL in wins:
            kind = OverTime.NO_MODEL if len(wins) == 1 else OverTime.UNKNOWN
        elif list(wins) == [NO_WINNER]:
            kind = OverTime.NO_WINNER
        elif NO_WINNER not in wins and not is_beaten:
            kind = OverTime.BASELINE_HOLDS
        else:
            kind = OverTime.HOLDS if len(wins) == 1 else OverTime.CHANGES
        shares = ", ".join(f"{name} in {won}" for name, won in wins.most_common())
        return kind(periods=count, shares=shares, winner=next(iter(wins)))


def _winner(board: Leaderboard) -> str:
    """As its verdict has it: the leader if it beats the baseline, or that if nothing does."""
    standings = [standing for standing in board.verdict.standings if not standing.doubt]
    if not any(standing.beats_baseline for standing in standings):
        if all(standing.is_rule for standing in standings):
            return NO_MODEL
        return board.baseline.label if board.baseline and board.trusts_baseline else NO_WINNER
    if standings[0].beats_baseline and not any(rival.beats_leader for rival in standings):
        return standings[0].label
    return NO_WINNER
