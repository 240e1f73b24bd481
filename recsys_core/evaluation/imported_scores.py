"""Put predictions that were made elsewhere before the evaluator, and say what they lack."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from recsys_core.data.dataset import Catalogue
from recsys_core.errors import InputError
from recsys_core.evaluation.evaluator import PredictionEvaluator
from recsys_core.evaluation.figures import Evaluation
from recsys_core.evaluation.new_items import NewItemEvaluator, NewItemFigure, has_new_item_figure
from recsys_core.evaluation.ranking_evaluator import RankingEvaluator
from recsys_core.readers.predictions import Predictions, context_codes
from recsys_core.scoring.scorers import Scorer
from recsys_core.splits.holdout import PART_NAMES
from recsys_core.splits.split import ITEM, PARTS, USER, Rows, Split
from recsys_core.tasks import Task
from recsys_core.text.finding import Finding
from recsys_core.text.runs import Imported

MOST_CLIPPED_SHARE = 0.5
NEARLY_ALL = 0.99
IMPLAUSIBLE_NDCG = 0.9
FEWEST_ROWS_TO_DOUBT = 20
SAME_SPLIT = "Make them for the split with the same data, task and options."


class ScoreTable(Scorer):
    """The rows that serve one part. Whatever they leave out scores NaN.

    A context column that the predictions lack makes no difference to a score.
    """

    is_thread_safe = False

    def __init__(self, predictions: Predictions, catalogue: Catalogue, part: str) -> None:
        super().__init__()
        keys = predictions.keys
        # Lists are cut in single precision, which would make ties of scores that differ.
        by_user = pd.Series(predictions.scores).groupby(keys["user"].to_numpy())
        self._ranks = np.r_[np.nan, by_user.rank(method="dense")].astype(np.float32)
        if "part" in keys:
            keys = keys[keys["part"] == PARTS.index(part)]
        contexts = [f for f in catalogue.features if f.side == "context" and f.name in keys]
        self._contexts = [(catalogue.key_column(f), context_codes(f)) for f in contexts]
        asking = keys[["user", *(feature.name for feature in contexts)]]
        self._queries = pd.MultiIndex.from_frame(asking.drop_duplicates())
        query = self._queries.get_indexer(pd.MultiIndex.from_frame(asking))
        # Row numbers count from 1, so that 0 means none. The last query is for those not here.
        shape = (len(self._queries) + 1, len(catalogue.item_ids))
        self._rows = sparse.csr_array((keys.index + 1, (query, keys["item"])), shape)

    def rows(self, keys: np.ndarray) -> np.ndarray:
        """For each key, the number of its row in the predictions, from 1. 0 if there is none."""
        return self._rows[self._query_numbers(keys), keys[:, ITEM]]

    def rank(self, keys: np.ndarray) -> np.ndarray:
        """Numbers in the order of one user's scores."""
        return self._ranks[self.rows(keys)]

    def scores(self, queries: np.ndarray) -> sparse.csr_array:
        """[queries, items], with the numbers of `rank`."""
        own = self._rows[self._query_numbers(queries)]
        return sparse.csr_array((self._ranks[own.data], own.indices, own.indptr), own.shape)

    def sizes(self, queries: np.ndarray) -> np.ndarray:
        return np.diff(self._rows.indptr)[self._query_numbers(queries)]

    def _query_numbers(self, keys: np.ndarray) -> np.ndarray:
        columns = [keys[:, USER], *(codes[keys[:, column]] for column, codes in self._contexts)]
        numbers = self._queries.get_indexer(pd.MultiIndex.from_arrays(columns))
        return np.where(numbers < 0, len(self._queries), numbers)


@dataclass(frozen=True)
class Scored:
    valid: Evaluation | None
    test: Evaluation
    warnings: list[Finding]
    new_items: list[NewItemFigure]


@dataclass(frozen=True, eq=False)
class _Part:
    """Held-out rows beside the predictions, and what is found amiss while they are judged."""

    key: str
    split: Split
    predictions: Predictions
    warnings: list[Finding] = field(default_factory=list)

    @property
    def name(self) -> str:
        return PART_NAMES[PARTS.index(self.key)]

    @property
    def rows(self) -> Rows:
        return getattr(self.split, self.key)

    @cached_property
    def table(self) -> ScoreTable:
        return ScoreTable(self.predictions, self.split.catalogue, self.key)

    @cached_property
    def found(self) -> np.ndarray:
        """For each row, the number of its prediction, from 1. 0 if there is none."""
        if "row" in self.predictions.keys:
            return pd.Index(self.predictions.keys["row"]).get_indexer(self.rows.numbers) + 1
        return self.table.rows(self.rows.keys)


def score_predictions(predictions: Predictions, split: Split, task: Task) -> Scored:
    valid, test = _Part("valid", split, predictions), _Part("test", split.final, predictions)
    warnings = list(predictions.warnings)
    # Without its context, a pair that is meant for the test can be a validation row as well.
    has_valid = np.setdiff1d(valid.found, np.r_[0, test.found]).size > 0
    if not has_valid:
        warnings.append(Imported.CANNOT_LEAD())
    unused = len(predictions.scores) - np.count_nonzero(np.union1d(valid.found, test.found))
    if unused and not task.ranks:
        warnings.append(Imported.UNUSED(rows=unused))
    evaluate = _evaluate_lists if task.ranks else _evaluate_rows
    on_test = evaluate(test, task)
    on_valid = evaluate(valid, task) if has_valid else None
    parts = ([valid, test] if has_valid else [test]) if has_new_item_figure(split, task) else []
    new_items = [_evaluate_new_items(part, task) for part in parts]
    return Scored(on_valid, on_test, warnings + test.warnings + valid.warnings, new_items)


