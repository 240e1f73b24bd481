"""What is said of a run, of predictions that were made elsewhere, and of a whole leaderboard."""

from enum import StrEnum

from recsys_core.text.finding import Kind


class Unscored(StrEnum):
    """Why a split leaves rows out. They are stored in these words."""

    UNRATED = "unrated"
    NOT_POSITIVE = "not a positive"
    NO_TIME = "no time"
    NOT_A_HIT = "held out, and not a kind that is a hit"
    HAD_ALREADY = "held out, and an item that the user already had"
    MERGED = "repeat merged within its part"


class RunNote(Kind):
    """Found in training, and stored with the run."""

    CONSTANT = "Its scores are constant: the model has learned nothing."
    TRAILS_POPULARITY = "its top lists do worse than popularity"
    NO_NEGATIVES = "No negatives were drawn for {users:,} user(s) who have every item."
    FEW_TO_DRAW = "Too few items to draw {wanted}: it is one against {drawn:.3g}."
    NOT_SAVED = "fit sets self.{name}, which is not saved. Keep what it learns in self.arrays."
    ONLY_BEST_SELLERS = "Repeat items are excluded, so it lists only best-sellers."
    NO_TIMES = "It has no times, so old events count as much as new ones."
    NO_ORDER = (
        "The data gives no order to a user's items, so SASRec read them in a random one. Add a "
        "time column, or choose another model."
    )
    POPULAR_KEPT = (
        "To stay within {size}, it keeps the {kept:,} most popular of {items:,} items. The others, "
        "with {share:.1%} of the training pairs, score 0 and add to no score."
    )
    BUSY_USERS = (
        "Its neighbours come from all but {users:# user} with {items:,} items or more, who would "
        "link more items than everyone else."
    )


class Flag(Kind):
    """Found from a run's curve and standing."""

    OVERFITS = "overfits after epoch {epoch}"
    GETS_WORSE = "gets worse after epoch {epoch}"
    IMPROVING = "still improving"
    WORSE = "worse than the baseline"
    NO_BETTER = "no better than the baseline"
    NO_BETTER_THAN_RULE = "no better than a simple rule"
    SEED_FAILED = "a seed failed: {error}"


class Imported(Kind):
    NAMED = "{label}: {warning}"
    CANNOT_LEAD = "It has no validation rows, so it cannot be the leader."
    UNUSED = "Left out: {rows:,} (neither a validation nor a test row)."
    CLIPPED = "Clipped to {limits}: {rows:,} of the {part} scores."
    NO_SCORE = (
        "No score for {rows:,} of {of:,} {part} rows, which get the training mean, {mean:.3g}."
    )
    OTHER_SCALE = (
        "Its {part} scores average {own:.3g}, and the training rows {mean:.3g}. They may be on "
        "another scale."
    )
    ALL_SAME = "Its {part} scores are all the same."
    NO_SAMPLED_SCORE = (
        "No score for {rows:,} of {of:,} {part} rows, which count as misses. Sampled ranking needs "
        "a score for every item."
    )
    NO_LIST = "No list for {lists:,} of {of:,} {part} queries, which count as misses."
    SHORT_LISTS = (
        "{lists:,} of {of:,} {part} lists have under {k} items, without those that the user "
        "already has or that training never saw."
    )
    NO_HIT = "No list holds a {part} item. Leave out only a user's training items."
    NO_HIT_WITH_REPEATS = "No list holds a {part} item. Leave out no items."
    TOO_GOOD = "Too good to be true: {sign}"
    FAR_ABOVE = "Too good to be true: {doubt}."
    GIVES_ANSWERS = "its {part} scores give the held-out answers."
    HOLDS_ANSWERS = (
        "its lists hold nearly every {part} item. Rank the whole catalogue, not the held-out pairs."
    )
    STARTS_WITH_ANSWERS = "its lists start with the {part} items."
    KNOWS_NEW_ITEMS = "of the new {part} items, it puts first just those that each user took."


class SavedModel(Kind):
    """Of a model file that is judged on newer data."""

    SAW_VALIDATION = (
        "It was trained until {until}, so it has seen the validation period: it has test figures "
        "only, and cannot lead. To let it lead, set {option:option} to {first} or later, and "
        "any {later:option} after that."
    )
    LACKS_USERS = (
        "{users:,} of the {of:,} test users came after it was trained, and get its fallback list."
    )
    FEW_IDS = (
        "The data has {shared:,} of the model's {of:,} {side} ids, so they may be in another form: "
        "the model has {own!r}, and the data {theirs!r}."
    )
    NO_CONTEXT = "The data lacks context that it uses, so it is asked without: {columns:list}."
    OTHER_THRESHOLD = "It learned from {own}, and is judged by {here}."
    EVERY_ROW = "every row"
    ROWS_FROM = "values of {threshold:g} or more"
    LISTS_REPEATS = (
        "It lists repeat items, which {option:option} excludes here, so its lists are judged "
        "without them."
    )
    LISTS_NO_REPEATS = (
        "It lists no repeat items, which {option:option} includes here, so it misses those."
    )


class BoardNote(Kind):
    UNSEEN = "{rows:,} of the {of:,} test rows {have}. Every model is scored on them."
    SPLIT_LEAVES_OUT = "Rows that this task and split leave out or merge: {reasons:parts}."
    READING_LEAVES_OUT = "Rows that reading the data leaves out or merges: {reasons:parts}."
    RANK_INSTEAD = (
        "Predicting ratings or likes is not choosing what to show: on validation, the most popular "
        "items make better top tens than the flagged runs do. To recommend, use the ranking task."
    )


class OptionNote(Kind):
    """What became of the options that someone gave."""

    NO_EFFECT = "{option:option} has no effect on {models}."
    NO_EFFECT_ON_SPLIT = "{option:option} has no effect on this task and split."
    NO_EFFECT_ON_GRID = "{option} has no effect on this task, so its cells are the same."
    TUNES_ONE_SEED = (
        "{option:option} has no effect on tuning, which trains each trial once. To rule out a "
        "seed's luck, compare the best settings with several."
    )
    RANDOM_REPEATS = (
        "{option:option} has no effect on a random split, which keeps a user's rows for an item "
        "together. Split in time."
    )
    LISTS_HOLD_ALL = (
        "{option:option} is {k:,}, and a list is drawn from {items:,} items. Every list then holds "
        "them all, so recall and hit rate cannot tell models apart."
    )
    FILTER_SEES_FUTURE = (
        "{option:option} counts the held-out periods too, so they have a say in who is trained on."
    )
    SKIPPED = "Skipped: {reason}"
    GPU_FAULT = "Training is on the CPU, as a trial step failed on the GPU: {fault}."
    OUTGROWS_GPU = "{model} trains on the CPU, as it would not fit in the GPU's memory."
    ONLY_LEAKS = "There is no baseline, as every field gives away the label."
    LEAKS_LEFT_OUT = (
        "Left out for giving away the label: {columns:list}. To use such a column all the same, "
        "name it in {option:option}."
    )
    CONTEXT_NOT_TRIED = (
        "Context that was not tried, as it may only be known afterwards: {columns:list}. If a "
        "column is known beforehand, name it among the features, or load the data with it among "
        "the context columns."
    )
