"""Users and items with few ratings, and what features recover for them."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Dataset, Summary
from recsys_core.data.feature_choice import safe_features
from recsys_core.errors import InputError
from recsys_core.evaluation import slices
from recsys_core.lessons.lesson import Lesson, Result, Results, Steps
from recsys_core.readers.loading import load
from recsys_core.readers.summary import make_dataset
from recsys_core.serving.weights import read_test_outcomes
from recsys_core.splits.holdout import TEST, TRAIN, VALID
from recsys_core.store.datasets import DatasetStore
from recsys_core.text.phrases import with_and

SIDES: dict[str, Callable[..., pd.DataFrame]] = {
    "user": slices.by_user_activity,
    "item": slices.by_item_popularity,
}
FEWEST_ROWS = 30
NEW_SHARE, HELD_OUT_SHARE = 0.05, 0.1
CLEAR_SHARE = 0.01  # of the figure, for one slice's gain to count as larger than another's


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


class ColdStart(Lesson):
    question = "What happens to users and items with few or no ratings?"
    explanation = (
        "A model that knows only ids must learn each vector from that user's or item's own "
        "ratings. With few it learns little, and with none it can only guess the average. "
        "**Features**, such as a customer's age or a product's category, are shared, so what is "
        "learned from others carries over. FM pairs them up; a two-tower model builds each "
        "side's vector out of them. On the generated shop, one user and one item in twenty "
        "are kept out of training altogether."
    )
    source = "shop:30000"

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        features = safe_features(data)
        if not features:
            raise InputError("This lesson needs features. Load a user or an item table too.")
        if data.source == {"source": self.source}:
            data = datasets.add(with_new_ids(self.source))
        request = self.request(data)
        return {
            "MF, ids only": request.plan("mf"),
            "FM with features": request.plan("fm", features=features),
            "Two-tower with features": request.plan("two-tower", features=features),
        }

    def slices(self, results: Results) -> dict[str, list[pd.DataFrame]]:
        return {side: [_slices(result, side) for result in results.values()] for side in SIDES}

    def conclusion(self, results: Results, data: Summary) -> str:
        """Each side gets its own answer, from the slices that are drawn."""
        ids_only = next(iter(results.values()))
        metric = ids_only.run.plan.protocol.task.slice_metric
        sign, sentences, suffering = 1 if metric.higher_is_better else -1, [], []
        for side, tables in self.slices(results).items():
            if len(tables[0]) < 2:
                continue
            rare, common = ([table["value"].iloc[n] for table in tables] for n in (0, -1))
            first, *others = (
                max(sign * (value - own[0]) for value in own[1:])
                for own in zip(*(table["value"] for table in tables), strict=True)
            )
            margin = CLEAR_SHARE * abs(rare[0])
            if sign * (common[0] - rare[0]) > margin:
                suffering.append(f"{side}s")
            if first <= margin:
                gain = "Features bring them little or nothing"
            elif first > max(others) + margin:
                gain = f"Features help them more than any other {side}s"
            else:
                gain = f"Features help them, but no more than some other {side}s"
            rarest = tables[0]["slice"].iloc[0]
            counts = "0" if rarest == slices.COLD else rarest
            sentences.append(
                f"For {side}s with {counts} training rows, ids alone give {metric.label} "
                f"{rare[0]:.3f}, against {common[0]:.3f} for the busiest. {gain}: FM gives "
                f"{rare[1]:.3f} and two-tower {rare[2]:.3f}."
            )
        answer = "Here they fare no worse than the busiest."
        if suffering:
            answer = f"With ids alone, such {with_and(suffering)} get worse predictions."
        return " ".join([answer, *sentences])


def _slices(result: Result, side: str) -> pd.DataFrame:
    plan, store = result.run.plan, result.store
    outcomes = read_test_outcomes(store.weights_path(result.run.id))
    table = SIDES[side](
        outcomes, store.datasets.split(plan.dataset, plan.protocol), plan.protocol.task
    )
    return table[table["rows"] >= FEWEST_ROWS]
