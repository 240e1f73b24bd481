"""The prices, quantities, amounts and order ids of a log. They never drop a row."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import best_named, suits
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
from recsys_core.readers.purchase_columns import MONEY, find_purchase_columns, item_price_column
from recsys_core.readers.rows import PURCHASE_ROLES, Rows
from recsys_core.splits.hashing import fingerprints
from recsys_core.text.finding import Finding
from recsys_core.text.reading import PurchaseNote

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
            rows.columns[role], named[name] = read.numbers, read.currencies
    if _is_priced(rows) and _has_purchases(rows):
        _settle_meanings(rows, is_money="currency" in rows.roles or any(named.values()))
        cells = rows.table[rows.roles["currency"]] if "currency" in rows.roles else None
        _settle_currency(rows, named, cells, _bought(rows) & rows.kept)
    if not _is_priced(rows):
        _forget(rows, "currency")


def finish_purchases(rows: Rows, of_items: dict[str, pa.ChunkedArray]) -> None:
    """Once the rows are filtered. `of_items` are the item table's columns, by the items' codes."""
    if name := item_price_column(rows, [*of_items]):
        _read_item_prices(rows, name, of_items)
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


def _settle_meanings(rows: Rows, is_money: bool) -> None:
    """So that nothing is multiplied twice, or counted once for each line of its order."""
    roles, columns, notes = rows.roles, rows.columns, rows.notes
    lines = _sample_of_lines(rows)
    if "amount" not in columns:
        name, as_amounts = roles["price"], lines.rename(columns={"price": "amount"})
        if "quantity" in columns and amounts.is_price_times_quantity(lines):
            notes.warn(PurchaseNote.PRICE_IS_AMOUNT(column=name))
            _change_role(rows, "price", "amount")
        elif not suits(name, "price") and amounts.amount_is_of_order(as_amounts, False):
            _change_role(rows, "price", "amount")
            _share_totals(rows)
    elif _may_be_quantity(rows, is_money) and amounts.amount_is_quantity(lines):
        notes.warn(PurchaseNote.AMOUNT_IS_QUANTITY(column=roles["amount"], option="price_column"))
        _change_role(rows, "amount", "quantity")
        rows.has_own_prices = "price" in columns
    elif "price" in columns:
        _settle_amount_beside_price(rows, lines)
    elif not suits(name := roles["amount"], "line amount"):
        is_found, is_total = rows.options.price_column is None, suits(name, "order total")
        if is_found and amounts.amount_is_of_user(lines):
            _give_up(rows, PurchaseNote.OF_USER(column=name))
        elif is_found and is_total and not columns.keys() & {"order_id", "time"}:
            _give_up(rows, PurchaseNote.NO_ORDERS(column=name))
        elif amounts.amount_is_of_order(lines, is_total):
            _share_totals(rows)


def _may_be_quantity(rows: Rows, is_money: bool) -> bool:
    """Of the amount. Beside a price, a currency may be that of the price alone."""
    name, options = rows.roles["amount"], rows.options
    is_settled = "quantity" in rows.columns or options.quantity_column or options.price_column
    is_money = (is_money and "price" not in rows.columns) or bool(currencies_in_name(name))
    return suits(name, "money or count") and not is_settled and not is_money


def _settle_amount_beside_price(rows: Rows, lines: pd.DataFrame) -> None:
    """A line's own amount comes first, as it knows of discounts."""
    name = rows.roles["amount"]
    if not suits(name, "line amount") and (
        suits(name, "order total")
        or amounts.amount_is_of_user(lines)
        or amounts.amount_is_of_order(lines, False)
        or not amounts.amount_fits_price(lines)
    ):
        rows.notes.warn(PurchaseNote.NOT_OF_LINE(column=name, price=rows.roles["price"]))
        _forget(rows, "amount")


def _sample_of_lines(rows: Rows) -> pd.DataFrame:
    """Whole users are drawn by their ids, so that the order of the rows decides nothing."""
    some = _bought(rows) & rows.kept
    if step := np.count_nonzero(some) // SAMPLE_ROWS:
        drawn = np.append(fingerprints(rows.ids["user"].tolist()) % (step + 1) == 0, False)
        fewer = some & drawn[rows.columns["user"]]
        some = fewer if fewer.any() else some
    lines = pd.DataFrame({name: cells[some] for name, cells in rows.columns.items()})
    return lines.assign(basket=order_codes(lines))


def _change_role(rows: Rows, role: str, new: str) -> None:
    rows.roles[new], rows.columns[new] = rows.roles.pop(role), rows.columns.pop(role)


def _share_totals(rows: Rows) -> None:
    rows.notes.warn(PurchaseNote.ORDER_TOTAL(column=rows.roles["amount"]))
    columns, bought = rows.columns, _bought(rows) & rows.kept
    keys = {name: columns[name][bought] for name in ("user", "order_id", "time") if name in columns}
    shares = np.full(len(bought), np.nan)
    shares[bought] = amounts.shared_out(columns["amount"][bought], order_codes(pd.DataFrame(keys)))
    columns["amount"] = shares


def _settle_currency(
    rows: Rows, in_cells: dict[str, list[str]], cells: pa.ChunkedArray | None, counting: np.ndarray
) -> None:
    """`in_cells` is by column. `cells` are the currency column's, of which some count."""
    if not (names := [rows.roles[role] for role in MONEY if role in rows.columns]):
        return
    named, source = [each for name in names for each in in_cells[name]], names[0]
    in_names = [each for name in names for each in currencies_in_name(name)]
    if in_names and not named:  # price_usd is in dollars, whatever the customer paid in
        _forget(rows, "currency")
    elif cells is not None:
        codes, texts = distinct(cells)
        used = texts[np.bincount(codes[counting], minlength=len(texts)) > 0]
        own = sorted(used[~used.str.lower().isin(BLANK_WORDS)].str[:20])
        named, source = named + own, rows.roles["currency"] if len(own) > 1 else source
    if len(found := different_currencies(named + in_names)) > 1:
        _give_up(rows, PurchaseNote.CURRENCIES(column=source, currencies=found))
    elif found and is_currency(found[0]) and not any(map(is_in_small_coins, names)):
        rows.currency = found[0]


def _read_item_prices(rows: Rows, name: str, of_items: dict[str, pa.ChunkedArray]) -> None:
    rows.roles["price"] = name
    if not (read := _read(rows, "price", of_items[name])) or not _has_purchases(rows):
        return
    rows.columns["price"] = read.numbers[rows.columns["item"]]
    cells, is_sold = None, np.arange(len(read.numbers)) < len(rows.ids["item"])
    for column in best_named([*of_items], "currency")[:1]:
        rows.roles["currency"], cells = column, of_items[column]
    _settle_currency(rows, {name: read.currencies}, cells, is_sold)
    if _is_priced(rows) and rows.options.price_column is None:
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
