"""CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

FORMULA_START = re.compile(r"[ \n]*[-+=@\t\r]")
# It has nothing to run, and an apostrophe would keep an id from joining back to its source.
SIGNED_NUMBER = re.compile(r" *[-+][.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)? *")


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
    looks_like_one = isinstance(value, str) and FORMULA_START.match(value)
    return f"'{value}" if looks_like_one and not SIGNED_NUMBER.fullmatch(value) else value


def formulas(frame: pd.DataFrame) -> list[str]:
    """The cells that `to_csv` changes. It is quick enough to ask each time that a page is drawn."""
    found = [name for name in frame.columns if inert(name) != name]
    for _, cells in frame.select_dtypes(exclude=["number", "bool"]).items():
        if not isinstance(cells.dtype, pd.StringDtype):
            cells = pd.Series([cell for cell in cells if isinstance(cell, str)], dtype="str")
        cells = cells[cells.str.match(FORMULA_START.pattern, na=False)]
        found += cells[~cells.str.fullmatch(SIGNED_NUMBER.pattern)].tolist()
    return found


def formula_warnings(cells: Sequence[str]) -> list[str]:
    return [
        f"In CSV, text that a spreadsheet would run, such as {cell[:40]!r}, is written after an "
        "apostrophe, so it differs from your data."
        for cell in cells[:1]
    ]
