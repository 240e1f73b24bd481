"""A well-known tutorial's falling loss, beside the loss of learning nothing."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import entr

from recsys_core.data.dataset import Dataset, Summary
from recsys_core.experiments.request import Request
from recsys_core.lessons.lesson import Lesson, Results, Steps
from recsys_core.readers.builtin.names import toy
from recsys_core.readers.loading import load
from recsys_core.splits.protocol import Protocol
from recsys_core.store.datasets import DatasetStore
from recsys_core.tasks import Rating

PUBLISHED_FIRST, PUBLISHED_LAST = 0.6988, 0.6923
CHANCE = math.log(2)
SETTINGS = {"learning_rate": 1e-4, "batch_size": 1, "epochs": 10, "patience": 0, "l2": 0.0}
LARGER_STEPS = {"learning_rate": 0.01, "batch_size": 16}
NOTABLE_SHARE = 0.05


@cache
def structured_matrix() -> Dataset:
    """The toy's own ratings, dealt out so that generous users and good items get the high ones."""
    ratings, random = toy(), np.random.default_rng(0)
    appeal = random.normal(size=(len(ratings), 1)) + random.normal(size=ratings.shape[1])
    dealt = np.sort(ratings, axis=None)[appeal.ravel().argsort().argsort()]
    data = load(dealt.reshape(ratings.shape))
    return replace(data, summary=replace(data.summary, name="toy with structure"))


def floor() -> float:
    """The loss of recalling every scaled rating perfectly."""
    targets = (toy() - 1) / 4
    return float(np.mean(entr(targets) + entr(1 - targets)))


class ToyNCF(Lesson):
    question = "The loss went down. Did the model learn anything?"
    explanation = (
        "A popular tutorial trains this network on a 50 × 50 matrix of **random** ratings, one "
        "example at a time for 10 epochs, and shows its loss falling. But always answering 0.5 "
        "already scores ln 2, and recalling the matrix perfectly would score far lower. We run "
        "it exactly as set up there. Then we give the same network the same ratings, rearranged "
        "so that there is something to learn, at the same pace and with larger steps."
    )
    takes_own_data = False
    source = "toy"
    drawn = 0

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        every_row = Protocol(Rating(), split="none")
        random = Request(data, every_row, (), SETTINGS)
        structured = replace(random, data=datasets.add(structured_matrix()))
        return {
            "Random ratings": random.plan("toy-ncf"),
            "Ratings with structure": structured.plan("toy-ncf"),
            "With structure, larger steps": structured.plan("toy-ncf", **LARGER_STEPS),
        }

    def guides(self) -> dict[str, float]:
        return {"ln 2: always answer 0.5": CHANCE, "Floor: perfect recall": floor()}

    def conclusion(self, results: Results, data: Summary) -> str:
        random, slow, fast = ([p["train_loss"] for p in r.curve] for r in results.values())

        def learned(losses: list[float]) -> float:
            return max(0.0, (CHANCE - losses[-1]) / (CHANCE - floor()))

        verdict = "almost nothing" if learned(random) < NOTABLE_SHARE else "part of the matrix"
        blame = "the data, not the network" if learned(fast) > 0.5 else "the network as well"
        first = next(p for p in results["Random ratings"].curve if p["epoch"] == 1)["train_loss"]
        answer = "No." if learned(random) < NOTABLE_SHARE else "Only by rote."
        return (
            f"{answer} On random ratings the loss goes from {first:.4f} to {random[-1]:.4f} "
            f"(published: {PUBLISHED_FIRST} to {PUBLISHED_LAST}). That is {learned(random):.1%} "
            f"of the way from ln 2 = {CHANCE:.4f} to the floor of {floor():.3f}: it has learned "
            f"{verdict}. With structure the same set-up gets {learned(slow):.0%} of the way, and "
            f"with larger steps {learned(fast):.0%}, so the limit was {blame}."
        )
