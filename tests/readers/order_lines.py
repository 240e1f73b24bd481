"""A small shop's order lines, and what each is worth."""

import numpy as np
import pandas as pd

from recsys_core.data.purchases import orders_of, values_of

CORE = ["customer", "product", "time"]


def order_lines(orders=150, seed=0):
    """Each order has one to four products, whose prices are fixed."""
    random = np.random.default_rng(seed)
    prices = (random.lognormal(3, 1.5, 25) + 0.5).round(2)
    lines = [
        (f"N{number:04}", f"C{customer}", f"P{item}", number, prices[item], random.integers(1, 7))
        for number, customer in enumerate(random.integers(20, size=orders))
        for item in random.choice(25, random.integers(1, 5), replace=False)
    ]
    frame = pd.DataFrame(lines, columns=["order_id", *CORE, "price", "quantity"])
    return frame.assign(time=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["time"], "D"))


LINES = order_lines()
WORTH = (LINES["price"] * LINES["quantity"]).round(2)
ORDER_TOTALS = WORTH.groupby(LINES["order_id"]).transform("sum").round(2)


def values(data):
    return values_of(data.coded, data.summary)


def orders(data):
    return orders_of(data.coded, data.summary)


def said_of(data):
    """The kinds of its warnings."""
    return {warning.kind for warning in data.summary.notes.warnings}
