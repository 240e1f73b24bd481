"""Which columns hold the price, the quantity, the amount, the order id and the currency.

Each is found by its name. It may have another use besides, as a count or a feature.
"""

import numpy as np
import pandas as pd

from recsys_core.cells.column_names import best_named, closeness, column_called, find_column, suits
from recsys_core.cells.event_kinds import names_a_purchase, purchase_kinds
from recsys_core.cells.ids import MISSING, read_ids
from recsys_core.data.read_options import NONE, ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.rows import PURCHASE_ROLES, Rows
from recsys_core.text.reading import PurchaseNote

MONEY = ("price", "amount")
SAMPLE_ROWS = 200_000
ONE_USER_SHARE = 0.9
EXCLUSIVE_ROLES = ("user", "item", "time", "clock", "event", "title")


def find_purchase_columns(rows: Rows) -> dict[str, str]:
    """By role, among the interactions' columns."""
    roles, names, options = rows.roles, rows.table.column_names, rows.options
    taken = [roles.get(role) for role in EXCLUSIVE_ROLES]
    free = [name for name in names if name not in taken]
    price, quantity = (_given(rows, f"{role}_column", free) for role in ("price", "quantity"))
    if price and price == quantity:
        raise InputError(f"The column {price!r} is given two roles.", "quantity_column", names)
    free = [name for name in free if name not in (price, quantity)]
    best = {role: best_named(free, role) if options.price_column is None else [] for role in MONEY}
    if price:
        best[
            "amount" if suits(price, "amount", "sum") and not suits(price, "price") else "price"
        ] = [price]
    is_priced = any(best.values())
    # A count is a quantity only beside a price.
    has_price = is_priced or best_named(_item_columns(rows), "price")
    counts = [name for name in free if has_price or closeness(name, "units") == 0]
    best["quantity"] = best_named(counts, "units") if options.quantity_column is None else []
    best["quantity"] += [quantity] if quantity else []
    best["currency"] = best_named(free, "currency")[:1] if is_priced else []
    best["order id"] = _order_column(rows, [*free, roles["user"]])
    is_chosen = price or quantity or _names_item_column(rows)
    is_of_line = any(suits(name, "line amount") for name in best["amount"])
    is_bought = is_of_line or (is_priced and (best["quantity"] or best["order id"]))
    if _holds_opinions(rows) and not (is_chosen or is_bought):
        return {}
    if not any(len(best[role]) == 1 for role in MONEY):
        _warn_of_several(rows, best["price"] + best["amount"], "price")
    if len(best["quantity"]) > 1:
        _warn_of_several(rows, best["quantity"], "quantity")
        if best["price"] and not best["amount"]:
            rows.notes.warn(PurchaseNote.NO_VALUES(why=PurchaseNote.OPEN_QUANTITY()))
        best["price"] = []  # which alone would give wrong values
    rows.has_own_prices = is_priced or len(best["quantity"]) > 1
    return {role: best[role][0] for role in PURCHASE_ROLES if len(best[role]) == 1}


def item_price_column(rows: Rows, names: list[str]) -> str | None:
    """Among the item table's, for a log of purchases that has no prices of its own."""
    if wanted := rows.options.price_column:
        return find_column(names, wanted, "price_column") if _names_item_column(rows) else None
    has_purchases = not rows.event_weights or purchase_kinds(rows.event_weights)
    if rows.has_own_prices or not has_purchases or _holds_opinions(rows):
        return None
    _warn_of_several(rows, best := best_named(names, "price"), "price")
    return best[0] if len(best) == 1 else None


def _holds_opinions(rows: Rows) -> bool:
    """Beside stars, likes or plays, a price alone only describes the item."""
    name = rows.roles.get("rating")
    if name is None or any(map(names_a_purchase, rows.event_weights)):
        return False
    is_called_so = suits(name, "units", "money", "price", "amount", "bought")
    return not (is_called_so or is_chosen_column(name, rows.options))


def is_chosen_column(name: str, options: ReadOptions) -> bool:
    """As the price or the quantity."""
    wanted = options.price_column, options.quantity_column
    return any(column_called([name], each) for each in wanted if each and each != NONE)


def _warn_of_several(rows: Rows, names: list[str], role: str) -> None:
    """No question is asked, as most work needs no price."""
    if len(names) > 1:
        rows.notes.warn(PurchaseNote.SEVERAL(columns=names, role=role, option=f"{role}_column"))


def _item_columns(rows: Rows) -> list[str]:
    return rows.side_tables["item"].column_names if "item" in rows.side_tables else []


def _names_item_column(rows: Rows) -> bool:
    """Whether the chosen price is the item table's, which is joined later."""
    wanted = rows.options.price_column or ""
    is_own = column_called(rows.table.column_names, wanted)
    return not is_own and column_called(_item_columns(rows), wanted) is not None


def _given(rows: Rows, option: str, free: list[str]) -> str | None:
    names, wanted = rows.table.column_names, getattr(rows.options, option)
    if wanted is None or (wanted.lower() == NONE and wanted not in names):
        return None
    if option == "price_column" and not column_called(names, wanted):
        find_column([*dict.fromkeys(names + _item_columns(rows))], wanted, option)
        return None
    if (column := find_column(names, wanted, option)) not in free:
        raise InputError(f"The column {column!r} is given two roles.", option, [*free, NONE])
    return column


def _order_column(rows: Rows, names: list[str]) -> list[str]:
    """One, or none. In a log of baskets, the user's column may be it."""
    ranks = {name: rank for name in names if (rank := closeness(name, "order id")) is not None}
    for name in sorted(ranks, key=ranks.__getitem__):
        if suits(name, "code") or _groups_rows_of_one_user(rows, name):
            return [name]
    return []


def _groups_rows_of_one_user(rows: Rows, name: str) -> bool:
    """A column called order may number the rows, and one called transaction hold yes or no."""
    codes, users = read_ids(rows.table[name])[0], rows.columns["user"]
    # Whole orders are sampled, wherever their rows stand.
    step = len(codes) // SAMPLE_ROWS + 1
    some = np.flatnonzero(rows.kept & (codes != MISSING) & (codes % step == 0))
    owners = pd.Series(users[some]).groupby(codes[some]).nunique()
    is_row_number = suits(name, "row number") and len(owners) == len(some)
    return len(some) > 0 and not is_row_number and (owners == 1).mean() >= ONE_USER_SHARE
