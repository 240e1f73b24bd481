"""Warnings about ids that are kept as they are, though they look like accidents."""

import pandas as pd

from recsys_core.cells.ids import folded
from recsys_core.cells.numbers import BLANK_WORDS
from recsys_core.data.notes import Notes


def check_ids(side: str, ids: pd.Index, notes: Notes) -> None:
    spellings = folded(pd.Series(ids))
    if alike := len(ids) - spellings.nunique():
        notes.warn(
            f"{alike:,} {side} ids differ from another only in letter case, spacing or style of "
            "punctuation, and are kept apart."
        )
    if len(blank := ids[spellings.isin(BLANK_WORDS)]):
        notes.warn(
            f"{blank[0]!r} is read as the id of one {side}. If it stands for an unknown {side}, "
            "blank it."
        )
    if len(broken := ids[ids.str.contains("\n")]):
        notes.warn(
            f"Some {side} ids span lines, such as {broken[0][:40]!r}. A stray quotation mark may "
            "have joined rows."
        )
