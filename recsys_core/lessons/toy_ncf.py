"""A well-known tutorial's falling loss, beside the loss of learning nothing."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import entr

from recsys_core.data.dataset import Dataset, Summary
from recsys_core.experiments.request import Request
from recsys_core.lessons.lesson import Lesson, Steps
from recsys_core.lessons.results import Results
from recsys_core.readers.builtin.names import toy
from recsys_core.readers.loading import load
from recsys_core.splits.protocol import Protocol
from recsys_core.store.datasets import DatasetStore
from recsys_core.tasks import Rating

PUBLISHED_FIRST, PUBLISHED_LAST = 0.6988, 0.6923
CHANCE = math.log(2)
SETTINGS = {"learning_rate": 1e-4, "batch_size": 1, "epochs": 10, "patience": 0, "l2": 0.0}
LARGER_STEPS = {"learning_rate": 0.01, "batch_size": 16}
NOTABLE_SHARE, MOST_SHARE = 0.05, 0.5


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
        "so that there is something to learn, and try both matrices with larger steps too."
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
            "Random, larger steps": random.plan("toy-ncf", **LARGER_STEPS),
            "With structure, larger steps": structured.plan("toy-ncf", **LARGER_STEPS),
        }

    def guides(self) -> dict[str, float]:
        return {"ln 2: always answer 0.5": CHANCE, "Floor: perfect recall": floor()}

    def conclusion(self, results: Results, data: Summary) -> str:
        published = results["Random ratings"].whole_epochs
        random, slow, fast_random, fast = (
            max(0.0, (CHANCE - result.curve[-1]["train_loss"]) / (CHANCE - floor()))
            for result in results.values()
        )
        answer, verdict = ("No.", "almost nothing")
        if random >= NOTABLE_SHARE:
            answer, verdict = "Only by rote.", "part of the matrix"
        return (
            f"{answer}\nOn random ratings the loss goes from {published[0]['train_loss']:.4f} to "
            f"{published[-1]['train_loss']:.4f} (published: {PUBLISHED_FIRST} to "
            f"{PUBLISHED_LAST}). That is {random:.1%} of the way from ln 2 = {CHANCE:.4f} to the "
            f"floor of {floor():.3f}: it has learned {verdict}. With structure alone it gets "
            f"{slow:.0%} of the way, with larger steps alone {fast_random:.0%}, and with both "
            f"{fast:.0%}. {_what_it_takes(random, slow, fast_random, fast)}"
        )


def _what_it_takes(neither: float, structure: float, steps: float, both: float) -> str:
    """From the share of the way that each run got."""
    if neither > MOST_SHARE:
        return "So it needs neither to get most of the way."
    shares = {"structure": structure, "larger steps": steps}
    if enough := [name for name, share in shares.items() if share > MOST_SHARE]:
        return f"So the network gets most of the way once it has {' or '.join(enough)}."
    if both > MOST_SHARE:
        return "So the network can learn, but it needs both."
    return "So even with both, this network does not get most of the way."
