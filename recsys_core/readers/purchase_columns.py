"""Which columns hold the price, the quantity, the amount, the order id and the currency.

Each is found by its name. It may have another use besides, as a count or a feature.
"""

import numpy as np
import pandas as pd

from recsys_core.cells.column_names import best_named, closeness, column_called, find_column, suits
from recsys_core.cells.ids import MISSING, read_ids
from recsys_core.data.read_options import NONE
from recsys_core.errors import InputError
from recsys_core.readers.rows import PURCHASE_ROLES, Rows
from recsys_core.text.reading import PurchaseNote

SAMPLE_ROWS = 200_000
ONE_USER_SHARE = 0.9
EXCLUSIVE_ROLES = ("user", "item", "time", "clock", "event", "title")


def find_purchase_columns(rows: Rows) -> dict[str, str]:
    """By role, among the interactions' columns."""
    roles, names = rows.roles, rows.table.column_names
    taken = [roles.get(role) for role in EXCLUSIVE_ROLES]
    free = [name for name in names if name not in taken]
    price, quantity = (_given(rows, f"{role}_column", free) for role in ("price", "quantity"))
    if price and price == quantity:
        raise InputError(f"The column {price!r} is given two roles.", "quantity_column", names)
    free = [name for name in free if name not in (price, quantity)]
    found = {"quantity": quantity, "order id": _order_column(rows, [*free, roles["user"]])}
    if price:
        found["amount" if suits(price, "amount") else "price"] = price
    elif rows.options.price_column is None:
        found |= {role: sole_named(rows, free, role) for role in ("price", "amount")}
    is_priced = bool(found.get("price") or found.get("amount"))
    if rows.options.quantity_column is None:
        # A count is a quantity only beside a price.
        counts = [name for name in free if is_priced or closeness(name, "units") == 0]
        found["quantity"] = sole_named(rows, counts, "units")
    if is_priced:
        found["currency"] = next(iter(best_named(free, "currency")), None)
    is_asked_for = rows.options.price_column not in (None, NONE) or quantity
    is_bought = is_priced and (found["quantity"] or found["order id"])
    if holds_opinions(rows) and not (is_asked_for or is_bought):
        return {}
    return {role: name for role in PURCHASE_ROLES if (name := found.get(role))}


def holds_opinions(rows: Rows) -> bool:
    """Beside stars, likes or plays, a price alone only describes the item."""
    name = rows.roles.get("rating")
    return name is not None and not suits(name, "units", "money", "price", "amount", "bought")


def item_price_column(rows: Rows, names: list[str]) -> str | None:
    """Among the item table's, for a log of purchases that has no prices of its own."""
    if (wanted := rows.options.price_column) is not None:
        is_elsewhere = column_called(rows.table.column_names, wanted) or wanted.lower() == NONE
        return None if is_elsewhere else find_column(names, wanted, "price_column")
    is_counted = "quantity" in rows.roles or not holds_opinions(rows)
    return sole_named(rows, names, "price") if is_counted else None


def sole_named(rows: Rows, names: list[str], role: str) -> str | None:
    """Between equals, none is taken. No question is asked, as most work needs no price."""
    if len(best := best_named(names, role)) > 1:
        what = "quantity" if role == "units" else "price"
        rows.notes.warn(PurchaseNote.SEVERAL(columns=best, role=what, option=f"{what}_column"))
    return best[0] if len(best) == 1 else None


def _given(rows: Rows, option: str, free: list[str]) -> str | None:
    names, wanted = rows.table.column_names, getattr(rows.options, option)
    if wanted is None or (wanted.lower() == NONE and wanted not in names):
        return None
    if option == "price_column" and "item" in rows.side_tables and not column_called(names, wanted):
        find_column([*dict.fromkeys(names + rows.side_tables["item"].column_names)], wanted, option)
        return None  # it is the item table's, which is joined later
    if (column := find_column(names, wanted, option)) not in free:
        raise InputError(f"The column {column!r} is given two roles.", option, free)
    return column


def _order_column(rows: Rows, names: list[str]) -> str | None:
    """In a log of baskets, the user's column may be it."""
    ranks = {name: rank for name in names if (rank := closeness(name, "order id")) is not None}
    for name in sorted(ranks, key=ranks.__getitem__):
        if suits(name, "code") or _groups_rows_of_one_user(rows, name):
            return name
    return None


def _groups_rows_of_one_user(rows: Rows, name: str) -> bool:
    """A column called order may number the rows, and one called transaction hold yes or no."""
    codes, users = read_ids(rows.table[name])[0], rows.columns["user"]
    # Whole orders are sampled, wherever their rows stand.
    step = len(codes) // SAMPLE_ROWS + 1
    some = np.flatnonzero(rows.kept & (codes != MISSING) & (codes % step == 0))
    owners = pd.Series(users[some]).groupby(codes[some]).nunique()
    is_row_number = suits(name, "row number") and len(owners) == len(some)
    return len(some) > 0 and not is_row_number and (owners == 1).mean() >= ONE_USER_SHARE
