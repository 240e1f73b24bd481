"""Paudel, Christoffel, Newell and Bernstein 2016: a random walk of three steps, re-ranked."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from recsys_core.contract.model import Card
from recsys_core.model_parts.neighbour_model import MEMORY_ADVICE, NeighbourModel
from recsys_core.settings import Setting


class RP3Beta(NeighbourModel):
    title = "RP3beta"
    summary = (
        "Walks from a user's items to their users and on to theirs, and discounts the popular."
    )
    equation = (
        r"\hat y = \sum_j x_{uj} W_{ji},\quad W_{ji} \propto n_i^{-\beta}"
        r" \sum_v (x_{vj} x_{vi} / n_v)^\alpha\ \text{for the } k \text{ largest}"
    )
    page_card = Card(
        family="Item to item",
        plainly="follows items to their users and on to theirs",
        worth_trying="On sparse data and large catalogues. It is quick, and often near the best.",
        diagram=(("history", "item weights"),),
        memory_advice=MEMORY_ADVICE,
    )
    walk_power = Setting(
        0.6, "RP3beta's alpha: more gives busy users less say.", 0.01, 3, search=(0.2, 1.2)
    )
    popularity_discount = Setting(
        0.5, "RP3beta's beta: more holds popular items back further.", 0, 2, search=(0, 0.8)
    )

    def solve(self, x: sparse.csr_array) -> Iterator[float]:
        x = self.rows_to_link(x)
        popularity = x.sum(axis=0) ** self.popularity_discount
        # Each side of x' x takes half of the division by the user's total. That by the source
        # item's total would cancel when its row is scaled.
        totals = x.sum(axis=1).repeat(np.diff(x.indptr))
        x.data = (x.data / np.sqrt(totals)) ** self.walk_power
        return self.link(x, lambda walks, _, i: walks / popularity[i])
