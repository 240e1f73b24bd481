"""What became of a retraining, and why."""

from recsys_core.text.finding import Kind

FIGURES = "its {metric} is {new}, against {other}."
PERIOD = "from {start} to {end}: {rows:,}, against about {before:,}."


class Fault(Kind):
    """Each keeps the live model in place. Schedulers read the names."""

    UNREADABLE = "The export cannot be read as the old one was. {error}"
    FEWER_ROWS = "The export has {rows:# row}, far fewer than the {before:,} before."
    MISSING_ROWS = f"The export has far fewer rows than the old one {PERIOD}"
    MORE_ROWS = f"Rows may be in the export twice, as it has far more than the old one {PERIOD}"
    WRITTEN_TWICE = (
        "The export seems to hold every row twice: it has {rows:,}, against {before:,} before."
    )
    NO_NEW_ROWS = "The export has no new rows."
    NO_LATER_ROWS = (
        "The export has no new rows: it ends at {ends}, and the live model's data at "
        "{trained_until}."
    )
    OTHER_IDS = (
        "The ids are in another form: only {share:.0%} of the old rows match the live model's. "
        "{ids}"
    )
    OTHER_PAIRS = (
        "The ids seem to stand for other users or items now: only {share:.0%} of the old rows "
        "match the live model's."
    )
    STRANGERS = (
        "The new rows' ids seem to be in another form: the live model knows {share:.0%} of them, "
        "where {usual:.0%} is usual. {ids}"
    )
    LOST_TIMES = "Most of the new rows, {rows:,} of them, have no time."
    OTHER_SCALE = "The ratings go up to {top:g}, and the live model's to {before:g}."
    ONE_SIDED = "Of the new rows, {share:.1%} are a {yes}, where {usual:.1%} is usual."
    OTHER_MEAN = "The new ratings have a mean of {mean:.2f}, and the old ones of {usual:.2f}."
    REVERSED = "The old rows' answers now run against what the live model learned from them."
    OTHER_UNIT = (
        "The column {column!r} seems to be in another unit: its values are about {size:,g}, and "
        "were about {before:,g}."
    )
    FAR_AHEAD = (
        "The export has {rows:# row} dated {date} or later, long after the rest, which end at "
        "{rest}. Mend or remove {rows:it|them}."
    )
    LOST_COLUMNS = (
        "The items have lost {columns!r:list}, which callers can filter on. Check the item table, "
        "or give it with --items."
    )
    LOST_TITLES = (
        "Of {of:# item} that had a title, {lost:,} now have none or another item's. Check the item "
        "table, or give it with --items."
    )
    UNTRAINABLE = "The new model could not be trained. {error}"
    WORSE = f"On rows that neither has seen, the new model is clearly worse: {FIGURES}"


class Retrained(Kind):
    KEPT = "{path} is left as it is."
    START_AGAIN = "If the export has changed on purpose, compare and export a model anew."
    REPLACED = "{path} now holds the new model, {model}. The one before is {previous}."
    EXAMPLES = "The export has the {name} {now!r}, and the model has ids such as {before!r}."
    BETTER = f"On rows that neither had seen, the new model is clearly better: {FIGURES}"
    AS_GOOD = f"On rows that neither had seen, the new model is not clearly different: {FIGURES}"
    TOO_FEW = (
        "The live model's data ends at {until}. With {rows:# row} after that, too few are new to "
        "judge the two models. Only the checks of the export decided."
    )
    NO_TIMES = (
        "With no times, no rows are known to be new, so the two models were not compared. Only the "
        "checks of the export decided."
    )
    TRAILS_RULE = (
        f"The new model is clearly behind a simple rule, {{rule}}: {FIGURES} Compare the models "
        "again."
    )
    IN_DOUBT = "The new model's figures are too good to be true: {doubt}."
    GONE = "The new model lacks {count:,} of the old one's {side}s, which the export does not have."
