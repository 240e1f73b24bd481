"""The live model's configuration, trained on the new export and judged on rows that neither saw."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from recsys_core.errors import InputError
from recsys_core.evaluation.intervals import Effect, Interval, effect
from recsys_core.evaluation.standings import measurement
from recsys_core.experiments.imported_runs import add_predictions
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.request import Request
from recsys_core.retraining.export import Export
from recsys_core.serving.recommender import Recommender
from recsys_core.splits.periods import date_text
from recsys_core.splits.protocol import PROTOCOL_SPECS, possible_splits
from recsys_core.splits.split import USER
from recsys_core.store.runs import Plan, Run
from recsys_core.workers.pool import Pool

Train: TypeAlias = Callable[[Pool, Sequence[Plan]], list[Run]]
NEW, LIVE = "new", "live"
# Users in the test, or a click table's rows.
FEWEST_TO_JUDGE, FEWEST_TO_HALVE = 30, 100
LARGEST_TEST_SHARE = 0.1


@dataclass(frozen=True)
class Judgement:
    board: Leaderboard
    new: Run
    live: Run | None  # None where too few rows are new to it

    @property
    def figures(self) -> dict[str, Interval]:
        """On the test rows: of the new model, the live one and each simple rule."""
        runs = {rule.plan.model: rule for rule in self.board.rules if rule.finished}
        runs = {NEW: self.new} | ({LIVE: self.live} if self.live else {}) | runs
        tests = {each.ids[0]: each.test for each in self.board.verdict.standings}
        return {name: tests[run.id][self.board.metric] for name, run in runs.items()}

    def against(self, other: Run) -> Effect:
        """What the new model gains on the test rows."""
        scored, metric = self.board.contenders, self.board.metric
        theirs, own = (measurement([scored[run.id]], metric) for run in (other, self.new))
        return effect(theirs, own, self.board.protocol.task)


def judge(pool: Pool, export: Export, train: Train) -> Judgement:
    store, live = pool.store, export.live
    data = store.datasets.add(export.data)
    unseen = _on_unseen_rows(pool, export)
    request = unseen or _request(export)
    plans, rivals = request.with_baselines(), {LIVE: Recommender(live)} if unseen else {}
    saved = add_predictions(store, data, request.protocol, rivals)
    train(pool, plans)
    (new,) = store.runs(plan.id for plan in request.plans())
    ids = [*(plan.id for plan in plans), *(run.id for run in saved)]
    board = Leaderboard(store, data, request.protocol, ids)
    return Judgement(board, new, saved[0] if saved else None)


def _on_unseen_rows(pool: Pool, export: Export) -> Request | None:
    for cutoff, fewest in _test_starts(export):
        with suppress(InputError):  # a part is empty, or has one class
            request = _request(export, test_cutoff=cutoff)
            test = pool.store.datasets.split(request.data.key, request.protocol).test
            request.protocol.task.check_part(test.ratings, "test", "")
            if len(np.unique(test.keys[:, USER] if test.units is None else test.units)) >= fewest:
                return request
    return None


def _test_starts(export: Export) -> Iterator[tuple[str, int]]:
    """The later half of the new rows, so that the new model has learned from the earlier one."""
    if later := export.is_later.sum():
        times = export.rows["time"].dropna().to_numpy()
        half = math.ceil(min(later / 2, LARGEST_TEST_SHARE * len(times)))
        yield date_text(np.floor(times[-half])), FEWEST_TO_HALVE
        yield date_text(np.floor(times[-later])), FEWEST_TO_JUDGE


def _request(export: Export, test_cutoff: str | None = None) -> Request:
    live, data = export.live, export.data.summary
    task = live.scale.task
    options = {name: value for name, value in vars(task).items() if name in PROTOCOL_SPECS}
    options = {name: value for name, value in options.items() if value not in (None, ())}
    if test_cutoff:  # without the refit, the new model would be a period behind the live one
        options |= {"split": "time", "test_cutoff": test_cutoff, "refit": True}
    elif task.lists_repeats:  # which no random split does
        ordered = (each for each in ("time", "latest") if each in possible_splits(data))
        options["split"] = next(ordered, data.usual_split)
    models = {live.key: live.model.settings.to_dict()}
    return Request.of(data, options | {"task": task.key, "models": models})
