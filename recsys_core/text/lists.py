"""What is said of how lists look."""

from recsys_core.text.finding import Kind


class Looks(Kind):
    BY_COLUMN = "Items look alike by their {column}."
    SAMPLED = "Variety and look-alikes are measured on the lists of {some:,} of the {of:,} users."
    BEST_SELLERS = "The best-sellers are the {items:# item} that most users had in training."


class NoProduct(Kind):
    """Of items such as postage."""

    ITEM = "{title} (in up to {share} of them)"
    ON_TEST = (
        "The test lists hold {items:an item that looks|items that look} like no product: "
        "{items:few}. The figures include {items:it|them}."
    )
    VALUE = "{items:It is|They are} {share} of the value that {run} anticipated."
    REMEDY = (
        "To leave {items:it|them} out of a model's lists, give recommend without={python}, or "
        "--without {words}."
    )
    IN_LISTS = (
        "{items:An item|Items} in the lists {items:looks|look} like no product: {titles!s:few}. "
        "To leave {items:it|them} out, add {items!r:list} to the filter {option:option}."
    )
    SHOWN = "{titles:An item|Items} in the lists {titles:looks|look} like no product: {titles:few}."
    LEFT_OUT = (
        "Explore's lists, on screen and downloaded, now leave out {titles:few}. The figures and "
        "lists on this page still include {titles:it|them}."
    )