def _evaluate_new_items(part: _Part, task: Task) -> NewItemFigure:
    """The main lists never hold these, so they would not show that the answers were seen."""
    figure = NewItemEvaluator(part.split, part.key, task)(part.table)
    is_hard = figure.arrivals.users >= FEWEST_ROWS_TO_DOUBT and (figure.arrivals.random or 0) < 0.5
    is_flagged = any(warning.kind is Imported.TOO_GOOD for warning in part.warnings)
    if is_hard and not is_flagged and max(figure.values.values(), default=0) > IMPLAUSIBLE_NDCG:
        part.warnings.append(Imported.TOO_GOOD(sign=Imported.KNOWS_NEW_ITEMS(part=part.name)))
    return figure


def _evaluate_rows(part: _Part, task: Task) -> Evaluation:
    rows, name, warn = part.rows, part.name, part.warnings.append
    trained_on = part.split.train.ratings
    scale = task.scale(task.losses[0], trained_on)
    mean, spread = task.targets(trained_on).mean(dtype=float), task.targets(trained_on).std()
    scores = np.r_[np.nan, part.predictions.scores][part.found]
    given = ~np.isnan(scores)
    if not given.any():
        raise InputError(f"No {name} row has a score. {SAME_SPLIT}")
    own, limits = scores[given], f"{scale.low:g} to {scale.high:g}"
    outside = (own < scale.low) | (own > scale.high)
    span = f"The {name} scores run from {own.min():.7g} to {own.max():.7g}"
    if task.has_classes and outside.any():
        raise InputError(
            f"{span}, but a score is the chance of a like, from {limits}. If these are logits, "
            "apply a sigmoid."
        )
    if outside.mean() > MOST_CLIPPED_SHARE:
        raise InputError(f"{span}, but a score is a rating on the data's scale, from {limits}.")
    if outside.any():
        warn(Imported.CLIPPED(limits=limits, rows=outside.sum(), part=name))
    if not given.all():
        warn(Imported.NO_SCORE(rows=(~given).sum(), of=len(rows), part=name, mean=mean))
    filled = np.where(given, scores.clip(scale.low, scale.high), mean)
    evaluation = PredictionEvaluator(rows, scale, live=False).of_predictions(filled)
    if len(own) >= FEWEST_ROWS_TO_DOUBT:
        if _follows_the_answers(filled[given], task.targets(rows.ratings[given]), task):
            warn(Imported.TOO_GOOD(sign=Imported.GIVES_ANSWERS(part=name)))
        elif abs(filled[given].mean() - mean) > spread:
            warn(Imported.OTHER_SCALE(part=name, own=filled[given].mean(), mean=mean))
        elif not np.ptp(own):
            warn(Imported.ALL_SAME(part=name))
    return evaluation


def _follows_the_answers(scores: np.ndarray, answers: np.ndarray, task: Task) -> bool:
    if not np.ptp(scores) or not np.ptp(answers):
        return False
    separates = task.has_classes and scores[answers > 0].min() > scores[answers == 0].max()
    return bool(separates or np.corrcoef(scores, answers)[0, 1] > NEARLY_ALL)


def _evaluate_lists(part: _Part, task: Task) -> Evaluation:
    rows, name, warn = part.rows, part.name, part.warnings.append
    table, evaluator = part.table, RankingEvaluator(part.split, part.key, task)
    has_list = table.sizes(evaluator.queries) > 0
    if not has_list.any():
        raise InputError(f"No {name} user has a list. {SAME_SPLIT}")
    evaluation = evaluator.of_scores(table.rank, table)
    listed, lengths = part.found > 0, table.sizes(rows.keys)
    findable = evaluator.rankable[rows.items] & (lengths > 0)
    if task.sampled:
        if unscored := np.count_nonzero(~listed & evaluator.rankable[rows.items]):
            warn(Imported.NO_SAMPLED_SCORE(rows=unscored, of=len(rows), part=name))
    else:
        if not has_list.all():
            warn(Imported.NO_LIST(lists=(~has_list).sum(), of=len(has_list), part=name))
        possible = np.minimum(task.k, evaluator.candidate_counts())
        if short := np.count_nonzero(has_list & (evaluation.list_lengths < possible)):
            warn(Imported.SHORT_LISTS(lists=short, of=len(has_list), part=name, k=task.k))
    if findable.sum() < FEWEST_ROWS_TO_DOUBT:
        return evaluation
    is_selective = np.median(lengths[findable]) < evaluator.rankable.sum() / 2
    if is_selective and listed[findable].mean() > NEARLY_ALL:
        warn(Imported.TOO_GOOD(sign=Imported.HOLDS_ANSWERS(part=name)))
    elif evaluation.values[task.metric] > IMPLAUSIBLE_NDCG:
        warn(Imported.TOO_GOOD(sign=Imported.STARTS_WITH_ANSWERS(part=name)))
    elif not listed.any():
        no_hit = Imported.NO_HIT_WITH_REPEATS if task.lists_repeats else Imported.NO_HIT
        warn(no_hit(part=name))
    return evaluation
