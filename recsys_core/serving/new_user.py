"""Lists for people who are not in the data, from the items that they have had or rated."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from recsys_core.cells import event_kinds
from recsys_core.contract.embedding_model import EmbeddingModel
from recsys_core.errors import InputError
from recsys_core.scoring.lists import Entries
from recsys_core.scoring.scorers import ItemToItem, Picks
from recsys_core.serving import lookup
from recsys_core.serving.fold_in import fold_in
from recsys_core.serving.histories import Histories, History, read_basket, read_histories
from recsys_core.serving.inner_knn import KNN, knn_for
from recsys_core.serving.lists import ListRules, as_frame
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.split import UNKNOWN
from recsys_core.text.finding import Finding
from recsys_core.text.serving import ListNote

ABOVE_ZERO = float(np.finfo(np.float32).tiny)
LIKE_BELOW_TOP = 0.3  # a like is a good rating, not a perfect one: about 4.4 of 5


class Visitor(NamedTuple):
    history: History
    codes: np.ndarray  # of its items
    weights: np.ndarray  # of its events


def new_user_lists(
    rules: ListRules, history: Any, context: lookup.Context = None
) -> tuple[pd.DataFrame, list[Finding]]:
    """The lists for a history or a batch of them, and any warnings."""
    return _lists(rules, read_histories(history, rules.trained.read_as), context)


def basket_list(
    rules: ListRules, basket: Any, context: lookup.Context = None
) -> tuple[pd.DataFrame, list[Finding]]:
    """The other items that go with these, and any warnings."""
    if rules.exclude == "nothing":
        raise InputError(
            "A basket's own items are never listed, so exclude cannot be 'nothing'. To have them "
            "ranked too, give them as a history."
        )
    return _lists(rules, read_basket(basket), context, knn_for(rules.trained, "basket"))


def _lists(
    rules: ListRules, histories: Histories, context: lookup.Context, knn: ItemToItem | None = None
) -> tuple[pd.DataFrame, list[Finding]]:
    trained = rules.trained
    queries = trained.keys(np.full(len(histories.each), UNKNOWN), context=context)
    visitors = _visitors(trained, histories, trained.history.rankable if knn else trained.scorable)
    every = [_picks(trained, *each) for each in zip(visitors, queries, strict=True)]
    personal, blocks = np.zeros(len(every), bool), []
    for n, (visitor, picks) in enumerate(zip(visitors, every, strict=True)):
        with torch.no_grad():
            own = _logits(trained, picks, knn) if len(picks.items) else None
        personal[n] = own is not None
        logits = np.array([rules.logits_for_anyone if own is None else own], np.float32)
        entries = rules.cut(logits, _excluded(rules, visitor, histories.is_basket))
        blocks.append(entries._replace(query=entries.query + n))
    users = None if histories.users is None else np.array(histories.users, object)
    entries = Entries.joined(blocks)
    rules.take_note(entries, len(every))
    lists = as_frame(trained, entries, rules.marks_new, users, personal)
    if knn:
        lists["score"] = entries.score.astype(float)  # votes, which are in no rating's units
        lists["answered_by"] = KNN if personal.all() else trained.key
    return lists, histories.warnings


def _excluded(rules: ListRules, visitor: Visitor, is_basket: bool) -> sparse.csr_array | None:
    """bool [1, items]."""
    trained, (history, codes, weights) = rules.trained, visitor
    if rules.exclude == "nothing":
        return None
    wanted = weights > 0
    if rules.exclude == "judged" and trained.exclusions.lists_repeats and not is_basket:
        is_dislike = "rating" in trained.scale.task.dislikes and ~np.isnan(history.ratings)
        wanted &= is_dislike & ~_is_positive(trained, history, weights)
    if history.events is not None:
        dislikes = [event_kinds.is_dislike(str(event)) for event in history.events]
        wanted |= (weights == 0) & np.array(dislikes, bool)
    items = np.unique(codes[wanted & (codes != UNKNOWN)])
    shape = 1, trained.model.item_count
    return sparse.csr_array((np.ones(len(items), bool), items, [0, len(items)]), shape)


def _visitors(trained: TrainedModel, histories: Histories, usable: np.ndarray) -> list[Visitor]:
    """A basket may hold something newer than the model, which must not cost the visitor a list."""
    visitors, unknown, untrained = [], dict[str, None](), dict[str, None]()
    for history in histories.each:
        ids, own = lookup.find(history.items, trained.catalogue.item_codes)
        unknown |= dict.fromkeys(ids[own == UNKNOWN])
        untrained |= dict.fromkeys(ids[(own != UNKNOWN) & ~usable[own]])
        visitors.append(Visitor(history, own, _event_weights(trained, history)))
    if unknown:  # to this model, though the item table may have them
        every = trained.catalogue.with_every_item.item_codes
        untrained |= {item: None for item in unknown if item in every}
        unknown = {item: None for item in unknown if item not in every}
    given = "basket" if histories.is_basket else "history"
    if unknown:
        missing = lookup.no_such_items(list(unknown), trained.catalogue)
        histories.warnings.append(ListNote.NOT_IN_HISTORY(given=given, missing=missing))
    if untrained:
        histories.warnings.append(ListNote.UNTRAINED_HISTORY(given=given, items=list(untrained)))
    return visitors


def _event_weights(trained: TrainedModel, history: History) -> np.ndarray:
    if history.events is None:
        return np.ones(len(history.items), np.float32)
    if not (weights := trained.event_weights):
        raise InputError(
            "This model knows no kinds of event. Leave the histories' event column out."
        )
    kinds = {
        each: event_kinds.find_kind(str(each), list(weights), "The history")
        for each in set(history.events)
    }
    return np.array([weights[kinds[each]] for each in history.events], np.float32)


def _is_positive(trained: TrainedModel, history: History, weights: np.ndarray) -> np.ndarray:
    """As in training. With no threshold, that is all but a no or a zero."""
    (low, _, high), threshold = trained.ratings, trained.scale.task.threshold
    least = min(low, ABOVE_ZERO) if threshold is None else threshold
    values = weights if low == high and history.events is not None else history.ratings
    return ~(values < np.float32(least)) & (weights > 0)


def _picks(trained: TrainedModel, visitor: Visitor, query: np.ndarray) -> Picks:
    history, codes, weights = visitor
    (low, liked_from, high), task = trained.ratings, trained.scale.task
    ratings, usable = history.ratings, trained.can_score_items(codes)
    if task.ranks:
        liked = _is_positive(trained, history, weights)[usable]
        usual = trained.usual_event_weight if history.events is not None else None
        scaled = weights[usable] / usual if usual else 1.0
        ages = 0.0 if history.ages is None else history.ages[usable]
        timing = ages, history.ended
        return Picks(codes[usable], ratings[usable], liked, trained.scale, query, scaled, *timing)
    if (outside := (ratings < low) | (ratings > high)).any():
        raise InputError(
            f"Ratings in this data run from {low:g} to {high:g}; got {ratings[outside][0]:g}."
        )
    usable &= (weights > 0) & ~history.is_unrated
    like = high - LIKE_BELOW_TOP * (high - liked_from)
    last = np.sort(len(codes) - 1 - np.unique(codes[::-1], return_index=True)[1])
    kept = last[usable[last]]  # of two ratings for one item, the later stands
    ratings = np.nan_to_num(ratings[kept], nan=like)
    return Picks(codes[kept], ratings, ratings >= liked_from, trained.scale, query)


def _logits(trained: TrainedModel, picks: Picks, knn: ItemToItem | None) -> np.ndarray | None:
    if knn:
        return knn.new_user(picks)
    if isinstance(trained.model, EmbeddingModel):
        return fold_in(trained.model, picks)
    return trained.scorer.new_user(picks)
