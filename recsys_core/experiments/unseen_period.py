"""Whether a saved model has seen the held-out rows, and which split would keep them from it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Dataset, Summary
from recsys_core.errors import InputError, OptionsError
from recsys_core.serving.origin import Origin
from recsys_core.serving.other_codes import OtherCodes
from recsys_core.splits.holdout import usable
from recsys_core.splits.periods import Periods
from recsys_core.splits.protocol import Protocol, possible_splits
from recsys_core.store.store import Store

# What a new pair says about whether a model saw its time. An export that has dropped its oldest
# rows makes some old pairs look new, so nine in ten must be trained on. A random split holds out
# a fifth of the pairs that it saw, so those weigh less.
TRAINED_ON, HELD_OUT, ABSENT = 1, -3, -9
# One regular customer may order only what they always do. A file's own date takes more to doubt.
FEWEST_USERS, FEWEST_AGAINST_A_RECORD = 5, 30


def check_unseen(
    store: Store, data: Summary, protocol: Protocol, periods: Periods | None, codes: OtherCodes
) -> Origin:
    """Refuses a model that has seen any of the test period. Gives its `true_origin`."""
    origin = codes.trained.origin
    if not data.has_time:
        raise InputError("The data has no times, so no row is known to be new to the model.")
    if "time" not in possible_splits(data):
        raise InputError("It needs a split in time. Load the data's parts as one table.")
    if origin.ends is None:
        raise InputError("Its file does not say when its training data ended.", "trained_until")
    whole = store.datasets.dataset(data.key)
    recorded, origin = origin, true_origin(whole, codes)
    assert origin.ends is not None
    if periods and origin.ends < periods.test:
        return origin
    times, first = whole.coded["time"].to_numpy(), str(origin.first_unseen)
    later, until = times[origin.is_later(times)], origin.trained_until
    seen = f"was trained until {until}"
    if origin is not recorded:
        seen = f"ends at {recorded.trained_until}, but holds this data's rows until {until}"
    if not len(later):
        raise InputError(f"It {seen}, and the data has no later rows.")
    wanted = {} if periods else {"split": "time"}
    if (times <= origin.ends).any():
        # With the validation period after its end too, it can lead.
        wanted["cutoff" if np.ptp(later) and not protocol.test_cutoff else "test_cutoff"] = first
    why = "after the test period starts" if periods else "and this split is not one in time"
    raise OptionsError(f"It {seen}, {why}.", wanted)


def true_origin(data: Dataset, codes: OtherCodes) -> Origin:
    """With a later end if the model holds later rows: they had no times, or have others here.

    A date that someone stated is refused instead.
    """
    origin, rows = codes.trained.origin, data.coded
    ends = _holds_pairs_until(rows[usable(rows, data.summary, codes.trained.scale.task)], codes)
    if ends is None:
        return origin
    moved = replace(origin, ends=ends)
    if origin.is_stated:
        reason = (
            f"It is said to be trained until {origin.trained_until}, but it holds nearly every "
            f"pair of a user and an item that first came between then and {moved.trained_until}."
        )
        raise OptionsError(reason, {"trained_until": str(moved.trained_until)})
    return moved


def _holds_pairs_until(rows: pd.DataFrame, codes: OtherCodes) -> float | None:
    """The end of the stretch after the model's date whose new pairs it was trained on, if any."""
    trained = codes.trained
    firsts = rows["time"].fillna(-np.inf).groupby([rows["user"], rows["item"]]).min()
    firsts = firsts[firsts > trained.origin.ends].sort_values(kind="stable").reset_index()
    users, items = codes.users[firsts["user"]], codes.items[firsts["item"]]
    known = trained.knows_users(users) & trained.knows_items(items)
    if not known.any():
        return None
    users, items, times = users[known], items[known], firsts["time"].to_numpy()[known]
    held = trained.history.seen[users, items] | trained.model.history.seen[users, items]
    held_out = trained.exclusions.held_out[users, items]
    evidence = np.select([held, held_out], [TRAINED_ON, HELD_OUT], ABSENT).cumsum()
    last = int(evidence.argmax())
    fewest = FEWEST_USERS if trained.origin.is_stated else FEWEST_AGAINST_A_RECORD
    if evidence[last] <= 0 or len(np.unique(users[: last + 1][held[: last + 1]])) < fewest:
        return None
    return float(times[last])
