"""Warnings about values that are kept as they are, though they look like accidents."""

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Notes
from recsys_core.data.reading.ids import folded
from recsys_core.data.reading.numbers import BLANK_WORDS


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
    if len(rounded := ids[ids.str.fullmatch(r"\d[.,]\d+[eE]\+\d+")]):
        notes.warn(
            f"Some {side} ids, such as {rounded[0]}, look rounded by a spreadsheet, which makes "
            f"different {side}s one. Export that column as text."
        )


def check_ratings(name: str, levels: np.ndarray, notes: Notes) -> None:
    """`levels` are the distinct ratings, in order."""
    if len(levels) <= 3:
        return
    gaps = np.diff(levels)
    for level, gap, others in (levels[0], gaps[0], gaps[1:]), (levels[-1], gaps[-1], gaps[:-1]):
        if gap > others.sum():
            notes.warn(
                f"The value {level:g} in {name!r} lies apart from the others. If it stands for no "
                "rating, give it as unrated: it is read as a rating."
            )
