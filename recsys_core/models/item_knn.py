"""Deshpande and Karypis 2004, Item-Based Top-N Recommendation Algorithms."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from recsys_core.contract.model import Card
from recsys_core.model_parts.neighbour_model import MEMORY_ADVICE, NeighbourModel
from recsys_core.settings import Setting


class ItemKNN(NeighbourModel):
    title = "Item kNN"
    summary = "Each item that a user has had votes for the items most like it."
    equation = (
        r"\hat y = \sum_j x_{uj} W_{ji},\quad W_{ji} \propto"
        r" \frac{x_j \cdot x_i}{\|x_j\| \|x_i\| + \text{shrinkage}}"
        r"\ \text{for the } k \text{ nearest } i"
    )
    page_card = Card(
        family="Item to item",
        plainly="finds items like those a user had",
        worth_trying="When the catalogue is large, or each suggestion needs a plain reason.",
        diagram=(("history", "item weights"),),
        memory_advice=MEMORY_ADVICE,
    )
    shrinkage = Setting(
        20.0, "Holds back the similarity of items that few users have had.", 0, 1e6, search=(1, 300)
    )

    def solve(self, x: sparse.csr_array) -> Iterator[float]:
        x = self.rows_to_link(x)
        lengths = np.sqrt(x.power(2).sum(axis=0))
        return self.link(x, lambda dots, j, i: dots / (lengths[j] * lengths[i] + self.shrinkage))
