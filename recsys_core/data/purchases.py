"""Which rows are purchases, what each is worth, and which order it belongs to.

`events` is any subset of the rows of `Dataset.coded`, with all their columns, and each function
gives one value for each.
"""

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Summary
from recsys_core.text.finding import Finding
from recsys_core.text.reading import PurchaseNote

NO_ORDER = -1


def is_purchase(events: pd.DataFrame, summary: Summary) -> np.ndarray:
    """Every row, but for a no among yeses, and kinds of event such as a view.

    A log in which no kind is a purchase has nothing better to count than all its rows.
    """
    return among_purchases(
        events,
        summary.value_kind,
        summary.event_weights,
        summary.purchase_kinds or [*summary.event_weights],
    )


def among_purchases(
    events: pd.DataFrame, value_kind: str, kinds: dict[str, float], purchase_kinds: list[str]
) -> np.ndarray:
    """`is_purchase` for the reader, which has no summary yet."""
    bought = np.ones(len(events), bool)
    if "event" in events:
        bought = np.isin(list(kinds), purchase_kinds)[events["event"].to_numpy()]
    return bought & (events["rating"].to_numpy() > 0) if value_kind == "binary" else bought


def values_of(events: pd.DataFrame, summary: Summary) -> np.ndarray | None:
    """None without prices. What is no purchase, or has no price above 0, is worth 0."""
    if not summary.has_prices:
        return None
    return np.where(is_purchase(events, summary), line_values(events), 0.0)


def line_values(events: pd.DataFrame) -> np.ndarray:
    """The amount, or lacking one the price times the quantity. A blank quantity is one."""
    values = np.zeros(len(events))
    units = np.nan_to_num(events["quantity"].to_numpy(), nan=1.0) if "quantity" in events else 1.0
    if "price" in events:
        values = np.fmax(events["price"].to_numpy(), 0) * units
    if "amount" in events:
        amounts = events["amount"].to_numpy()
        values = np.where(np.isnan(amounts), values, amounts)
    return np.where(np.less(units, 0), 0.0, np.fmax(values, 0))  # a return that is kept


def value_rule(summary: Summary) -> list[Finding]:
    """Which of the user's columns the values come from. Nothing without prices."""
    if not summary.has_prices:
        return []
    has = summary.purchase_columns
    roles = (
        ["amount"] if "amount" in has else [each for each in ("price", "quantity") if each in has]
    )
    factors = [summary.notes.columns.get(role, role) for role in roles]
    if summary.currency:
        return [PurchaseNote.VALUE_IN(factors=factors, currency=summary.currency)]
    return [PurchaseNote.VALUE(factors=factors)]


def orders_of(events: pd.DataFrame, summary: Summary) -> np.ndarray | None:
    """Codes from 0, which hold only among these rows. None with neither order ids nor times."""
    return order_codes(events) if summary.has_order_ids or summary.has_time else None


def order_codes(events: pd.DataFrame) -> np.ndarray:
    """A user's rows with one order id or, lacking that, at one moment. Any other stands alone."""
    count = len(events)
    own = np.full(count, NO_ORDER, np.int64)
    if "order_id" in events:
        own[:] = events["order_id"]
    if "time" in events and (blank := own == NO_ORDER).any():
        moments = pd.factorize(events["time"].to_numpy()[blank], sort=True)[0]
        own[blank] = np.where(moments < 0, NO_ORDER, moments + own.max() + 1)
    blank = own == NO_ORDER
    own[blank] = own.max(initial=0) + 1 + np.arange(np.count_nonzero(blank))
    own += events["user"].to_numpy().astype(np.int64) << 32
    return pd.factorize(own, sort=True)[0]
