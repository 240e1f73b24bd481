"""The one evaluator that scores every model on held-out rows."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from recsys_core.data.history import History
from recsys_core.data.splits import ITEM, USER, Rows, Split
from recsys_core.evaluation import ranking
from recsys_core.evaluation.inner_products import InnerProducts
from recsys_core.parallel import in_parallel, thread_count
from recsys_core.tasks import Task
from recsys_core.tasks.metrics import Estimate, mean_of
from recsys_core.tasks.ranking import SAMPLED_NEGATIVES
from recsys_core.tasks.scale import Scale

if TYPE_CHECKING:
    from recsys_core.models.base import Model

LIVE_ROWS = 50_000
LIVE_PAIRS = 2_000_000
FEWEST_LIVE_USERS, MOST_LIVE_USERS, LIVE_SHARE = 1000, 4000, 0.1
SCORES_PER_BLOCK = 2_000_000
BLOCKS_PER_THREAD = 4  # between two reports
ROWS_PER_BLOCK = 250_000
USER_GROUPS = 1000
VALID = "valid/"  # before a metric's name, in a run's stored influences

ScorePairs = Callable[[np.ndarray], np.ndarray]
ScoreCatalogue = Callable[[np.ndarray], Tensor]


@dataclass(frozen=True)
class Evaluation:
    values: dict[str, float]
    influence: dict[str, np.ndarray]  # per group of users, in the same groups for every model
    outcomes: np.ndarray  # per row: the prediction, or the chance of being in the top k
    flat: bool  # every score was the same
    scored_rows: tuple[Rows, np.ndarray] | None = None  # with their logits, unless lists are judged
    curve_values: dict[str, float] = field(default_factory=dict)  # drawn, but never judged by
    list_lengths: np.ndarray | None = None  # per query, where lists are judged


Steps = Generator[float, None, Evaluation]  # yields the share that is done


def _result(steps: Steps) -> Evaluation:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def score(model: "Model", keys: np.ndarray) -> np.ndarray:
    """Logits, with dropout off."""
    device = model.device
    with torch.no_grad():
        blocks = torch.from_numpy(keys).split(ROWS_PER_BLOCK)
        return torch.cat([model.eval().score(block.to(device)) for block in blocks]).cpu().numpy()


def score_catalogue(model: "Model", queries: np.ndarray) -> Tensor:
    device = model.device
    with torch.no_grad():
        return model.eval().score_catalogue(torch.from_numpy(queries).to(device)).cpu()


def user_groups(users: np.ndarray) -> np.ndarray:
    """One group per user, or several users to a group where there are very many."""
    return (np.bincount(users) > 0).cumsum()[users] % USER_GROUPS


def _evaluation(
    estimates: dict[str, Estimate], groups: np.ndarray, outcomes: np.ndarray, flat: bool
) -> Evaluation:
    present = np.bincount(groups) > 0
    return Evaluation(
        {name: estimate.value for name, estimate in estimates.items()},
        {name: np.bincount(groups, e.influence)[present] for name, e in estimates.items()},
        outcomes,
        flat,
    )


class PredictionEvaluator:
    """For ratings and likes. `live` keeps a fixed sample, so that curves cost little."""

    warnings: Sequence[str] = ()

    def __init__(self, rows: Rows, scale: Scale, live: bool) -> None:
        self.sampled = live and len(rows) > LIVE_ROWS
        if self.sampled:
            rows = rows.take(np.sort(np.random.default_rng(0).choice(len(rows), LIVE_ROWS, False)))
        units = rows.keys[:, USER] if rows.units is None else rows.units
        self.rows, self.scale, self.groups = rows, scale, user_groups(units)

    def __call__(self, model: "Model") -> Evaluation:
        logits = score(model, self.rows.keys)
        evaluation = self.of_predictions(self.scale.predictions(logits))
        drawn = self.scale.task.curve_values(self.rows.ratings, evaluation.outcomes, self.scale)
        return replace(evaluation, scored_rows=(self.rows, logits), curve_values=drawn)

    def in_steps(self, model: "Model") -> Steps:
        yield from ()  # rows are scored in seconds at most
        return self(model)

    def of_predictions(self, predictions: np.ndarray) -> Evaluation:
        task, ratings = self.scale.task, self.rows.ratings
        estimates = task.estimates(ratings, predictions)
        estimates |= task.user_estimates(ratings, predictions, self.rows.keys[:, USER])
        return _evaluation(estimates, self.groups, predictions, bool(np.ptp(predictions) == 0))


class RankingEvaluator:
    """Figures are averaged over users. `live` keeps a fixed sample, of at least this many scores.

    With `in_context`, each held-out item is ranked in its own context, so a user can have several
    queries. For a model that sees no context, that gives the same figures.
    """

    def __init__(
        self, split: Split, part: str, task: Task, live: int = 0, in_context: bool = True
    ) -> None:
        self.task, self.rankable = task, split.item_counts > 0
        self.unrankable = torch.from_numpy((~self.rankable).nonzero()[0])
        rows = getattr(split, part)
        past = [split.train, split.valid, split.valid_others] if part == "test" else [split.train]
        masked = [] if task.lists_repeats else past
        keys = np.concatenate([each.keys for each in (rows, *masked) if each is not None])
        asker = keys[:, USER] if task.repeat_items else _with_context(keys[:, USER], keys)
        # A drawn item must not be one of the held-out ones either.
        earlier = slice(0 if task.sampled else len(rows), None)
        self.history = History.of(
            asker[earlier], keys[earlier, ITEM], asker.max() + 1, self.rankable
        )
        unit = np.arange(len(rows)) if task.sampled else asker[: len(rows)]
        _, first, unit = np.unique(unit, return_index=True, return_inverse=True)
        candidates = SAMPLED_NEGATIVES * 10 if task.sampled else len(self.rankable)
        share = min(int(LIVE_SHARE * len(first)), MOST_LIVE_USERS)
        most = max(FEWEST_LIVE_USERS, share, live // candidates) if live else len(first)
        self.sampled = most < len(first)
        chosen = np.sort(np.random.default_rng(0).permutation(len(first))[:most])
        self.groups = user_groups(rows.keys[first[chosen], USER])
        query = _with_context(unit, rows.keys) if in_context else unit
        in_order = np.argsort(query, kind="stable")
        self.positions = in_order[np.isin(unit[in_order], chosen)]
        _, starts, self.target_query = np.unique(
            query[self.positions], return_index=True, return_inverse=True
        )
        self.queries, self.askers = rows.keys[self.positions[starts]], asker[self.positions[starts]]
        self.target_unit = np.searchsorted(chosen, unit[self.positions])
        self.query_unit = self.target_unit[starts]
        self.target_item, self.row_count = rows.keys[self.positions, ITEM], len(rows)
        had_by = split.history.seen.sum(axis=0).clip(1) / np.count_nonzero(split.user_counts)
        self.rarity = -np.log2(had_by)

    def __call__(self, model: "Model") -> Evaluation:
        return _result(self.in_steps(model))

    def in_steps(self, model: "Model") -> Steps:
        repeats_work = len(self.queries) > self.block and not self.task.sampled
        if repeats_work and (products := InnerProducts.of(model)):
            return self._steps(partial(score, model), products.for_threads(self.block), True)
        return self._steps(partial(score, model), partial(score_catalogue, model))

    def of_scores(self, pairs: ScorePairs, catalogue: ScoreCatalogue) -> Evaluation:
        return _result(self._steps(pairs, catalogue))

    @property
    def block(self) -> int:
        return max(1, SCORES_PER_BLOCK // len(self.rankable))

    def _steps(self, pairs: ScorePairs, catalogue: ScoreCatalogue, threaded: bool = False) -> Steps:
        """An item that scores NaN is in no list, however short the list is."""
        block, k, flat = self.block, self.task.k, True

        def judge(start: int) -> tuple[ranking.Places, np.ndarray, bool]:
            queries = slice(start, start + block)
            targets = slice(*np.searchsorted(self.target_query, [start, start + block]))
            scores, items, columns = self._scores(
                pairs, catalogue, queries, self.target_item[targets]
            )
            own, top = ranking.place(scores, self.target_query[targets] - start, columns, k)
            if items is not None:
                top = np.where(top < 0, -1, np.take_along_axis(items, top, 1))
            return own, top, flat and ranking.is_flat(scores)

        starts = range(0, len(self.queries), block)
        judged: list[tuple[ranking.Places, np.ndarray, bool]] = []
        while turn := starts[len(judged) :][
            : BLOCKS_PER_THREAD * thread_count() if threaded else 1
        ]:
            if judged:
                yield turn[0] / len(self.queries)
            judged += in_parallel(judge, turn)
            flat = all(each[-1] for each in judged[-len(turn) :])
        placed, tops, _ = zip(*judged, strict=True)
        places = ranking.Places(*map(np.concatenate, zip(*placed, strict=True)))
        top, by_user = np.concatenate(tops), ranking.list_metrics(places, self.target_unit, k)
        estimates = {name: mean_of(values) for name, values in by_user.items()}
        estimates |= {"coverage": self._coverage(top), "novelty": self._novelty(top)}
        named = {name: estimates[name.partition("@")[0]] for name in self.task.metrics}
        outcomes = np.zeros(self.row_count, np.float32)
        outcomes[self.positions] = ranking.chance_listed(places, k)
        evaluation = _evaluation(named, self.groups, outcomes, flat)
        return replace(evaluation, list_lengths=(top >= 0).sum(1))

    @property
    def warnings(self) -> list[str]:
        drawn = self.candidate_counts().clip(max=SAMPLED_NEGATIVES)
        if not self.task.sampled or drawn.min() == SAMPLED_NEGATIVES:
            return []
        return [f"Too few items to draw {SAMPLED_NEGATIVES}: it is one against {drawn.mean():.3g}."]

    def candidate_counts(self) -> np.ndarray:
        """For each query, the items that its list may hold."""
        return self.rankable.sum() - (self.history.seen @ self.rankable.astype(int))[self.askers]

    def _scores(
        self, pairs: ScorePairs, catalogue: ScoreCatalogue, queries: slice, targets: np.ndarray
    ) -> tuple[Tensor, np.ndarray | None, np.ndarray]:
        """Scores, their items (None for the whole catalogue), and the targets' columns."""
        if not self.task.sampled:
            scores = catalogue(self.queries[queries]).nan_to_num_(-torch.inf)
            scores.index_fill_(1, self.unrankable, -torch.inf)
            scores.numpy()[self.history.seen[self.askers[queries]].nonzero()] = -np.inf
            return scores, None, targets
        excluded = self.history.excluded(self.askers[queries])
        lots = np.random.default_rng(queries.start).random(excluded.shape, np.float32) + excluded
        count = min(SAMPLED_NEGATIVES, excluded.shape[1])
        drawn = np.argpartition(lots, count - 1, axis=1)[:, :count]
        items = np.column_stack([targets, drawn])
        keys = self.queries[queries].repeat(items.shape[1], axis=0)
        keys[:, ITEM] = items.ravel()
        scores = torch.from_numpy(pairs(keys)).view(items.shape)
        unusable = np.column_stack(
            [~self.rankable[targets], np.take_along_axis(excluded, drawn, 1)]
        )
        return _masked(scores, unusable), items, np.zeros(len(targets), int)

    def _coverage(self, top: np.ndarray) -> Estimate:
        """A query's influence is the items that only its list holds, as in the jackknife."""
        lists_of = np.bincount(top[top >= 0], minlength=len(self.rankable))
        own = ((lists_of[top] == 1) & (top >= 0)).sum(1) / self.rankable.sum()
        own = np.bincount(self.query_unit, own)
        return Estimate(float((lists_of > 0).sum() / self.rankable.sum()), own - own.mean())

    def _novelty(self, top: np.ndarray) -> Estimate:
        bits, listed = (self.rarity[top] * (top >= 0)).sum(1), (top >= 0).sum(1)
        unit = self.query_unit
        return mean_of(np.bincount(unit, bits) / np.bincount(unit, listed).clip(1))


def _masked(scores: Tensor, excluded: np.ndarray) -> Tensor:
    return scores.nan_to_num_(-torch.inf).masked_fill_(torch.from_numpy(excluded), -torch.inf)


def _with_context(numbers: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """A number for each of these in each context, in the same order."""
    for context in keys.T[ITEM + 1 :]:
        combined = numbers.astype(np.int64) * (context.max() + 1) + context
        numbers = np.unique(combined, return_inverse=True)[1]
    return numbers


Evaluator = PredictionEvaluator | RankingEvaluator


def evaluator_for(
    split: Split, part: str, scale: Scale, live: int = 0, in_context: bool = True
) -> Evaluator:
    """`live` samples the rows, and for ranking is roughly the number of scores to compute."""
    if scale.task.ranks:
        return RankingEvaluator(split, part, scale.task, live, in_context)
    return PredictionEvaluator(getattr(split, part), scale, bool(live))
