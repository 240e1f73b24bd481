"""What reading a data set has to say: warnings, and why rows were dropped.

Users' cells that stand without quotes are marked `!s`.
"""

from recsys_core.text.finding import Kind

JOINED = "A stray quotation mark may have joined rows."
NO_TIME_SPLIT = "A split in time leaves such rows out."
IF_COUNTS = (
    "so it is read as counts or amounts. If it holds ratings, choose stars as the kind of value."
)
IF_IDS = "If its rows do have a user and an item, name those two columns instead."
REPEATED_ID = "The {side} table repeats an id in {rows:# row}."
NO_ROWS = "{new:,} of the {side} table's {size:,} {side}s have no rows"


class Dropped(Kind):
    ABOVE_TABLE = "above the table"
    BELOW_TABLE = "below the table"
    REPEATED_HEADER = "repeated header"
    SUBTOTAL = "subtotal"
    MALFORMED = "malformed line"
    TOO_LONG = "row over {limit}"
    MATRIX_MARK = "{mark} in the matrix"
    BLANK = "no {role}"
    ROUNDED_ID = "{side} id has lost digits"
    NOT_A_RATING = "rating is not a number"
    NOT_A_LABEL = "label is neither yes nor no"
    NOT_A_SCORE = "{role} is not a finite number"
    OFF_SCALE = "rating off the scale"
    NEGATIVE_COUNT = "negative count"
    RETURN = "return: negative {column}"
    NOT_SAMPLED = "user not in the sample"
    TOO_FEW = "{side} has too few interactions"
    UNKNOWN = "{role} is not in the data"
    TRAINING_ROW = "marked as a training row"
    REPEATED_PAIR = "repeated pair"
    REPEAT_MERGED = "repeat merged"  # by release 1.0.0


class FileNote(Kind):
    """How a file became a table."""

    ENCODING = (
        "{file} was read as {encoding}, which gives {words!r:list}. If that looks wrong, set the "
        "encoding."
    )
    JOINED_IN_CELL = "A cell of {file} spans lines. " + JOINED
    JOINED_IN_ROW = "A malformed row of {file} spans lines. " + JOINED
    QUOTES_ESCAPED = "Quotation marks in the {side} table are read as escaped by backslashes."
    QUOTES_AS_TEXT = "Quotation marks in the {side} table are read as part of its text."
    SHEET = "Of the {sheets} sheets of {file}, {sheet!r} was read."
    PARQUET_PARTS = "{files:,} Parquet files, from {first} on, are read as one table."
    LISTS = "Each line of {file} is read as a user, then their items in order."
    MATRIX = "The table is read as a matrix with users as rows and items as columns."
    NOT_ITEMS = "Not read as items: {columns:list}."
    MATRIX_MARK = "The matrix has no blanks, so its {mark}s are read as not rated."
    SPARSE_REPEATS = "{entries:,} entries of the matrix repeat a cell, and are added to it."
    SPARSE_ZEROS = "The zeros that the sparse matrix stores are read as not rated."
    LEFT_OUT = "Left out: {rows:,} ({reason})"
    FEATURE_ROWS_LEFT_OUT = "{rows:,} rows of a feature table were left out ({reason}): {example!s}"
    SCORES_LEFT_OUT = "Left out or merged: {rows:,} ({reason}), such as {example!r}."
    NOT_SCORED = "Not scored: {rows:,} ({reason}), such as {example!r}."


