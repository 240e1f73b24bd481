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


def launches(seed, users=240, items=120, each=14):
    """A log and its item table. Products keep being launched, and users keep to one of four styles.

    The ids rise with the day of launch, and an earlier product sells more.
    """
    random, rows = np.random.default_rng(seed), []
    launch, style = np.linspace(-100, 98, items), random.integers(4, size=items)
    for user in range(users):
        days = random.random(each) * 100
        for day in days if user % 10 else 92 + days / 13:  # a tenth are newcomers
            chance = np.where(style == user % 4, 12.0, 1.0) * (launch <= day)
            chance *= np.where(day - launch < 20, 3, 1)
            rows.append((f"u{user}", f"i{random.choice(items, p=chance / chance.sum()):03}", day))
    table = pd.DataFrame(rows, columns=["user", "item", "time"])
    table["time"] = (START + pd.to_timedelta(table["time"], "D")).dt.round("s")
    about = {"item": [f"i{item:03}" for item in range(items)], "style": [f"s{n}" for n in style]}
    about["colour"] = list(random.choice(["red", "green", "blue"], items))
    return table, pd.DataFrame(about)
