"""CSV that is safe to open in a spreadsheet."""

from typing import Any

import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_csv(frame: pd.DataFrame, header: bool = True) -> bytes:
    """Text that would run as a formula gets a leading apostrophe. Numbers are left alone."""
    safe = frame.rename(columns=inert)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(inert)
    # With this line end, text that holds either half of it is quoted and cannot start a new row.
    text = safe.to_csv(index=False, header=header, lineterminator="\r\n")
    # Without the byte-order mark, Excel misreads every letter outside ASCII.
    return text.encode("utf-8-sig" if header else "utf-8")


def inert(value: Any) -> Any:
    runs = isinstance(value, str) and value.lstrip(" \n").startswith(FORMULA_STARTS)
    return f"'{value}" if runs else value