class RoleNote(Kind):
    """Which column was taken for what."""

    NO_HEADER = "The table has no header, so it is read with {roles:list}."
    COLUMN_AS = "{column} as the {role}"
    LABEL = (
        "No column is named as a user, so this is read as a click table with the label "
        "{column!r}. " + IF_IDS
    )
    ANONYMOUS = (
        "{column!r} names no {side} in {blank:,} of {rows:,} rows, where {other!r} is filled."
    )
    TELL_APART = "{found} To tell those {side}s apart, choose it as the {side} column."
    COUNT_UNUSED = (
        "There is no rating column, so each row counts as one interaction. To use {column!r} as a "
        "count, choose it as the rating column."
    )
    TIME_IS_NO_FIELD = "{column!r} is read as the time: it can split the rows, and is no field."
    FINER_TIME = "The time is read from {column!r}, which is finer than {other!r}."
    ONE_TIME = "The time is read from {column!r} alone, not {other!r}."
    NO_DATES = "The column {column!r} holds no readable dates, so it is not used as the time."
    TITLES = (
        "The titles are taken from {column!r} in the item table. Another column, or none, can be "
        "chosen as the title."
    )
    BETTER_JOIN = (
        "The {side} table is joined on {column!r}, though {other!r} holds more of the ids. Either "
        "can be chosen as its join column."
    )
    RATING_AS_SCORE = "There is no score column, so {column!r} is read as the score."
    RANKED_BY_ROWS = "There is no score or rank column, so each list is in the order of its rows."
    BY_POSITION = "There is no header, so the columns are read as {roles:list}."
    UNUSED = "Columns not used: {columns!r:list}."


class ValueNote(Kind):
    """What the cells of the ids, ratings, labels, times and events held."""

    IDS_ALIKE = (
        "{ids:,} {side} ids differ from another only in letter case, spacing or style of "
        "punctuation, and are kept apart."
    )
    BLANK_WORD_AS_ID = (
        "{id!r} is read as the id of one {side}. If it stands for an unknown {side}, blank it."
    )
    IDS_SPAN_LINES = "Some {side} ids span lines, such as {id!r}. " + JOINED
    OUTSIZED_USERS = (
        "The {ids:user|users} {ids!s:list} {ids:has|have} {share:.0%} of the rows, far more than "
        "anyone else. Those rows train and are scored, but have no say in the split's dates or in "
        "whether repeat items count. If this is a bot, remove it."
    )
    UNRATED = (
        "{rows:,} rows have {mark:g} in {column!r}, which stands for no rating. They count for "
        "ranking, and are left out of the rating and like tasks."
    )
    RETURNS_KEPT = "{rows:,} rows with a negative {column!r} count as purchases."
    STRAYS = "{column!r} runs from {low:g} to {high:g}, apart from {values} in {rows:# row}"
    IN_PARTS = "{found} of the {parts} data"
    STRAYS_LEFT_OUT = "{found}. Such rows are left out."
    LONG_TAIL = "{column!r} has a long tail, up to {high:g}, " + IF_COUNTS
    LARGE_NUMBERS = "{column!r} holds whole numbers up to {high:g}, " + IF_COUNTS
    ONE_RATING = "Every rating is {rating:g}, so only the ranking task is possible."
    YES_AND_NO = "In {column!r}, {yes:g} is read as yes and {no:g} as no."
    NO_GROUP = "{rows:,} rows have no {column!r}, and each is a group of its own."
    NO_TIME = "{rows:# row} {rows:has|have} no readable time ({example!s}). " + NO_TIME_SPLIT
    STRAY_TIME = (
        "{rows:# row} {rows:has|have} a time far from all others, which is not believed "
        "({example!s}). " + NO_TIME_SPLIT
    )
    NO_CLOCK = "With no time of day in {column!r}, midnight stands in {rows:# row}."
    NO_WEIGHT = "No weight is given for these kinds of event, which get: {weights!s}."
    REPEATS_MERGED = (
        "Release 1.0.0 merged {rows:,} repeats when it stored this data. Load the file again to "
        "keep every event, which gives more: repeat items, and a sound time split."
    )


