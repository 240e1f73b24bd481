"""Japanese dates and clocks to the spellings that the time parser knows."""

import re

import pandas as pd

# The year before each era's first.
ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867}
INITIALS = {"R": 2018, "H": 1988, "S": 1925}
ERA_YEAR = rf"^({'|'.join(ERAS | INITIALS)})\.? ?(元|\d\d?) ?(?=年|[-/.]\d\d?[-/.]\d)"
RESPELLINGS = {
    r"\([月火水木金土日](曜日?)?(・?祝)?\)|[月火水木金土日]曜日?": " ",
    r"(\d+)\s*年\s*(\d+)\s*月\s*(\d+)\s*日": r"\1-\2-\3 ",
    r"時 ?半": "時30分",
    r"(\d+) ?時 ?(\d+) ?分 ?(\d+)秒": r"\1:\2:\3",
    r"(\d+) ?時 ?(\d+)分?": r"\1:\2",
    r"(\d+) ?時": r"\1:00",
    r":(\d):": r":0\1:",
    r":(\d)\b": r":0\1",
    r"午前 ?([\d:]+)": r" \1 am",
    r"午後 ?([\d:]+)": r" \1 pm",
}


def respell(texts: pd.Series, initials: bool = True) -> pd.Series:
    """`initials` reads R6.3.28 as a date, which elsewhere could be a version or a shelf."""
    japanese = texts.str.contains("[年時曜午和成]|[日月火水木金土祝]\\)")
    if initials:
        japanese |= texts.str.match(r"[RHS]\.? ?\d\d?[-/.]")
    if not japanese.any():
        return texts
    own = texts[japanese]
    in_era = ~own.str.match(r"\d")
    own = own.mask(in_era, own[in_era].str.replace(ERA_YEAR, _western_year, regex=True))
    for spelling, plain in RESPELLINGS.items():
        own = own.str.replace(spelling, plain, regex=True)
    return texts.mask(japanese, own.str.strip())


def _western_year(found: re.Match[str]) -> str:
    return str((ERAS | INITIALS)[found[1]] + int(found[2].replace("元", "1")))
