"""What lists are worth, and how to find out for sure. No sentence here claims a cause."""

from recsys_core.text.finding import Kind


class Question(Kind):
    """Which of its two questions a log with repeats was asked."""

    REPEATS = (
        "This answers what {user}s come back for, as repeats count. What they would discover may "
        "have another winner."
    )
    DISCOVERY = (
        "This answers what {user}s would discover, as what they already had does not count. What "
        "they come back for may have another winner."
    )


class Worth(Kind):
    """`gap` is one of `Gap`. Amounts come as text, in the data's currency."""

    ANTICIPATED = "{period}, the lists of {run} anticipated {anticipated}."
    VALUE = "purchases worth {own}, out of {total}"
    ITEMS = "{own} of the {total} {item}s that {user}s {chose}"
    AGAINST = "These lists anticipated {gap} than those of {other}{range}."
    SAME_AS = "Those of {other} anticipated the same."
    ONE_ORDER = "A single order makes up {value} of that total."
    UNPRICED = "The purchases that have no price, {share} of them, count as nothing."
    RANGE = ", with a 95% range from {low} to {high}"
    NOT_CLEAR = "That is too close to call."
    TOO_SMALL = "That is too small a difference to count on."
    FEW_HOLD = "Most of the difference comes from {users:# {user}}. Without them, it is {gap}."
    FEW_OFFSET = (
        "Just {users:# {user}} {users:pulls|pull} far the other way. Without them, it is {gap}."
    )
    RICHER = "By value, {run} is clearly ahead of {leader}, with {own}."
    FIRST_TIME = "Of the {items} listed {item}s that {user}s {chose}, {first} were new to them."
    NO_CAUSE = "Nobody saw these lists, so these are not sales that they made."


class Gap(Kind):
    MORE = "{size} more"
    LESS = "{size} less"
    NOTHING = "nothing"
    FEWER = "{size} fewer"


class Period(Kind):
    DATES = "From {start} to {end}"
    HELD_OUT = "In the part of the data that was kept back for the test"


class AbTest(Kind):
    USERS = (
        "To see a rise of {lift} in {what} within {days:# day}, a test needs about {per_arm} "
        "{user}s in each of its two groups. This data has {users:,} in all, in the "
        "{span:# day} to {end}."
    )
    WEEKS = "With them, it would take {weeks:# week}."
    LONGER_THAN_LOG = (
        "With them, it would take longer than the data covers: {weeks:# week} or more."
    )
    OVER_A_YEAR = "With them, even a year would not be enough."
    SMALLEST = "The smallest rise that they could show in {days:# day} is about {lift}."
    NOTHING_SMALL = "In {days:# day}, only a rise of more than {lift} would show."
    CAPPED = (
        "A few {user}s dwarf the rest, so this counts at most {cap} for each. The test has to do "
        "the same."
    )
    OUTSIZED = "It leaves out {users:# id} with far too many rows for one person."
    TOO_FEW = (
        "An A/B test cannot be sized from this data: the {days:# day} to {end} had "
        "{active:# active user}, and it takes {fewest}."
    )
