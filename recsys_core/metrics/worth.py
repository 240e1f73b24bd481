"""What lists are worth: the held-out purchases that they anticipated, for the average user.

Nobody was shown these lists, so no figure here is a sale that they made.
"""

import numpy as np

from recsys_core.metrics.lists import Lists, Places, hit_by_user
from recsys_core.metrics.metric import Estimate, mean_of, metric


@metric("Value", "The value of a user's held-out purchases that their list held.", most=np.inf)
def value(lists: Lists) -> Estimate | None:
    values = value_by_user(lists)
    return None if values is None else mean_of(values)


def value_by_user(lists: Lists) -> np.ndarray | None:
    if not (bought := lists.purchases) or bought.value is None:
        return None
    return _listed(lists, bought.row, bought.value)


@metric("Anticipated", "The listed items that a user went on to buy or choose.", most=np.inf)
def anticipated(lists: Lists) -> Estimate | None:
    if not (bought := lists.purchases):
        return None
    return mean_of(_listed(lists, np.unique(bought.row)))


@metric("Orders", "A user's held-out orders that hold a listed item.", most=np.inf)
def orders(lists: Lists) -> Estimate | None:
    if not (bought := lists.purchases) or bought.order is None:
        return None
    order, row = np.unique([bought.order, bought.row], axis=1)
    _, first, order = np.unique(order, return_index=True, return_inverse=True)
    # Each order is judged as a user would be, so that tied scores count in the same way.
    by_order = Lists(lists.k, order, Places(*(each[row] for each in lists.places)))
    return mean_of(lists.by_user(lists.user[row[first]], hit_by_user(by_order)))


@metric("First-time", "The listed items that a user bought for the first time.", most=np.inf)
def first_time(lists: Lists) -> Estimate | None:
    if not (bought := lists.purchases) or bought.is_first is None:
        return None
    return mean_of(_listed(lists, np.unique(bought.row[bought.is_first])))


@metric("First-time value", "The value of those first-time purchases.", most=np.inf)
def first_time_value(lists: Lists) -> Estimate | None:
    if not (bought := lists.purchases) or bought.is_first is None or bought.value is None:
        return None
    return mean_of(_listed(lists, bought.row, bought.value * bought.is_first))


def _listed(lists: Lists, rows: np.ndarray, amounts: np.ndarray | float = 1.0) -> np.ndarray:
    """[users]: the sum of the amounts of those held-out items that are in the lists."""
    return lists.by_user(lists.user[rows], lists.places.chance_listed(lists.k)[rows] * amounts)
