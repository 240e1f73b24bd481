"""Users and items with few ratings, and what features and text recover for them."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Dataset, Summary
from recsys_core.data.feature_choice import safe_features
from recsys_core.data.schema import FieldType
from recsys_core.errors import InputError
from recsys_core.evaluation import slices
from recsys_core.evaluation.intervals import FEWEST_USERS, Measurement
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.request import Request
from recsys_core.lessons.lesson import Lesson, Steps
from recsys_core.lessons.results import Gap, Result, Results
from recsys_core.readers.loading import load
from recsys_core.readers.summary import make_dataset
from recsys_core.serving.weights import read_test_outcomes
from recsys_core.splits.holdout import TEST, TRAIN, VALID
from recsys_core.splits.protocol import possible_splits
from recsys_core.splits.split import ITEM, USER, Split
from recsys_core.store.datasets import DatasetStore
from recsys_core.text.phrases import with_and

SIDES: dict[str, Callable[..., pd.DataFrame]] = {
    "user": slices.by_user_activity,
    "item": slices.by_item_popularity,
}
FEWEST_ROWS = 30
NEW_SHARE, HELD_OUT_SHARE = 0.05, 0.1
BY_TEXT = "Content, with title"
OWN_RACE = "The run on text has a race of its own, in which it ranks under a split in time."
SHARED_RACE = "The runs also rank the new items among themselves."
LATE_SHARE = 0.1  # of the items, which go on sale in the last tenth of the year
COMPARISONS = 8  # four for each side
FARES = {
    -1: "get clearly worse predictions than the busiest",
    0: "do not fare clearly differently from the busiest",
    1: "get clearly better predictions than the busiest",
}
EXTRA = {
    1: ", and they gain clearly more than the busiest do",
    0: ", though they do not gain clearly more than the busiest do",
    -1: ", though the busiest gain clearly more",
}


@cache
def with_new_ids(source: str) -> Dataset:
    """With a split of its own, in which some users and items have test rows alone."""
    data, lots = load(source), np.random.default_rng(0)
    summary, rows = data.summary, data.coded
    shares = [1 - 2 * HELD_OUT_SHARE, HELD_OUT_SHARE, HELD_OUT_SHARE]
    part = lots.choice([TRAIN, VALID, TEST], len(rows), p=shares).astype(np.int8)
    for side, count in ("user", summary.users), ("item", summary.items):
        part[(lots.random(count) < NEW_SHARE)[rows[side]]] = TEST
    name, coded = f"{summary.name} with new users and items", rows.assign(part=part)
    return make_dataset(name, data.catalogue, coded, summary.value_kind, summary.notes, {})


@cache
def with_late_items(source: str) -> Dataset:
    """With its titles as a feature, and with some items whose rows are moved to the end."""
    data, lots = load(source), np.random.default_rng(0)
    summary, rows = data.summary, data.coded
    is_late = (lots.random(summary.items) < LATE_SHARE)[rows["item"]]
    last = rows["time"].max()
    time = rows["time"].mask(is_late, last - HELD_OUT_SHARE * (last - rows["time"]))
    name, catalogue = f"{summary.name} with late items", data.catalogue.with_titles()
    coded = rows.assign(time=time)
    return make_dataset(name, catalogue, coded, summary.value_kind, summary.notes, {})


class ColdStart(Lesson):
    question = "What happens to users and items with few or no ratings?"
    explanation = (
        "A model that knows only ids must learn each vector from that user's or item's own "
        "ratings. With few it learns little, and with none it learns nothing about them. "
        "**Features**, such as a customer's age or a product's category, are shared, so what is "
        "learned from others carries over. FM pairs them up; a two-tower model builds each "
        "side's vector out of them. On the generated shop, one user and one item in twenty "
        "are kept out of training altogether. **Text** is a feature too. A last run ranks "
        "products that have only just gone on sale, and knows nothing of them but their titles."
    )
    source = "shop:30000"
    drawn = 2

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        features = safe_features(data)
        if not features:
            raise InputError("This lesson needs features. Load a user or an item table too.")
        launches = data
        if data.source == {"source": self.source}:
            launches = datasets.add(with_late_items(self.source))
            data = datasets.add(with_new_ids(self.source))
        request = self.request(data)
        fm = request.plan("fm", features=features)
        return {
            # On ids MF is FM, so with FM's loss only the features differ.
            "MF, ids only": request.plan("mf", loss=fm.settings["loss"]),
            "FM with features": fm,
            "Two-tower with features": request.plan("two-tower", features=features),
        } | _by_text(launches)

    def slices(self, results: Results) -> dict[str, list[pd.DataFrame]]:
        return {side: [_table(result, side) for result in _sliced(results)] for side in SIDES}

    def conclusion(self, results: Results, data: Summary) -> str:
        """Each side gets its own answer, from the first and last of the slices that are drawn."""
        task = next(iter(results.values())).task
        gap = partial(Gap.between, task=task, comparisons=COMPARISONS, metric=task.metric)
        sentences, fares = [], dict[int, list[str]]()
        for side in SIDES:
            ids_only, fm, towers = (measured_slices(r, side) for r in _sliced(results))
            if len(ids_only) < 2:
                sentences.append(f"There are too few test rows to compare {side}s.")
                continue
            rare, *_, busy = ids_only
            handicap, gain = gap(ids_only[rare], ids_only[busy]), gap(fm[rare], ids_only[rare])
            fares.setdefault(handicap.sign, []).append(f"{side}s")
            # What the rarest gain beyond what the busiest do.
            extra = gap(fm[rare] - (fm[busy] - ids_only[busy]), ids_only[rare])
            busiest = f"the busiest {side}s' {ids_only[busy].value:.3f}"
            sentences.append(
                f"For {side}s with {'0' if rare == slices.COLD else rare} training rows, "
                f"{task.slice_metric.label} is {ids_only[rare].value:.3f} with ids alone, "
                f"{handicap.to(busiest)}. FM with features gives {fm[rare].value:.3f}, "
                f"{gain.to('ids alone')}{EXTRA[extra.sign] if gain.sign > 0 else ''}. Two-tower "
                f"gives {towers[rare].value:.3f}, {gap(towers[rare], fm[rare]).to('FM')}."
            )
        found = [f"new or rare {with_and(fares[s])} {FARES[s]}" for s in FARES if s in fares]
        answer = f"With ids alone, {', and '.join(found)}." if found else "These runs cannot say."
        sentences += [_of_new_items(results)] if BY_TEXT in results else []
        return "\n".join([answer, *sentences])


def _by_text(data: Summary) -> Steps:
    """Items can only be new under a split in time."""
    texts = [name for name, kind in data.features.items() if kind == FieldType.TEXT]
    if not texts or "time" not in possible_splits(data):
        return {}
    request = Request.of(data, {"task": "ranking", "split": "time"})
    return {BY_TEXT: request.plan("content", features=tuple(texts))}


def _sliced(results: Results) -> list[Result]:
    return [result for name, result in results.items() if name != BY_TEXT]


def _of_new_items(results: Results) -> str:
    """In the verdict's words, so that it is judged as on Compare."""
    last = results[BY_TEXT]
    runs = [
        r.run for r in results.values() if r.run.plan.protocol_key == last.run.plan.protocol_key
    ]
    verdict = Leaderboard.of(last.store, runs).verdict
    found = verdict.new_items.text if verdict and verdict.new_items else ""
    return f"{SHARED_RACE if runs[1:] else OWN_RACE} {found or 'No item was new in the test.'}"


