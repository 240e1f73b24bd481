"""Cheng et al. 2016, Wide & Deep Learning for Recommender Systems."""

from itertools import combinations

import torch
from torch import Tensor, nn

from recsys_core.contract.embedding_model import LAYER_SETTINGS, EmbeddingModel, Fields
from recsys_core.contract.fast_paths import by_sides
from recsys_core.contract.layers import Tower
from recsys_core.contract.model import Card
from recsys_core.data.schema import FIELD
from recsys_core.scoring.scorers import Scorer
from recsys_core.splits.encoding import Encoding
from recsys_core.splits.split import ITEM

CROSS_BUCKETS = 65_521
MOST_CROSSED_FIELDS = 40
MIXER = 2_654_435_761


class WideAndDeep(EmbeddingModel):
    title = "Wide & Deep"
    summary = "A linear model over features and their crosses, plus layers over their vectors."
    equation = (
        r"\hat y = b + w^\top [x, \mathrm{crosses}(x)] + h^\top \mathrm{layers}([v_1, \dots, v_n])"
    )
    page_card = Card(
        family="Features and context",
        plainly="adds a neural network to one weight for each clue",
        worth_trying="When particular pairs of values recur and are worth remembering.",
        diagram=(("biases", "crosses"), ("vectors", "join", "layers")),
    )
    uses = EmbeddingModel.uses | LAYER_SETTINGS | {"features"}
    defaults = {"patience": 3}
    task_defaults = {"rating": {"l2": 0.2}, "like": {"l2": 0.004}, "ranking": {"l2": 0.002}}

    def build(self) -> None:
        self.tower = Tower(self.field_count * self.settings.factors, self.settings)
        pairs = crossed_slots(self.encoding)
        self.crossed = nn.Buffer(torch.tensor(pairs).view(-1, 2).T, persistent=False)
        self.crosses = nn.Parameter(torch.zeros(CROSS_BUCKETS)) if pairs else None

    def forward(self, fields: Fields) -> Tensor:
        wide = self.offset + fields.linear
        if self.crosses is not None:
            left, right = self.crossed
            bucket = (fields.index[:, left].long() * MIXER + fields.index[:, right]) % CROSS_BUCKETS
            weights = self.crosses.gather(0, bucket.flatten()).view_as(bucket)
            wide = wide + (weights * fields.weight[:, left] * fields.weight[:, right]).mean(1)
        return wide + self.tower(fields.vectors.flatten(1)).squeeze(1)

    def scorer(self) -> Scorer:
        return by_sides(self, self._on_every_pair) if self.crosses is None else super().scorer()

    def _on_every_pair(self, query: Fields, item: Fields) -> Tensor:
        deep = self.tower.on_every_sum(query.vectors, item.vectors)
        return self.offset + query.linear[:, None] + item.linear + deep


def crossed_slots(encoding: Encoding) -> list[tuple[int, int]]:
    """Each of the item's slots with each of the others'.

    The two ids are not crossed: a pair that was trained on is never asked for again.
    A click table has no item, so its first fields are each crossed with the others.
    """
    fields, read = encoding.fields, encoding.inputs
    own = [n for n, field in enumerate(fields) if field.side == FIELD][:MOST_CROSSED_FIELDS]
    on_item = [fields[n].key_column == ITEM and fields[n] in read for n in encoding.field_of_slot]
    slots = range(len(on_item))
    pairs = [(a, b) for a in slots for b in slots if on_item[b] > on_item[a] and (a, b) != (0, 1)]
    return [*pairs, *combinations(own, 2)]
