"""How often something is said to beat the baseline, on logs whose items are pure chance.

python -m benchmarks.chance [TRIALS [MODEL ...]]

Named models race in place of the usual ones, on the shapes that are ranked, whose items get titles.
For the reranker, a shape with no times gets random ones.
"""

import os
import sys
from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import recsys_core as rc

USERS, ITEMS, EACH, DAYS = 150, 80, 10, 90
START = pd.Timestamp("2024-01-01")
STEPS = np.array(["view", "addtocart", "transaction"])
ADJECTIVES = ("red", "blue", "small", "large", "vintage", "wooden", "glass", "paper")
NOUNS = ("mug", "lamp", "bag", "clock", "candle", "box", "card", "bowl", "frame", "jar")
Random = np.random.Generator


def pairs(random: Random, skew: float = 0) -> pd.DataFrame:
    """Every user draws from the same urn, in which `skew` makes some items commoner."""
    chances = np.arange(1, ITEMS + 1.0) ** -skew
    drawn = random.choice(ITEMS, (USERS, EACH), p=chances / chances.sum())
    frame = pd.DataFrame({"user": np.arange(USERS).repeat(EACH), "item": drawn.ravel()})
    return frame.drop_duplicates(ignore_index=True)


def timed(random: Random, skew: float = 0) -> pd.DataFrame:
    return with_times(pairs(random, skew), random)


def with_times(frame: pd.DataFrame, random: Random) -> pd.DataFrame:
    return frame.assign(time=START + pd.to_timedelta(random.integers(DAYS, size=len(frame)), "D"))


def funnel(random: Random, gap: str = "min") -> pd.DataFrame:
    """Each view may lead to a basket, and that to a purchase."""
    frame = timed(random)
    frame = frame.loc[frame.index.repeat(random.choice([1, 1, 2, 3], len(frame)))]
    step = frame.groupby(level=0).cumcount().to_numpy()
    later = frame["time"] + pd.to_timedelta(step, gap)  # type: ignore[call-overload]
    return frame.assign(event=STEPS[step], time=later).reset_index(drop=True)


def staples(random: Random, is_steady: bool = False) -> pd.DataFrame:
    """Each user buys their own few items up to seven times each, or at one steady rate."""
    frame = pairs(random).groupby("user").head(4)
    counts = random.poisson(4, len(frame)) if is_steady else random.integers(1, 8, len(frame))
    return with_times(frame.loc[frame.index.repeat(counts)].reset_index(drop=True), random)


def with_device(frame: pd.DataFrame, random: Random) -> pd.DataFrame:
    return frame.assign(device=random.choice(["phone", "tablet", "desktop", "tv"], len(frame)))


def with_titles(frame: pd.DataFrame, random: Random) -> pd.DataFrame:
    titles = random.permutation(
        [f"{adjective} {noun}" for adjective in ADJECTIVES for noun in NOUNS]
    )
    return frame.assign(title=titles[frame["item"]])


def impressions(random: Random) -> pd.DataFrame:
    frame = timed(random)
    frame = frame.loc[frame.index.repeat(3)].reset_index(drop=True)
    return frame.assign(clicked=(random.random(len(frame)) < 0.2).astype(int))


def with_column(random: Random, name: str, values: Sequence[float]) -> pd.DataFrame:
    frame = timed(random)
    return frame.assign(**{name: random.choice(values, len(frame))})


def stars(random: Random) -> pd.DataFrame:
    """Many, and few for each user: there biases fit the most noise, and the least gap is clear."""
    users, items = np.divmod(random.choice(4000 * 1000, 40_000, replace=False), 1000)
    return pd.DataFrame({"user": users, "item": items, "rating": random.integers(1, 6, 40_000)})


Shape = tuple[Callable[[Random], pd.DataFrame], dict[str, Any], dict[str, Any]]
# By name: the rows, the options of `load`, and those of `compare`.
SHAPES: dict[str, Shape] = {
    "pairs": (pairs, {}, {}),
    "pairs, with context": (lambda r: with_device(pairs(r), r), {}, {"features": "all"}),
    "timed, with best-sellers": (lambda r: timed(r, skew=1), {}, {}),
    "funnel": (funnel, {}, {}),
    "funnel over days, with context": (
        lambda r: with_device(funnel(r, "D"), r),
        {},
        {"features": "all"},
    ),
    "funnel with no times": (lambda r: funnel(r).drop(columns="time"), {}, {}),
    "repeats": (staples, {}, {}),
    "repeats, with context": (lambda r: with_device(staples(r), r), {}, {"features": "all"}),
    "impressions": (impressions, {}, {}),
    "returns": (lambda r: with_column(r, "quantity", [-1, 1, 1, 2, 6]), {}, {}),
    "amounts": (lambda r: with_column(r, "plays", [1, 2, 40]), {"rating_column": "plays"}, {}),
    "unrated and disliked": (
        lambda r: with_column(r, "rating", [0, 0, 0, 1, 2, 3, 4, 5]),
        {"unrated": 0},
        {"task": "ranking", "threshold": 3},
    ),
    "stars": (stars, {}, {"task": "rating"}),
    "steady repeats": (lambda r: staples(r, is_steady=True), {}, {}),
}
MODELS = {
    "ranking": ("mf", "two-tower", "ease"),
    "like": ("mf", "fm", "nfm"),
    "rating": ("mf", "mlp", "nfm"),
}


NOT_RANKED = ("impressions", "stars")


def beats_baseline(shape: str, seed: int, named: Sequence[str] = ()) -> bool:
    make, reading, training = SHAPES[shape]
    rows = make(random := np.random.default_rng([seed, list(SHAPES).index(shape)]))
    if "reranker" in named and "time" not in rows:
        rows = with_times(rows, random)
    data = rc.load(with_titles(rows, random) if named else rows, **reading)
    models = (
        named
        or MODELS[
            training.get("task", "like" if data.summary.value_kind == "binary" else "ranking")
        ]
    )
    sizes = {} if named else {"factors": 16, "batch_size": 256}
    result = rc.compare(data, models, device="cpu", **sizes, **training)
    assert set(result.table["status"]) == {"finished"}, result.table["flags"]
    return any(standing.beats_baseline for standing in result.verdict.standings)


def main(trials: int, named: Sequence[str]) -> None:
    for shape in (shape for shape in SHAPES if not (named and shape in NOT_RANKED)):
        with TemporaryDirectory(ignore_cleanup_errors=True) as home:
            os.environ["RECSYS_HOME"] = home
            wins = sum(beats_baseline(shape, seed, named) for seed in range(trials))
        print(f"{shape}: {wins} of {trials}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100, sys.argv[2:])
