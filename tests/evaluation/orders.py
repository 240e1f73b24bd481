"""A shop's log with repeats, prices and orders."""

import numpy as np
import pandas as pd

VALID_FROM, TEST_FROM = "2024-03-01", "2024-03-25"
CUTOFFS = {"cutoff": VALID_FROM, "test_cutoff": TEST_FROM}


def shop_log(seed=0, users=300, items=60, days=110, orders=2400, skew=0.6):
    """Each customer keeps to one of six aisles. Some order far more often than others."""
    random = np.random.default_rng(seed)
    eagerness, prices = random.lognormal(0, skew, users), random.lognormal(1, 1, items).round(2)
    buyer = random.choice(users, orders, p=eagerness / eagerness.sum())
    second = random.integers(days * 86_400, size=orders)
    order = np.arange(orders).repeat(random.integers(1, 4, orders))
    own = buyer[order] % 6 + 6 * random.integers(items // 6, size=len(order))
    item = np.where(random.random(len(order)) < 0.8, own, random.integers(items, size=len(order)))
    return pd.DataFrame(
        {
            "invoice": [f"A{number}" for number in order],
            "user": [f"C{number}" for number in buyer[order]],
            "item": [f"P{number}" for number in item],
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(second[order], "s"),
            "price": prices[item],
            "quantity": random.integers(1, 6, len(order)),
        }
    )
