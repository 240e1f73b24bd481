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
