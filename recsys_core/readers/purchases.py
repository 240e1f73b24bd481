"""The prices, quantities, amounts and order ids of a log. They never drop a row."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import plain, suits
from recsys_core.cells.columns import distinct, first_cell
from recsys_core.cells.event_kinds import names_a_purchase, purchase_kinds
from recsys_core.cells.ids import MISSING, check_digits, read_sorted_ids
from recsys_core.cells.money import (
    Money,
    currencies_in_name,
    different_currencies,
    is_currency,
    is_in_small_coins,
    read_money,
)
from recsys_core.cells.numbers import BLANK_WORDS
from recsys_core.data.purchases import among_purchases, line_values, order_codes
from recsys_core.errors import InputError
from recsys_core.readers import amounts
from recsys_core.readers.purchase_columns import find_purchase_columns, item_price_column
from recsys_core.readers.rows import PURCHASE_ROLES, Rows
from recsys_core.text.finding import Finding
from recsys_core.text.reading import PurchaseNote

MONEY = ("price", "amount")
MAX_UNREADABLE_SHARE = 0.5
SAMPLE_ROWS = 200_000


def read_purchases(rows: Rows) -> None:
    """Before any filter, so that an order's total is shared among all its lines."""
    rows.roles |= find_purchase_columns(rows)
    if name := rows.roles.get("order id"):
        _read_order_ids(rows, name)
    named: dict[str, list[str]] = {}
    for role in (*MONEY, "quantity"):
        if (name := rows.roles.get(role)) and (read := _read(rows, role, rows.table[name])):
            rows.columns[role], named[role] = read.numbers, read.currencies
    if _is_priced(rows) and _has_purchases(rows):
        _settle_meanings(rows)
        _settle_currency(rows, [each for role in MONEY for each in named.get(role, ())])


def finish_purchases(rows: Rows, of_items: dict[str, pa.ChunkedArray]) -> None:
    """Once the rows are filtered. `of_items` are the item table's columns, by the items' codes."""
    name = None if rows.has_own_prices or not of_items else item_price_column(rows, [*of_items])
    if name:
        _read_item_prices(rows, name, of_items[name])
    if _is_priced(rows):
        _count_worthless(rows)
    elif rows.roles.get("quantity", "") == rows.roles.get("rating"):  # which holds it already
        _forget(rows, "quantity")
    if "order_id" in rows.columns:
        _renumber_orders(rows)
    for role in PURCHASE_ROLES:  # the order in which they are shown
        if role in rows.roles:
            rows.roles[role] = rows.roles.pop(role)


def _is_priced(rows: Rows) -> bool:
    return any(role in rows.columns for role in MONEY)


def _forget(rows: Rows, *roles: str) -> None:
    for role in roles:
        rows.roles.pop(role, None)
        rows.columns.pop(role, None)


def _give_up(rows: Rows, why: Finding) -> None:
    rows.notes.warn(PurchaseNote.NO_VALUES(why=why))
    rows.currency = ""
    _forget(rows, *MONEY, "currency")


def _bought(rows: Rows) -> np.ndarray:
    events, kinds = pd.DataFrame(rows.columns, copy=False), rows.event_weights
    return among_purchases(events, rows.value_kind, kinds, purchase_kinds(kinds))


def _has_purchases(rows: Rows) -> bool:
    kinds = purchase_kinds(rows.event_weights)
    if rows.event_weights and not kinds:
        _give_up(rows, PurchaseNote.NO_PURCHASE_KIND(kinds=[*rows.event_weights]))
        return False
    if kinds and not names_a_purchase(kinds[0]):
        rows.notes.warn(PurchaseNote.HEAVIEST_KIND(kinds=kinds))
    return True


def _read(rows: Rows, role: str, column: pa.ChunkedArray) -> Money | None:
    """A column that was chosen is refused, where one that was only found is given up."""
    name, option = rows.roles[role], "quantity_column" if role == "quantity" else "price_column"
    is_chosen = getattr(rows.options, option) is not None
    rows.has_own_prices |= role in MONEY
    try:
        read = read_money(column, name, rows.options.decimal or rows.notes.spelling.get("decimal"))
    except InputError:
        if is_chosen:
            raise
        why = PurchaseNote.DECIMAL_MARK(column=name, option="decimal")
        if role == "quantity" and _is_priced(rows):  # a price alone would be a wrong value
            _give_up(rows, why)
        else:
            rows.notes.warn(PurchaseNote.NOT_READ(why=why, role=role))
        _forget(rows, role)
        return None
    numbers, words = np.count_nonzero(~np.isnan(read.numbers)), read.unreadable.sum()
    if numbers and words <= MAX_UNREADABLE_SHARE * (numbers + words):
        return read
    why = PurchaseNote.BLANK(column=name)
    if words:
        why = PurchaseNote.WORDS(column=name, example=first_cell(column, read.unreadable))
    if is_chosen:
        raise InputError(f"{why}. Choose another column, or none.", option)
    rows.notes.warn(PurchaseNote.NOT_READ(why=why, role=role))
    _forget(rows, role)
    return None


