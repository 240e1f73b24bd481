"""The report's first page, for someone who reads no more. It has no word of the trade."""

from recsys_core.text.finding import Kind


class Advice(Kind):
    """`run` and `rule` are names, and `model` and `simple` are one of `About`."""

    MODEL = "Try {run}."
    BROUGHT = "What was brought in as “{run}” does best."
    MODEL_BECAUSE = (
        "On data that it had not seen, {model} predicted clearly better than the best simple rule. "
        "That rule is {simple}."
    )
    NOT_IN_MONEY = "Its lead in money is not certain."
    LESS_MONEY = "But in money the rule's lists came out ahead, so weigh the figures below."
    NOT_FOR_LISTS = "Do not make top lists with it: they do worse than the most popular {item}s."
    TIED = "{names:and} did about as well."
    RULE = "Keep to a simple rule: {rule}."
    RULE_BECAUSE = (
        "On data that they had not seen, no model predicted clearly better than the simple "
        "rules. The best of those is {simple}."
    )
    NO_WINNER = "There is no clear winner."
    NO_WINNER_BECAUSE = (
        "{first} looked best at first, but {run} did better on the data that was kept for the "
        "final check. The best simple rule is {simple}."
    )
    NONE = "There is no recommendation yet."
    TOO_FEW = "There is too little data to tell one model from another."
    NOT_COMPARED = "No model has been set against a simple rule, on data that it had not seen."
    RULE_UNTRAINED = "One of the simple rules has not been tried, and may be just as good."
    UNFINISHED = "{runs:# other model} did not finish, and {runs:is|are} not counted."
    DOUBTED = "{names:and} {names:is|are} left out, as too good to be true."
    BRING_THE_MODEL = "To check results that were brought in, bring the model file that made them."
    FEW = "This rests on only {units:# {unit}}."


class About(Kind):
    NAME = "{name}"
    DOES = "{name}, which {plainly}"
    OTHER_SETTINGS = "{name} with other settings"
    DOES_WITHIN = "{name}, which {plainly},"  # where the sentence goes on


class Counted(Kind):
    HOW = "A list of {k:# {item}} was made for each {user}, and checked against what they {chose}."
    OWN_UNIT = "Amounts are money, in the unit of the column “{column}”."
    KINDS = "Only {kinds:and} events count."
    ITEMS = "Counted in {item}s, it is {own:,.0f} against {theirs:,.0f}."
    ORDERS = "There was a listed {item} in {own:,.0f} of the {total:,} orders."


class Score(Kind):
    """Where no purchases were counted. `score` is the task's, in plain words."""

    ALONE = "{score}: {own} for {run}."
    AGAINST = "{score}: {own} for {run}, and {theirs} for {other}."
    RANGE = "The gain of {run} is {gap}, with a 95% range from {low} to {high}."


class Chart(Kind):
    VALUE = "Value of the purchases that each one's lists anticipated"
    ITEMS = "Listed {item}s that {user}s then {chose}"
    RANGE = (
        "The dashed line is the simple rule. Each thin line shows how far a difference from it "
        "could move by chance."
    )
    FIRST_TIME = "The dark part of a bar was new to the {user}."
    BEST_OF_EACH = "Each model is shown once, at its best settings."
    MORE = "The next page has {runs} more."


class Look(Kind):
    """`against` is `AGAINST` or nothing."""

    LOOK_ALIKES = "{own} of the lists hold four or more look-alikes, going by {column}{against}."
    BEST_SELLERS = "The {best_sellers:,} most popular {item}s take {own} of the places{against}."
    COVERAGE = "{own} of all {item}s are in someone's list{against}."
    AGAINST = " ({other}: {theirs})"
    UNDESCRIBED = "Look-alikes were not counted, as no title or category tells {item}s apart."
    NON_PRODUCTS = (
        "{titles:few} {titles:looks|look} like no product, yet {titles:is|are} listed. Leave "
        "{titles:it|them} out before anyone sees the lists.{counted}"
    )
    COUNTED = " {titles:It accounts|They account} for {value} of the value above."
    NO_LISTS = "This was not measured, as these runs were not judged by their full lists."
    NO_ITEMS = "This data has no users or items, and so no lists."


class Unmeasured(Kind):
    CAUSE = (
        "Whether it changes what anyone does. Nobody saw these suggestions, and what they "
        "anticipated happened without them."
    )
    TODAY = "Whatever is in use today. The best simple rule stands in for it."
    TODAY_UNLESS = (
        "Whatever is in use today, unless that is among the results that were brought in."
    )
    MARGIN = "Profit. Value is what was paid, before costs and returns."
    NO_PRICES = "Money, as the data has no prices that can be used."
    MONEY = "Money, as no value was counted for these runs."
    DISCOVERY = "Which model best finds what is new to a {user}. Here, repeats count too."
    REPEATS = "Which model best finds what a {user} comes back for. Here, repeats do not count."
    SEASONS = "Other times of the year. This is one stretch of time."
    FUTURE = "The future. The check was on rows drawn by lot, which flatters every model."
    WHOLE_CATALOGUE = (
        "Full lists. Each choice was set against a sample, which flatters every model."
    )


class NextTest(Kind):
    SPLIT = (
        "Split {unit}s by lot into two groups of the same size. Give one {run} and the other what "
        "is in use today, and compare what the groups do."
    )
    IF_IN_USE = "If {run} is in use already, try {other} against it."
    NOTHING_TO_TEST = "If {run} is in use already, nothing here is worth testing against it."
    IN_VALUE = "For the value of purchases, the smallest is about {lift}."
    IN_CAPPED_VALUE = (
        "For the value of purchases, the smallest is about {lift}, if no {user} counts for more "
        "than {cap}."
    )
