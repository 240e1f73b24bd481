"""What the metrics of how lists look are given, and the items in the lists that are no products."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from recsys_core.data.dataset import Catalogue
from recsys_core.metrics.lists import Lists
from recsys_core.metrics.shown import EMPTY, Shown
from recsys_core.scoring.lists import Entries, TieOrder
from recsys_core.splits.look_alikes import LookAlikes
from recsys_core.splits.non_products import NonProducts

LOOKS, NON_PRODUCTS = "looks", "non_products"  # in a run's result
BEST_SELLING_SHARE = 0.2

_look_alikes = WeakKeyDictionary[Catalogue, LookAlikes | None]()


def shown(
    lists: Entries, users: np.ndarray, k: int, had_by: np.ndarray, catalogue: Catalogue
) -> Shown:
    """`users` has a value for each query, and `had_by` is each item's training users."""
    lists = _with_ties_drawn(lists, k)
    items = np.full((len(users), lists.rank.max(initial=1)), EMPTY, np.int32)
    items[lists.query, lists.rank - 1] = lists.item
    found = _look_alikes_of(catalogue)
    return Shown(items, users, best_sellers(had_by, k), found.alike if found else None, k)


def best_sellers(had_by: np.ndarray, k: int) -> np.ndarray:
    """bool [items]: the fewest that have a fifth of the rows, but enough to fill a list.

    A share of the catalogue would be one item of a small one, and all that sells of a huge one.
    """
    order = TieOrder(had_by).items
    needed = 1 + np.searchsorted(had_by[order].cumsum(), BEST_SELLING_SHARE * had_by.sum())
    found = np.zeros(len(had_by), bool)
    found[order[: max(needed, k)]] = True
    return found & (had_by > 0)


def about_looks(lists: Lists, held_out_items: np.ndarray, catalogue: Catalogue) -> dict[str, Any]:
    """What a run's result says of its test lists, beside their figures."""
    if not (shown := lists.shown):
        return {}
    found, compared = _look_alikes_of(catalogue), len(np.unique(shown.user[shown.compared]))
    looks = {
        "column": found.column if found and compared else None,
        "best_sellers": int(shown.is_best_seller.sum()),
        "compared_users": compared,
        "users": len(lists.held_out),
    }
    odd = _non_products(lists, shown, held_out_items, catalogue)
    return {LOOKS: looks} | ({NON_PRODUCTS: odd} if odd else {})


def _non_products(
    lists: Lists, shown: Shown, held_out_items: np.ndarray, catalogue: Catalogue
) -> list[dict[str, Any]]:
    """The most often listed come first."""
    bought, size = lists.purchases, len(catalogue.item_ids)
    lists_of = np.bincount(shown.items[shown.items != EMPTY], minlength=size)
    has_prices = bought is not None and bought.value is not None
    codes = NonProducts(catalogue, has_prices).among(np.flatnonzero(lists_of).tolist())
    chance = lists.places.chance_listed(lists.k)
    figures: dict[str, np.ndarray] = {"lists": lists_of / len(shown.items)}
    figures["hits"] = np.bincount(held_out_items, chance, size)
    if bought and bought.value is not None:
        values = chance[bought.row] * bought.value
        figures["value"] = np.bincount(held_out_items[bought.row], values, size)
    return [
        {"item": catalogue.item_ids[code], "title": catalogue.titles[code]}
        | {name: float(each[code]) for name, each in figures.items()}
        for code in sorted(codes, key=lambda code: -lists_of[code])
    ]


def _with_ties_drawn(lists: Entries, k: int) -> Entries:
    """Cut at `k`. Items that tie there draw lots, as the usual order would favour best-sellers."""
    if not (beyond := lists.rank > k).any():
        return lists
    at_stake = np.full(lists.query[-1] + 1, np.nan)
    at_stake[lists.query[beyond]] = lists.score[beyond]
    tied = np.flatnonzero(lists.score == at_stake[lists.query])
    query, rank = lists.query[tied], lists.rank.copy()
    lots = np.random.default_rng(0).random(len(tied))
    rank[tied[np.argsort(query + lots)]] = lists.rank[tied]
    return lists._replace(rank=rank).take(rank <= k)


def _look_alikes_of(catalogue: Catalogue) -> LookAlikes | None:
    """From every item, so that the rule is the same whichever of them a model can list."""
    if catalogue not in _look_alikes:
        _look_alikes[catalogue] = LookAlikes.of(catalogue.with_every_item)
    return _look_alikes[catalogue]
