"""Why an item is in a list, in plain words."""

from enum import StrEnum

from recsys_core.text.finding import Kind
from recsys_core.text.phrases import counted

UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}


class About(StrEnum):
    """What a part of a score comes from."""

    HABIT = "This user's history with it"
    LINKS = "Their other items"
    SALES = "Its popularity and trend"
    USER = "How active the user is"
    FEATURES = "Features"


class Reason(Kind):
    REPEATED = "Chosen {times} times, last {last} ago, usually every {interval}."
    ONCE = "Chosen once, {last} ago."
    LINKED = "It goes with {titles!s:and}, which this user has had."
    SELLING = "Of the users who came in the last {window}, {share:.1%} chose it."
    RISING = "Of the users who came in the last {window}, {share:.1%} chose it, up from before."
    SUITS = "The features speak for it."
    LITTLE = "Little speaks for it, and less for the items below it."
    NEW_ITEM = "Nobody has had it yet, so it comes after the candidates."
    BY_FEATURES = "By its text and features, it goes with {titles!s:and}."
    UNDESCRIBED = "Nothing that describes it is known to the model."
    NO_REPEATS = "This user has had it, and the model was trained to list only what is new to them."
    NO_CANDIDATE = (
        "It is no candidate for this user, so it follows them in the order of popularity."
    )
    ANY_EVENT = "Every kind of event counts here."
    UNDATED = "Rows with no time count as one visit, at the start of the data."
    AS_OF = "Times count back from {date}, where its data ends."


def duration(seconds: float) -> str:
    """In the largest unit that it fills."""
    unit = next((name for name, length in UNITS.items() if seconds >= length), "second")
    return counted(round(seconds / UNITS[unit]), unit)
