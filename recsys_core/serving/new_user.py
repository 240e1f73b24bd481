"""Lists for people who are not in the data, from the items that they have had or rated."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from recsys_core.data.reading.event_kinds import find_kind
from recsys_core.data.splits import UNKNOWN
from recsys_core.errors import InputError
from recsys_core.serving import lookup
from recsys_core.serving.histories import Histories, History, read_histories
from recsys_core.serving.lists import ListRules, as_frame
from recsys_core.serving.top_k import Entries
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.training.fold_in import Picks

ABOVE_ZERO = float(np.finfo(np.float32).tiny)
LIKE_BELOW_TOP = 0.3  # a like is a good rating, not a perfect one: about 4.4 of 5


def new_user_lists(
    rules: ListRules, history: Any, context: lookup.Context = None
) -> tuple[pd.DataFrame, list[str]]:
    """The lists for a history or a batch of them, and any warnings."""
    trained, size, histories = rules.trained, rules.block_size, read_histories(history)
    queries = trained.queries(np.full(len(histories.each), UNKNOWN), context)
    codes = _item_codes(trained, histories)
    weights = [_event_weights(trained, each) for each in histories.each]
    parts = zip(histories.each, codes, weights, queries, strict=True)
    every = [_picks(trained, *each) for each in parts]
    items, personal, blocks = np.arange(len(trained.item_counts)), np.zeros(len(every), bool), []
    for start in range(0, len(every), size):
        numbers = range(start, min(start + size, len(every)))
        logits = np.tile(rules.logits_for_anyone, (len(numbers), 1))
        for row, n in zip(logits, numbers, strict=True):
            with torch.no_grad():
                own = trained.model.score_new_user(every[n], items) if len(every[n].items) else None
            if own is not None:
                row[:], personal[n] = own, True
            if rules.exclude != "nothing":
                row[codes[n][(codes[n] != UNKNOWN) & (weights[n] > 0)]] = -np.inf
        entries = rules.cut(logits, personal[start:])
        blocks.append(entries._replace(query=entries.query + start))
    users = None if histories.users is None else np.array(histories.users, object)
    return as_frame(trained, Entries.joined(blocks), users, personal), histories.warnings


def _item_codes(trained: TrainedModel, histories: Histories) -> list[np.ndarray]:
    """A basket may hold something newer than the model, which must not cost the visitor a list."""
    codes, unknown, untrained = [], dict[str, None](), dict[str, None]()
    for history in histories.each:
        ids, own = lookup.find(history.items, trained.catalogue.item_codes)
        unknown |= dict.fromkeys(ids[own == UNKNOWN])
        untrained |= dict.fromkeys(ids[(own != UNKNOWN) & ~trained.can_score_items(own)])
        codes.append(own)
    if unknown:
        missing = lookup.no_such_items(list(unknown), trained.catalogue)
        histories.warnings.append(f"Left out of the history: {missing}")
    if untrained:
        rows = f"the training rows have no {lookup.some_items(list(untrained))}."
        histories.warnings.append(f"Left out of the history: {rows}")
    return codes


def _event_weights(trained: TrainedModel, history: History) -> np.ndarray:
    if history.events is None:
        return np.ones(len(history.items), np.float32)
    if not (weights := trained.event_weights):
        raise InputError(
            "This model knows no kinds of event. Leave the histories' event column out."
        )
    kinds = {
        each: find_kind(str(each), list(weights), "The history") for each in set(history.events)
    }
    return np.array([weights[kinds[each]] for each in history.events], np.float32)


def _is_positive(trained: TrainedModel, history: History, weights: np.ndarray) -> np.ndarray:
    """As in training. With no threshold, that is all but a no or a zero."""
    (low, _, high), threshold = trained.ratings, trained.scale.task.threshold
    least = min(low, ABOVE_ZERO) if threshold is None else threshold
    values = weights if low == high and history.events is not None else history.ratings
    return ~(values < np.float32(least)) & (weights > 0)


def _picks(
    trained: TrainedModel,
    history: History,
    codes: np.ndarray,
    weights: np.ndarray,
    query: np.ndarray,
) -> Picks:
    (low, liked_from, high), task = trained.ratings, trained.scale.task
    ratings, usable = history.ratings, trained.can_score_items(codes)
    if task.ranks:
        liked = _is_positive(trained, history, weights)[usable]
        usual = trained.usual_event_weight if history.events is not None else None
        scaled = weights[usable] / usual if usual else 1.0
        ages = 0.0 if history.ages is None else history.ages[usable]
        return Picks(codes[usable], ratings[usable], liked, trained.scale, query, scaled, ages)
    if (outside := (ratings < low) | (ratings > high)).any():
        raise InputError(
            f"Ratings in this data run from {low:g} to {high:g}; got {ratings[outside][0]:g}."
        )
    usable &= weights > 0
    like = high - LIKE_BELOW_TOP * (high - liked_from)
    last = np.sort(len(codes) - 1 - np.unique(codes[::-1], return_index=True)[1])
    kept = last[usable[last]]  # of two ratings for one item, the later stands
    ratings = np.nan_to_num(ratings[kept], nan=like)
    return Picks(codes[kept], ratings, ratings >= liked_from, trained.scale, query)
