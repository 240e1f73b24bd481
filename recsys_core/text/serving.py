"""What is said beside a model's lists and scores."""

from recsys_core.text.finding import Kind

FORMULA = (
    "In CSV, text that a spreadsheet would run, such as {cell!r}, is written after an apostrophe, "
    "so it differs from your data."
)


class ListNote(Kind):
    NO_ITEMS = "the data has no {items:item|items} {items!r:few}."
    TITLE_FOR_ID = "{missing} {title!r} is a title: its id is {item!r}."
    OF_FILTER = "{name}: {missing}"
    NOTHING_PASSES = "No item passes the filter."
    SHORT_LIST = (
        "The list has fewer than {k:# item}, as no other item that it may hold keeps to the cap."
    )
    SHORT_LISTS = (
        "{short:,} of {lists:# list} {short:has|have} fewer than {k:# item}, as no other item that "
        "{short:it|they} may hold keeps to the cap."
    )
    UNTRAINED = "Left out of the lists: the training rows have no {items:item|items} {items!r:few}."
    NOT_IN_HISTORY = "Left out of the {given}: {missing}"
    UNTRAINED_HISTORY = (
        "Left out of the {given}: the training rows have no {items:item|items} {items!r:few}."
    )
    NOTHING_LIKE = "Nothing can be compared, as {missing}"
    UNTRAINED_ITEM = "The training rows have no item {item!r}, and the model sees no item features."
    UNTRAINED_AND_BLANK = (
        "The training rows have no item {item!r}, and none of its text or features."
    )
    NO_NEIGHBOURS = (
        "The training rows have no item {item!r}, and this model cannot compare items by their "
        "features."
    )
    KNN_ANSWERS = (
        "{model} cannot tell which items go together, so item kNN answers, fitted to the same rows."
    )
    UNUSED_COLUMNS = "These columns of the histories are not used: {columns}."
    NEW_VALUES = "Training saw none of the values in {column!r}."
    FORMULA_IN_CSV = FORMULA + " Parquet keeps every cell as it is."
    FORMULA_IN_PARTS = FORMULA + " Predictions can have either spelling."


class CostNote(Kind):
    """What a filter and its caps cost. `changes` are of `Change`."""

    OF_ALL = (
        "With this {what}, for {run} on the test rows: {changes:and}. Ranges are 95% intervals."
    )
    OF_SAMPLE = (
        "With this {what}, for {run} on a sample of {users:,} test users: {changes:and}. Ranges "
        "are 95% intervals."
    )
    SHORT = "It shortens {short:,} of {lists:# list}."
    MEASURING = "Measuring what this costs {run} on the test rows: {share:.0%}"
    NOT_RANKING = (
        "What this costs is not measured, as these runs are judged by their predictions and not by "
        "their lists. Choose Ranking to see it."
    )
    SAMPLED = (
        "What this costs is not measured, as sampled scoring judges no real list. Turn it off on "
        "Compare to see it."
    )
    NO_TEST = "What this costs is not measured, as this run held out no rows."


class Change(Kind):
    """Of one metric. Its figures come as text."""

    FALLS = "{metric} falls from {before} to {now} (by {low} to {high}{unit})"
    RISES = "{metric} rises from {before} to {now} (by {low} to {high}{unit})"
    UNCLEAR = "{metric} goes from {before} to {now} (no clear change: {low} to {high}{unit})"
    TOO_FEW = "{metric} goes from {before} to {now} (too few users for a range)"
    NONE = "{metric} stays at {now}"
    POINTS = " points"  # the unit of a change in a percentage


class AddedNote(Kind):
    """Of a table of items that a trained model is given."""

    KNOWN = "Kept as the model has them already, and not added: {items!r:few}."
    DESCRIBED_BEFORE = (
        "Added with the text and features that the held-out rows gave them, which differ from the "
        "table's: {items!r:few}. To use the table's, load it with the data and train again."
    )
    NOT_DESCRIBED = (
        "Training saw nothing of the text or features of {items!r:few}, so "
        "{items:its|their} scores say nothing."
    )
    NEW_VALUES = "In {column!r}, {values!r:few} {values:is|are} new, and no score can use that."
    UNUSED_COLUMNS = "Not used, as the model's data had no such item columns: {columns:list}."