class PurchaseNote(Kind):
    """What became of the prices, quantities and order ids."""

    SEVERAL = "Any of {columns!r:list} could be the {role}, so none is taken. Set {option:option}."
    NOT_READ = "{why}, so it is not read as the {role}."
    NO_VALUES = "{why}, so purchases have no value."
    # The reasons for those two.
    BLANK = "{column!r} is blank"
    WORDS = "{column!r} holds {example!r}, which is no number"
    ROUNDED = "The ids in {column!r} have lost digits"
    DECIMAL_MARK = "The decimal mark of {column!r} is unclear unless {option:option} is set"
    CURRENCIES = "{column!r} has several currencies ({currencies!s:list}), which cannot be added up"
    OF_USER = "{column!r} is the same in all of a user's orders, as a customer's total is"
    OPEN_QUANTITY = "The quantity is not settled"
    NO_ORDERS = "{column!r} is an order's total, and no id or time tells the orders apart"
    ALL_WORTHLESS = "No purchase has a {column!r} above 0"
    NO_PURCHASE_KIND = (
        "No kind of event ({kinds!s:list}) is a word for a purchase, or a word of your own that "
        "has the greatest weight"
    )
    HEAVIEST_KIND = (
        "No kind of event is a word for a purchase, so the heaviest {kinds:is|are} valued as one: "
        "{kinds!s:list}."
    )
    PRICE_IS_AMOUNT = (
        "{column!r} rises in step with the quantity, so it is read as each line's amount, and is "
        "not multiplied."
    )
    AMOUNT_IS_QUANTITY = (
        "{column!r} holds small whole numbers, so it is read as the quantity. If it is money, "
        "choose it as {option:option}."
    )
    NOT_OF_LINE = "{column!r} is not each line's own amount, so values come from {price!r}."
    ORDER_TOTAL = (
        "{column!r} is the total of a whole order, so it is shared equally among the order's lines."
    )
    ITEM_PRICES = (
        "Purchases are valued at {column!r} in the item table, which may not be what was paid. If "
        "the rows are no purchases, choose none as the price."
    )
    VALUE = "A purchase is worth {factors!r:product}."
    VALUE_IN = "A purchase is worth {factors!r:product}, in {currency!s}."
    NO_PRICE = "{rows:# purchase} {rows:has|have} no readable {column!r}, and no value."
    NOT_POSITIVE = (
        "{rows:# purchase} {rows:has|have} a price or quantity of 0 or less, and no value."
    )
    NO_QUANTITY = "{rows:# purchase} {rows:has|have} no readable {column!r}: one unit is assumed."
    NO_ORDER_ID = (
        "{rows:# purchase} {rows:has|have} no {column!r}. A user's rows at one moment then count "
        "as one order."
    )


class FeatureNote(Kind):
    """What became of the other columns, and of the tables of users and items."""

    LEAK = (
        "The feature {feature} gives away the label, wholly or in part, so it is left out unless "
        "you name it in features. If it is only known afterwards, scores that use it are too good "
        "to be true."
    )
    UNUSED_COLUMNS = "Not used: {columns:list}. Any column can be chosen as context."
    UNUSED_FEATURES = (
        "Not used as {side} features, being all different or all the same: {columns:list}."
    )
    LATE_TEXT = (
        "{items:,} items have no {column!r} in their first row, so models see none for them: a "
        "later row could give away the future. An item table can supply it."
    )
    UNUSED_FIELDS = "Not used: {columns:list}."
    ROW_NUMBERS = "Not used: the row numbers in the {side} table's {column!r}."
    FIRST_USED = REPEATED_ID + " The first is used."
    ALL_USED = (
        REPEATED_ID + " Each id has all its values of {columns:list}; otherwise the first is used."
    )
    NOT_IN_TABLE = "{missing:,} of {ids:,} {side}s are not in the {side} table."
    NEW_LEFT_OUT = NO_ROWS + ", and are left out."
    NEW_KEPT = NO_ROWS + " yet. Models that are trained with its features can score them."
    GUESSED_CODES = (
        "Whole numbers that are read as codes: {columns:list}. If one is not, list it among the "
        "numeric columns."
    )
    GUESSED_QUANTITIES = (
        "Whole numbers that are read as quantities: {columns:list}. If one is not, list it among "
        "the category columns."
    )
    NOT_NUMBERS = "{cells:,} cells of {column!r} are not numbers, such as {example!r}"
    COUNTED_AS_BLANK = "{found}, and count as blank."
