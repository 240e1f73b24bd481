"""The zone that is written after a time: an offset, a short name such as JST, or a place."""

import calendar
import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from recsys_core.errors import InputError

# It follows a clock or a date. `date` writes the year after it, and JavaScript and Go a name.
ZONED = re.compile(
    r"^(?P<day>.*?(?: 00:00 |\d[-/.]\d+ |\d{4} |\d ?[ap]m ))[ ,]*[(\[]?"
    r"(?:(?:GMT|UTC?)? ?(?P<sign>[-+−]) ?(?P<hours>(?:0?\d|1[0-4])(?:\.75|\.5)?)"
    r"(?::?(?P<minutes>[0-5]\d))?(?:\)? *[(\[a-z].*?| [-+]\d+)?|Z\[.*"
    r"|(?![ap]m\b)(?P<name>[a-z]+(?:/[\w+-]+| [a-z]+)*))[)\]]?(?P<year> \d{4})? *$",
    re.IGNORECASE,
)
NO_SHIFT = ["Z", "UT", "UTC", "GMT", "H", "HRS", "UHR", *calendar.day_abbr, *calendar.day_name]
LEAST_SHARE_TO_ASK = 0.05
NAMES_OF_YEAR = 2024


def split_zones(
    texts: pd.Series, column: str, given: Mapping[str, float]
) -> tuple[pd.Series, np.ndarray, pd.Series]:
    """The texts without their zones, each one's seconds ahead of UTC, and any place it names."""
    parts = texts.str.extract(ZONED)
    hours = parts["hours"].astype(float).fillna(0) + parts["minutes"].astype(float).fillna(0) / 60
    hours = hours.where(parts["sign"] == "+", -hours)
    names = parts["name"].dropna().str.upper()
    places = names[names.str.contains("/")].map(lambda name: _places().get(name)).dropna()
    short = names.drop(places.index)
    # A rare word that is no zone, such as TBD, leaves its time unread.
    shares = short.value_counts() / len(texts)
    meant = {
        n for n, share in shares.items() if share >= LEAST_SHARE_TO_ASK or n in _zones_by_name()
    }
    hours[short.index] = short.map(_hours_of(meant, column, given)).astype(float)
    bare = (parts["day"] + parts["year"].fillna("")).fillna(texts)
    return bare, 3600 * hours.to_numpy(), places


def from_local(seconds: np.ndarray, place: str) -> np.ndarray:
    """From that place's clocks to UTC. An hour that comes twice is taken the first time."""
    local = pd.to_datetime(np.floor(seconds), unit="s")
    moments = local.tz_localize(ZoneInfo(place), np.ones(len(local), bool), pd.Timedelta(hours=1))
    return seconds - (local - moments.tz_convert(None)).total_seconds().to_numpy()


def _hours_of(names: set[str], column: str, given: Mapping[str, float]) -> dict[str, float]:
    """PST is also Manila's, but only California's has PDT beside it."""
    found = dict.fromkeys(map(str.upper, NO_SHIFT), 0.0)
    found |= {name.upper(): hours for name, hours in given.items()}
    for name in sorted(names - found.keys()):
        zones = _zones_by_name().get(name, [])
        fullest = max((len(names & zone.keys()) for zone in zones), default=0)
        meanings = sorted({zone[name] for zone in zones if len(names & zone.keys()) == fullest})
        if len(meanings) != 1:
            settled = "".join(f"{other}={hours:g};" for other, hours in given.items())
            doubt = "stands for several zones" if meanings else "is no zone that we know"
            raise InputError(
                f"{name}, after the times in {column!r}, {doubt}. How many hours ahead of UTC is "
                f"it, as in {name}={meanings[-1] if meanings else 0:g}?",
                "zone_offsets",
                [f"{settled}{name}={hours:g}" for hours in meanings],
            )
        found[name] = meanings[0]
    return found


@cache
def _places() -> dict[str, str]:
    return {place.upper(): place for place in available_timezones()}


@cache
def _zones_by_name() -> dict[str, list[dict[str, float]]]:
    """The zones that use each short name, each with the hours of its winter and summer names."""
    found = defaultdict(list)
    for place in _places().values():
        days = [datetime(NAMES_OF_YEAR, month, 1, tzinfo=ZoneInfo(place)) for month in (1, 7)]
        zone = {f"{day:%Z}".upper(): _hours_ahead(day) for day in days}
        for name in zone:
            found[name].append(zone)
    return found


def _hours_ahead(day: datetime) -> float:
    return (day.utcoffset() or timedelta()) / timedelta(hours=1)
