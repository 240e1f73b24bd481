"""Everything about reading that can be overridden. What is left at None is worked out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from recsys_core.errors import InputError
from recsys_core.settings import setting, specs_of

NONE = "none"


def option(label: str, help: str, kind: str = "text", **more: Any) -> Any:
    return setting(None, label, help, kind, **more)


def count_option(label: str, help: str, low: int = 1) -> Any:
    return option(label, help, "whole", low=low, high=1_000_000_000)


# fmt: off
@dataclass(frozen=True)
class ReadOptions:
    user_column: str | None = option("User", "The column of user ids.")
    item_column: str | None = option("Item", "The column of item ids.")
    rating_column: str | None = option(
        "Rating", "The column of stars, yes/no values or counts; none if there is none.")
    time_column: str | None = option("Time", "The column of dates or times; none to ignore it.")
    event_column: str | None = option(
        "Event", "The column that says what happened, such as view or purchase; or none.")
    title_column: str | None = option(
        "Title", "The column of item names, here or in the item table; none to show ids.")
    price_column: str | None = option(
        "Price", "The column of unit prices, here or in the item table, or of each line's amount; "
        "or none.")
    quantity_column: str | None = option(
        "Quantity", "The column of how many were bought, which multiplies a unit price; or none.")
    user_join_column: str | None = option(
        "Join users on", "The column of the user table that holds the user ids.")
    item_join_column: str | None = option(
        "Join items on", "The column of the item table that holds the item ids.")
    label_column: str | None = option(
        "Click label", "The yes/no column of a click table, which has fields and no user or item.")
    group_column: str | None = option(
        "Group", "In a click table: rows that share its value, such as a session, stay together in "
        "a random split and are resampled together for intervals.")
    numeric_columns: tuple[str, ...] | None = option(
        "Numeric columns", "In a click table: columns of quantities, which are binned.", "names")
    category_columns: tuple[str, ...] | None = option(
        "Category columns", "In a click table: columns of codes, even if written as numbers.",
        "names")
    ignored_columns: tuple[str, ...] | None = option(
        "Ignored columns", "Columns of the main table that are not to be read.",
        "names")
    context_columns: tuple[str, ...] | None = option(
        "Context", "Columns that describe the moment of an interaction, such as the weather.",
        "names")
    value_kind: str | None = option(
        "Values", "Whether the rating column holds stars, or counts and amounts.", "choice",
        choices=("stars", "counts"))
    event_weights: Mapping[str, float] | None = option(
        "Event weights", "How much each kind of event counts in training; 0 leaves it out.",
        "weights", high=1_000_000)
    unrated: str | None = option(
        "Unrated", "The value that stands for no rating, such as 0 or -1; none if all are ratings.")
    returns: str | None = option(
        "Returns", "Whether rows with a negative quantity are left out, or count as purchases.",
        "choice", choices=("drop", "keep"))
    encoding: str | None = option(
        "Encoding", "The text encoding, such as utf-8, cp1252 (Western) or cp932 (Japanese).")
    separator: str | None = option("Separator", "What stands between values, or tab or space.")
    quoting: str | None = option(
        "Quoting", "How a quotation mark inside a quoted value is written, or none if values are "
        "never quoted.", "choice", choices=("doubled", "backslash", "none"))
    header_row: int | None = count_option(
        "Header row", "The row of column names, counting rows that are not empty; 0 for none.", 0)
    sheet: str | None = option("Sheet", "The name of the sheet in a workbook.")
    layout: str | None = option(
        "Layout", "One interaction per row, a matrix of users by items, or lists: on each line a "
        "user, then their items. Or a click table as libFM or Criteo writes it.", "choice",
        choices=("rows", "matrix", "lists", "libfm", "criteo"))
    decimal: str | None = option(
        "Decimal mark", "Whether 1.5 is written with a point or a comma.", "choice",
        choices=("point", "comma"))
    date_order: str | None = option(
        "Date order", "What 01/02/24 starts with.", "choice",
        choices=("day-first", "month-first", "year-first"))
    zone_offsets: Mapping[str, float] | None = option(
        "Zones", "How many hours ahead of UTC a zone's name is, such as CST=8.", "weights",
        low=-14, high=14)
    min_user_interactions: int | None = count_option(
        "Minimum per user", "Drop users with fewer interactions than this.")
    min_item_interactions: int | None = count_option(
        "Minimum per item", "Drop items with fewer interactions than this.")
    sample_users: int | None = count_option(
        "Sample of users", "Keep this many users, drawn at random.")
    # fmt: on


CLICK_OPTIONS = ("label_column", "group_column", "numeric_columns", "category_columns")
# All that go with a label column.
LABEL_OPTIONS = (
    *CLICK_OPTIONS,
    *("time_column", "encoding", "separator", "quoting", "header_row", "sheet", "layout"),
    *("decimal", "date_order", "zone_offsets", "ignored_columns"),
)
READ_SPECS = specs_of(ReadOptions)


def options_beside(label_column: str | None) -> list[str]:
    """The options that can be used with this choice of label."""
    if label_column in (None, NONE):
        return [name for name in READ_SPECS if name not in CLICK_OPTIONS[1:]]
    return [name for name in READ_SPECS if name in LABEL_OPTIONS]


def parse_read_options(given: dict[str, Any]) -> ReadOptions:
    for name in given.keys() - READ_SPECS.keys():
        raise InputError(f"There is no option called {name!r}. There are: {', '.join(READ_SPECS)}.")
    chosen = {name: value for name, value in given.items() if value is not None}
    return ReadOptions(**{name: READ_SPECS[name].parse(name, chosen[name]) for name in chosen})
