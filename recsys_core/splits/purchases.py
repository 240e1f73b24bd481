"""Ties each held-out purchase, with its value and its order, to the row that is scored."""

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Summary
from recsys_core.data.purchases import is_purchase, orders_of, values_of
from recsys_core.metrics.purchases import Purchases
from recsys_core.splits.holdout import Holdout


def held_out_purchases(
    holdout: Holdout, part: int, rows: pd.DataFrame, data: Summary, with_repeats: bool
) -> Purchases:
    """`rows` are the part's scored events, merged."""
    events, bought = holdout.events, is_purchase(holdout.events, data)
    own = events[holdout.of(part) & bought]
    if "pair" in events:
        row = pd.Index(rows["pair"]).get_indexer(own["pair"])
        is_first = ~own["pair"].isin(events["pair"][bought & (holdout.part < part)]).to_numpy()
    else:
        row, is_first = rows.index.get_indexer(own.index), np.ones(len(own), bool)
    return Purchases(
        row.astype(np.int32),
        values_of(own, data),
        orders_of(own, data) if data.has_orders else None,
        is_first if with_repeats else None,
        own["time"].to_numpy() if "time" in own else None,
    )
