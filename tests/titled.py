"""A log in which each user keeps to one kind of product, which only the titles tell."""

import numpy as np
import pandas as pd

ENGLISH = ("teapot", "lantern", "skillet", "hammock"), ("red", "old", "tiny", "wide", "plain")
JAPANESE = (
    ("急須", "ランタン", "フライパン", "ハンモック"),
    ("赤い", "古い", "小型", "幅広", "無地"),
)
ITEMS, FIRST_NEW = 60, 48
CUTS = {"cutoff": "2024-03-01", "test_cutoff": "2024-03-16"}


def title(item, words=ENGLISH):
    kinds, looks = words
    return (" " if words is ENGLISH else "").join([looks[item % 5], kinds[item % 4], str(item)])


def titled_log(words=ENGLISH):
    """User n takes the items n modulo 4. Those from FIRST_NEW first occur in the test period."""
    random, rows = np.random.default_rng(0), []
    for user in range(80):
        old = random.choice(np.arange(user % 4, FIRST_NEW, 4), 6, replace=False)
        new = random.choice(np.arange(FIRST_NEW + user % 4, ITEMS, 4))
        days = [*random.integers(60, size=5), 65, 80]
        rows += [(user, item, day) for item, day in zip([*old, new], days, strict=True)]
    users, items, days = np.transpose(rows)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    log = pd.DataFrame({"user": users, "item": items, "time": times})
    return log.assign(Description=[title(item, words) for item in items])