def _settle_meanings(rows: Rows) -> None:
    """So that nothing is multiplied twice, or counted once for each line of its order."""
    roles, columns, notes = rows.roles, rows.columns, rows.notes
    bought = _bought(rows) & rows.kept
    # Whole users are sampled by their ids, so that the order of the rows decides nothing.
    step = np.count_nonzero(bought) // SAMPLE_ROWS + 1
    sampled = np.append(pd.util.hash_array(rows.ids["user"].to_numpy(object)) % step == 0, False)
    some = bought & sampled[columns["user"]]
    lines = pd.DataFrame(
        {name: cells[some if some.any() else bought] for name, cells in columns.items()}
    )
    lines["basket"] = order_codes(lines)

    def becomes(role: str, new: str) -> None:
        roles[new], columns[new] = roles.pop(role), columns.pop(role)

    if "amount" not in columns:
        if "quantity" in columns and amounts.is_price_times_quantity(lines):
            notes.warn(PurchaseNote.PRICE_IS_AMOUNT(column=roles["price"]))
            becomes("price", "amount")
        return
    name, has_price = roles["amount"], "price" in columns
    seeks_quantity = "quantity" not in columns and rows.options.quantity_column is None
    if (
        has_price
        and seeks_quantity
        and plain(name) == "amount"
        and amounts.amount_is_quantity(lines)
    ):
        notes.warn(PurchaseNote.AMOUNT_IS_QUANTITY(column=name))
        becomes("amount", "quantity")
        return
    is_of_line = suits(name, "line amount")
    is_of_user = not is_of_line and amounts.amount_is_of_user(lines)
    is_of_order = not is_of_line and amounts.amount_is_of_order(lines, suits(name, "order total"))
    if has_price:
        if is_of_user or is_of_order or not amounts.amount_fits_price(lines):
            notes.warn(PurchaseNote.NOT_OF_LINE(column=name, price=roles["price"]))
            _forget(rows, "amount")
    elif is_of_user and rows.options.price_column is None:
        _give_up(rows, PurchaseNote.OF_USER(column=name))
    elif is_of_order:
        notes.warn(PurchaseNote.ORDER_TOTAL(column=name))
        keys = {n: columns[n][bought] for n in ("user", "order_id", "time") if n in columns}
        shares = np.full(len(bought), np.nan)
        shares[bought] = amounts.shared_out(
            columns["amount"][bought], order_codes(pd.DataFrame(keys))
        )
        columns["amount"] = shares


def _settle_currency(rows: Rows, in_cells: list[str]) -> None:
    names = [rows.roles[role] for role in MONEY if role in rows.columns]
    if not names:
        return
    named, source = list(in_cells), names[0]
    in_names = [each for name in names for each in currencies_in_name(name)]
    if in_names and not in_cells:  # price_usd is in dollars, whatever the customer paid in
        _forget(rows, "currency")
    if column := rows.roles.get("currency"):
        codes, texts = distinct(rows.table[column])
        used = texts[np.bincount(codes[_bought(rows) & rows.kept], minlength=len(texts)) > 0]
        own = sorted(used[~used.str.lower().isin(BLANK_WORDS)].str[:20])
        named, source = named + own, column if len(own) > 1 else source
    if len(found := different_currencies(named + in_names)) > 1:
        _give_up(rows, PurchaseNote.CURRENCIES(column=source, currencies=found))
    elif found and is_currency(found[0]) and not any(map(is_in_small_coins, names)):
        rows.currency = found[0]


def _read_item_prices(rows: Rows, name: str, column: pa.ChunkedArray) -> None:
    rows.roles["price"] = name
    if read := _read(rows, "price", column):
        rows.columns["price"] = read.numbers[rows.columns["item"]]
        if _has_purchases(rows):
            _settle_currency(rows, read.currencies)
        if _is_priced(rows):
            rows.notes.warn(PurchaseNote.ITEM_PRICES(column=name))


def _count_worthless(rows: Rows) -> None:
    events, bought = pd.DataFrame(rows.columns, copy=False), _bought(rows)
    money = [role for role in MONEY if role in events]
    name = rows.roles[money[-1]]
    worthless = bought & (line_values(events) == 0)
    if worthless.sum() == bought.sum():
        _give_up(rows, PurchaseNote.ALL_WORTHLESS(column=name))
        return
    blank = np.count_nonzero(worthless & events[money].isna().all(axis=1).to_numpy())
    if blank:
        rows.notes.warn(PurchaseNote.NO_PRICE(rows=blank, column=name))
    if rest := np.count_nonzero(worthless) - blank:
        rows.notes.warn(PurchaseNote.NOT_POSITIVE(rows=rest))
    if money == ["price"] and "quantity" in events:
        unknown = np.count_nonzero(bought & ~worthless & events["quantity"].isna().to_numpy())
        if unknown:
            rows.notes.warn(PurchaseNote.NO_QUANTITY(rows=unknown, column=rows.roles["quantity"]))


def _read_order_ids(rows: Rows, name: str) -> None:
    try:
        rounded = check_digits(rows.table[name], name)
    except InputError:
        rows.notes.warn(
            PurchaseNote.NOT_READ(why=PurchaseNote.ROUNDED(column=name), role="order id")
        )
        del rows.roles["order id"]
        return
    codes, rows.order_ids = read_sorted_ids(rows.table[name])
    is_blank = np.append(rows.order_ids.str.lower().isin(BLANK_WORDS), True)
    codes[rounded | is_blank[codes]] = MISSING
    rows.columns["order_id"] = codes


def _renumber_orders(rows: Rows) -> None:
    """As if the dropped rows had never been there."""
    codes = rows.columns["order_id"]
    used = np.bincount(codes + 1, minlength=len(rows.order_ids) + 1)[1:] > 0
    if not used.any():
        del rows.roles["order id"], rows.columns["order_id"]
        rows.order_ids = rows.order_ids[:0]
        return
    rows.columns["order_id"] = np.append(used.cumsum() - 1, MISSING).astype(np.int32)[codes]
    rows.order_ids = rows.order_ids[used].reset_index(drop=True)
    if blank := np.count_nonzero(_bought(rows) & (codes == MISSING)):
        rows.notes.warn(PurchaseNote.NO_ORDER_ID(rows=blank, column=rows.roles["order id"]))
