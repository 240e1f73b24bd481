"""Users and items with few ratings, and what features recover for them."""

from collections.abc import Callable, Mapping
from statistics import fmean

import pandas as pd

from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError
from recsys_core.evaluation import slices
from recsys_core.experiments.lessons.lesson import Lesson, Result, Steps, usable_features
from recsys_core.serving.weights import read_test_outcomes
from recsys_core.store.datasets import DatasetStore
from recsys_core.tasks.metrics import direction

SIDES: dict[str, Callable[..., pd.DataFrame]] = {
    "users": slices.by_user_activity,
    "items": slices.by_item_popularity,
}
FEWEST_ROWS = 30


class ColdStart(Lesson):
    question = "What happens to users and items with few or no ratings?"
    explanation = (
        "A model that knows only ids must learn each vector from that user's or item's own "
        "ratings. With few it learns little, and with none it can only guess the average. "
        "**Features**, such as a customer's age or a product's category, are shared, so what is "
        "learned from others carries over. FM pairs them up; a two-tower model builds each "
        "side's vector out of them."
    )
    source = "shop:30000"

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        features = usable_features(data)
        if not features:
            raise InputError("This lesson needs features. Load a user or an item table too.")
        request = self.request(data)
        return {
            "MF, ids only": request.plan("mf"),
            "FM with features": request.plan("fm", features=features),
            "Two-tower with features": request.plan("two-tower", features=features),
        }

    def conclusion(self, results: Mapping[str, Result], data: Summary) -> str:
        ids_only = next(iter(results.values()))
        label = ids_only.run.plan.protocol.task.slice_metric.label
        sentences, gains = [], []
        for side in SIDES:
            tables = [_slices(result, side) for result in results.values()]
            if len(tables[0]) < 2:
                continue
            rare, common = ([table["value"].iloc[n] for table in tables] for n in (0, -1))
            counts = tables[0]["slice"].iloc[0].partition(" ")[0]
            sentences.append(
                f"For {side} with {counts} training rows, ids alone give {label} {rare[0]:.3f}, "
                f"against {common[0]:.3f} for the busiest. With features, FM gives "
                f"{rare[1]:.3f} and two-tower {rare[2]:.3f}."
            )
            sign = direction(ids_only.metric)
            gains.append([max(sign * (v - own[0]) for v in own[1:]) for own in (rare, common)])
        if not any(result.against(ids_only, 2) > 0 for result in results.values()):
            answer = "Over all test rows, features bring no clear gain on this data."
        elif gains and fmean(rare - common for rare, common in gains) > 0:
            answer = "Features clearly help, and most where ratings are fewest."
        else:
            answer = "Features clearly help, but no more where ratings are few."
        return " ".join([answer, *sentences])


def _slices(result: Result, side: str) -> pd.DataFrame:
    plan, store = result.run.plan, result.store
    outcomes = read_test_outcomes(store.weights_path(result.run.id))
    table = SIDES[side](
        outcomes, store.datasets.split(plan.dataset, plan.protocol), plan.protocol.task
    )
    return table[table["rows"] >= FEWEST_ROWS]
