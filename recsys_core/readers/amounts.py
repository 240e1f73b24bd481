"""What a column of money stands for: one unit, a whole line, a whole order, or none of them.

Each test looks at `lines`: purchases, with their user, item and `basket`, a code for each order.
"""

import numpy as np
import pandas as pd

MOST_SHARE, CLEAR_SHARE = 0.8, 0.2
FEWEST_CASES = 10
MOST_UNITS = 100


def is_price_times_quantity(lines: pd.DataFrame) -> bool:
    """Whether the price follows the quantity. A unit's price stays with its item instead."""
    lines = lines[(lines["price"] > 0) & (lines["quantity"] > 0)].sort_values(["item", "quantity"])
    price, quantity = lines["price"].to_numpy(), lines["quantity"].to_numpy()
    pairs = (np.diff(lines["item"]) == 0) & (np.diff(quantity) != 0)
    if pairs.sum() < FEWEST_CASES:
        return False
    # Real prices change over time and with the quantity, so neither share need be near 1.
    follows, stays = (
        np.isclose(each[1:], each[:-1], rtol=0.01)[pairs].mean()
        for each in (price / quantity, price)
    )
    return bool(follows > max(CLEAR_SHARE, 3 * stays))


def amount_is_quantity(lines: pd.DataFrame) -> bool:
    """Small whole numbers say how many, unless they are whole prices times a number of units."""
    lines = lines[lines["amount"] > 0]
    if lines.empty or (lines["amount"] % 1).any() or lines["amount"].median() > MOST_UNITS:
        return False
    if "price" not in lines:
        return True
    amounts, prices = (lines[name][lines["price"] > 0] for name in ("amount", "price"))
    if (prices % 1 > 0).mean() > 0.5 or (amounts < prices / 2).mean() > CLEAR_SHARE:
        return True
    is_varied = min(amounts.nunique(), prices.nunique()) > 1
    return bool(is_varied and amounts.rank().corr(prices.rank()) < CLEAR_SHARE)


def amount_fits_price(lines: pd.DataFrame) -> bool:
    """Give or take a discount or a tax. With no quantity, it may be any number of units."""
    lines = lines[(lines["price"] > 0) & (lines["amount"] > 0)]
    if lines.empty:
        return True
    ratios = lines["amount"] / lines["price"]
    if "quantity" not in lines:
        return bool((ratios >= 0.5).mean() >= MOST_SHARE)
    return bool((ratios / lines["quantity"].fillna(1)).between(0.3, 1.5).mean() >= MOST_SHARE)


def amount_is_of_order(lines: pd.DataFrame, is_called_so: bool) -> bool:
    """An order's total stands on each of its lines, or on one of them alone.

    Lines are also alike where all goods cost the same, but then an item keeps its amount.
    """
    several = lines[lines.groupby("basket")["item"].transform("nunique") > 1]
    if not _is_steady(several, "basket"):
        return False
    filled = several.dropna(subset="amount")
    if is_called_so or filled["basket"].is_unique:
        return True
    return lines["amount"].nunique() > 1 and not _is_steady(filled, "item")


def amount_is_of_user(lines: pd.DataFrame) -> bool:
    """As a customer's spending so far is: the same in all their orders, whatever those hold."""
    firsts = lines.dropna(subset="amount").drop_duplicates("basket")
    is_enough = firsts["user"].duplicated().sum() >= FEWEST_CASES
    return bool(is_enough) and _is_steady(firsts, "user") and not _is_steady(firsts, "item")


def shared_out(amounts: np.ndarray, baskets: np.ndarray) -> np.ndarray:
    """Each order's total in equal parts among its lines."""
    frame = pd.DataFrame({"basket": baskets, "amount": amounts})
    totals = frame.drop_duplicates().groupby("basket")["amount"].sum(min_count=1).to_numpy()
    return (totals / np.bincount(baskets))[baskets]


def _is_steady(lines: pd.DataFrame, owner: str) -> bool:
    """Whether most owners with several rows have one value in them all."""
    groups = lines.groupby(owner)["amount"]
    values = groups.nunique()[groups.size() > 1]
    return bool(len(values := values[values > 0]) and (values == 1).mean() >= MOST_SHARE)
