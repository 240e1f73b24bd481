"""What the first screen calls a data set's users and items."""

from typing import NamedTuple


class Nouns(NamedTuple):
    user: str = "user"
    item: str = "item"
    an_item: str = "an item"
    chooses: str = "chooses"
    chose: str = "chose"


FILMS = Nouns("viewer", "film", "a film", "watches", "watched")
PRODUCTS = Nouns("customer", "product", "a product", "buys", "bought")
BY_DATA = dict.fromkeys(("movielens-small", "movielens-core", "generated-moods"), FILMS)
BY_DATA |= dict.fromkeys(("ml-100k", "ml-1m", "ml-20m"), FILMS) | {"shop": PRODUCTS}


def nouns_for(data_name: str) -> Nouns:
    """Nothing is guessed about your own data."""
    return BY_DATA.get(data_name.partition(":")[0], Nouns())


def buyer_nouns(data_name: str, has_orders: bool) -> Nouns:
    """For what is said of purchases alone. A log with prices or order ids is a shop's."""
    return PRODUCTS if has_orders else nouns_for(data_name)
