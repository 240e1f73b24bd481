"""Whom the brief is about: the run to use, what it is set against, and their plain names."""

from recsys_core.evaluation.standings import Standing
from recsys_core.evaluation.worth import Seeds, choice_and_rival, is_baseline
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.store.runs import Run
from recsys_core.text.brief import About
from recsys_core.text.nouns import buyer_nouns


class Cast:
    def __init__(self, board: Leaderboard) -> None:
        self.board, self.task, self.baseline = board, board.protocol.task, board.scored_baseline
        self.nouns = buyer_nouns(board.data.name, board.data.has_orders)._asdict()
        self.trusted = [run for run in board.verdict.standings if not run.doubt]
        self.challengers = [run for run in self.trusted if not is_baseline(run, self.baseline)]
        self.brought = [r for r in self.trusted if self.run(self.seeds(r)).plan.is_imported]
        self.own, self.other = choice_and_rival(self.trusted, board.contenders, self.baseline)
        self.worth = board.worth if board.worth and board.worth.total(self.own) else None

    def seeds(self, run: Standing) -> Seeds:
        return [self.board.contenders[seed] for seed in run.ids]

    def run(self, seeds: Seeds) -> Run:
        return next(run for run in (*self.board.runs, *self.board.rules) if run.id == seeds[0].id)

    def name(self, whom: Seeds | Standing) -> str:
        """Without its settings, which mean nothing to this reader."""
        run = self.run(self.seeds(whom) if isinstance(whom, Standing) else whom)
        rule = self.run([self.baseline]) if self.baseline else run
        if run is not rule and _name(run) == _name(rule):
            return str(About.OTHER_SETTINGS(name=_name(run)))
        return _name(run)


def _name(run: Run) -> str:
    return run.name or (run.label if run.plan.is_imported else run.plan.label_parts[0])
