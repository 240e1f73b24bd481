"""Small generated logs, of each shape that changes what a list may hold."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2024-01-01")


def log(seed, users=60, items=50, each=10, repeats=False, newcomers=False):
    """Four groups of taste, over 100 days. Newcomers keep arriving, and stay for ten."""
    random, rows = np.random.default_rng(seed), []
    for user in range(users):
        chance = np.where(np.arange(items) % 4 == user % 4, 6.0, 1.0) / np.sqrt(
            1 + np.arange(items)
        )
        chosen = random.choice(items, each, replace=False, p=chance / chance.sum())
        chosen = random.choice(chosen[:4], each) if repeats else chosen
        days = random.random(each) * 100
        days = user / users * 90 + days / 10 if newcomers else days
        rows += [(f"u{user}", f"i{item}", day) for item, day in zip(chosen, days, strict=True)]
    table = pd.DataFrame(rows, columns=["user", "item", "time"])
    return table.assign(time=(START + pd.to_timedelta(table["time"], "D")).dt.round("s"))


def with_column(table, seed, **choices):
    random = np.random.default_rng([seed, 1])
    return table.assign(**{n: random.choice(values, len(table)) for n, values in choices.items()})
