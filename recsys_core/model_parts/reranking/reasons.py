"""Why the reranker lists an item: the facts behind its columns, the weightiest first."""

from collections.abc import Sequence

import numpy as np

from recsys_core.contract.abilities import Reasons
from recsys_core.model_parts.reranking.first_stage import FirstStage
from recsys_core.model_parts.reranking.habits import OF_PAIR, Habits
from recsys_core.model_parts.reranking.trends import SHARE_IN_HORIZON, SHARE_IN_LONG_RUN
from recsys_core.model_parts.reranking.two_stages import BY_FEATURES, LEAST_LOGIT, TwoStages
from recsys_core.scoring.scorers import score
from recsys_core.splits.periods import date_text
from recsys_core.splits.split import ITEM, USER
from recsys_core.text.finding import Finding
from recsys_core.text.reasons import About, Reason, duration

MOST_LINKS = 2
RISE = 1.25
EARLIEST_DATE = 1e8  # seconds. A smaller time is a count from some start, and no date


def reasons_for(model: TwoStages, key: np.ndarray, titles: Sequence[str]) -> Reasons:
    stage, item = model.stage, key[ITEM]
    habits = stage.habits.take(key[None, USER])
    if not stage.sold[item] and BY_FEATURES in stage.links:
        return Reasons([Reason.NEW_ITEM(), *_by_features(model, habits, item, titles)], {})
    if score(model, key[None])[0] < LEAST_LOGIT:
        is_repeat = not model.task.lists_repeats and item in habits.items
        return Reasons([Reason.NO_REPEATS() if is_repeat else Reason.NO_CANDIDATE()], {})
    table = stage.table(habits, key[None])
    start, values = model.contributions(table.columns[table.item == item][0])
    parts = dict.fromkeys(table.about, 0.0)
    for about, value in zip(table.about, values, strict=True):
        parts[about] += value
    parts = dict(sorted(parts.items(), key=lambda part: -part[1]))
    linked = [titles[n] for n in _linked(stage, list(stage.links), habits, item)]
    facts = {
        About.LINKS: Reason.LINKED(titles=linked) if linked else None,
        About.SALES: _sales(stage, item),
        About.FEATURES: Reason.SUITS(),
    }
    said = [fact for about, value in parts.items() if value > 0 and (fact := facts.get(about))]
    found = [*_habit(habits, item, model.item_count), *said] or [Reason.LITTLE()]
    found += [Reason.ANY_EVENT()] if model.history.weights is not None else []
    found += [Reason.UNDATED()] if stage.has_undated else []
    found += [Reason.AS_OF(date=date_text(stage.now)[:10])] if stage.now > EARLIEST_DATE else []
    return Reasons(found, parts, start)


def _by_features(
    model: TwoStages, habits: Habits, item: int, titles: Sequence[str]
) -> list[Finding]:
    if not model.encoding.described[item]:
        return [Reason.UNDESCRIBED()]
    linked = _linked(model.stage, [BY_FEATURES], habits, item)
    return [Reason.BY_FEATURES(titles=[titles[n] for n in linked])] if linked else []


def _habit(habits: Habits, item: int, item_count: int) -> list[Finding]:
    (row,) = habits.of_pairs(np.zeros(1, int), np.array([item]), item_count)
    times, last, interval = (row[OF_PAIR.index(name)] for name in ("times", "last", "interval"))
    if times > 1:
        return [Reason.REPEATED(times=int(times), last=duration(last), interval=duration(interval))]
    return [Reason.ONCE(last=duration(last))] if times == 1 else []


def _sales(stage: FirstStage, item: int) -> Finding | None:
    share, before = stage.trends[item, [SHARE_IN_HORIZON, SHARE_IN_LONG_RUN]].tolist()
    kind = Reason.RISING if share > RISE * before else Reason.SELLING
    return kind(window=duration(stage.horizon), share=share) if share else None


def _linked(stage: FirstStage, sources: list[str], habits: Habits, item: int) -> list[int]:
    """The user's other items that add most to these models' scores, each model counting alike."""
    added = np.zeros(len(habits.items))
    for source in sources:
        weights = stage.links[source].weights(habits.items, np.array([item]))[:, 0].clip(0)
        weights *= habits.weights("long_run") * (habits.items != item)
        added += weights / (weights.sum() or 1)
    best = np.argsort(-added, kind="stable")[:MOST_LINKS]
    return habits.items[best[added[best] > 0]].tolist()