def measured_slices(result: Result, side: str) -> dict[str, Measurement]:
    """Those that can be judged, each with an influence for every test user, so any two pair up."""
    outcomes, split = _tested(result)
    keys, found = split.test.keys, {}
    counts = split.final.user_counts if side == "user" else split.final.item_counts
    users = np.unique(keys[:, USER], return_inverse=True)[1]
    for label, rows in slices.slice_rows(counts[keys[:, USER if side == "user" else ITEM]]):
        estimate = result.task.slice_estimate(split.test.ratings[rows], outcomes[rows])
        if _can_be_judged(rows.sum(), len(np.unique(users[rows])), estimate.value):
            influence = np.bincount(users[rows], estimate.influence, users.max() + 1)
            found[label] = Measurement(estimate.value, influence)
    return found


def _table(result: Result, side: str) -> pd.DataFrame:
    table = SIDES[side](*_tested(result), result.task)
    return table[_can_be_judged(table["rows"], table["users"], table["value"])]


def _can_be_judged(rows: Any, users: Any, value: Any) -> Any:
    return (rows >= FEWEST_ROWS) & (users >= FEWEST_USERS) & np.isfinite(value)


def _tested(result: Result) -> tuple[np.ndarray, Split]:
    plan, store = result.run.plan, result.store
    outcomes = read_test_outcomes(store.weights_path(result.run.id))
    return outcomes, store.datasets.split(plan.dataset, plan.protocol)
