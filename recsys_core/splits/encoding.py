"""Map codes to rows of the one embedding table, using the training rows alone.

An interaction fills a fixed number of slots, each a table row and a weight. Slots are summed
into fields: the user id, the item id, then one per feature. An id or a category takes one slot
of weight 1, a number one slot weighted by its standard score, a list of n values n slots of 1/n.
A text takes a slot for each of its nearest landmarks, which are texts that training saw.
Whatever training never saw takes the neutral row, with weight 0.

A click table has no ids, so its first two fields are always neutral. Its numbers are binned.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recsys_core.data.dataset import Catalogue, Feature
from recsys_core.data.schema import FIELD
from recsys_core.settings import Settings
from recsys_core.splits.hashing import buckets, fingerprints
from recsys_core.splits.split import ITEM, USER, Split
from recsys_core.splits.texts import Texts

NEUTRAL_ROW = 0
MAX_SLOTS_PER_FIELD = 8
MAX_STANDARD_SCORE = 3.0
MOST_BINS, FEWEST_BINS, ROWS_PER_BIN = 32, 4, 50
# The number of table rows, and for each value its slots' rows and weights.
Slots = tuple[int, np.ndarray, np.ndarray]
NEUTRAL: Slots = 1, np.zeros((1, 1), int), np.zeros((1, 1))


@dataclass(frozen=True, eq=False)
class Field:
    """The slots of each code of one key column. An extra last entry serves the code -1."""

    name: str
    key_column: int
    first_row: int
    row_count: int
    index: np.ndarray  # int32 [codes + 1, slots]
    weight: np.ndarray  # float32 [codes + 1, slots]
    texts: Texts | None = None  # of a text feature, for models that want more than its slots

    @property
    def side(self) -> str:
        """Of a feature. Empty for an id."""
        return self.name.partition(".")[0] if "." in self.name else ""


@dataclass(frozen=True, eq=False)
class Encoding:
    fields: list[Field]

    @property
    def table_rows(self) -> int:
        return self.fields[-1].first_row + self.fields[-1].row_count

    @property
    def inputs(self) -> list[Field]:
        """The fields that a score depends on: all but the places of ids that the data lacks."""
        return [field for field in self.fields if field.key_column > ITEM or field.weight.any()]

    @property
    def item_count(self) -> int:
        return len(self.fields[ITEM].index) - 1

    @property
    def sees_context(self) -> bool:
        return any(field.key_column > ITEM for field in self.fields)

    @cached_property
    def described(self) -> np.ndarray:
        """bool [items]: those with a feature that training saw anything of."""
        found = np.zeros(self.item_count, bool)
        for each in self.fields:
            if each.side == "item":
                found |= each.weight[:-1].any(1)
        return found

    @property
    def field_of_slot(self) -> np.ndarray:
        widths = [field.index.shape[1] for field in self.fields]
        return np.repeat(np.arange(len(widths), dtype=np.int32), widths)


def encode_for(split: Split, settings: Settings) -> Encoding:
    return encode(split, settings.bucket_size, settings.features, settings.text_encoder)


def encode(
    split: Split, bucket_size: int | None, features: Sequence[str], text_encoder: str = ""
) -> Encoding:
    catalogue = split.catalogue
    fields: list[Field] = []

    def add(name: str, column: int, slots: Slots, texts: Texts | None = None) -> None:
        first_row = Encoding(fields).table_rows if fields else NEUTRAL_ROW + 1
        fields.append(Field(name, column, first_row, slots[0], *_placed(slots, first_row), texts))

    add("user", USER, _id_slots(catalogue.ids.get("user"), split.user_counts > 0, bucket_size))
    add("item", ITEM, _id_slots(catalogue.ids.get("item"), split.item_counts > 0, bucket_size))
    for feature in catalogue.features:
        if feature.name in features:
            column = catalogue.key_column(feature)
            counts = np.bincount(split.train.keys[:, column], minlength=len(feature.values))
            if feature.side == FIELD:
                add(feature.name, column, _field_slots(feature, counts, bucket_size))
            elif feature.is_text:
                texts = Texts.of(feature.values, counts > 0, text_encoder)
                add(feature.name, column, texts.nearest_landmarks(MAX_SLOTS_PER_FIELD), texts)
            else:
                slots = _numeric_slots if feature.is_number else _category_slots
                add(feature.name, column, slots(feature, counts))
    return Encoding(fields)


def with_more_items(encoding: Encoding, catalogue: Catalogue) -> Encoding:
    """The same encoding, and so the same table rows, for a catalogue that has gained items.

    Append the new items to the catalogue's ids and to the `values` of each item feature, with None
    for a blank. Then build the model on the result, with a history that is as wide, and call
    `set_state` with its weights. The new items are encoded as those with no training rows always
    are. No rows are needed, since the old items' slots and values show what was fitted.
    """
    old, features = encoding.item_count, {feature.name: feature for feature in catalogue.features}
    more = len(catalogue.item_ids) - old
    known = np.pad(encoding.fields[ITEM].weight[:old, 0] != 0, (0, more))

    def extended(field: Field) -> Field:
        feature, texts = features.get(field.name), field.texts
        if feature is None:  # the id, of which the model knows nothing
            slots = 1, np.zeros((more, 1), int), np.zeros((more, 1))
        elif texts:
            texts = texts.with_more(feature.values[old:])
            slots = texts.nearest_landmarks(MAX_SLOTS_PER_FIELD, old)
        elif feature.is_number:
            scores = _on_same_scale(np.array(feature.values, float), field.weight[:old, 0])
            slots = 1, np.zeros((more, 1), int), scores[:, None]
        else:
            row_count, index, weight = _category_slots(feature, known)
            slots = row_count, index[old:], weight[old:]
        index, weight = _placed(slots, field.first_row)
        index, weight = _stacked(field.index[:old], index), _stacked(field.weight[:old], weight)
        return replace(field, index=index, weight=weight, texts=texts)

    return Encoding([extended(f) if f.key_column == ITEM and more else f for f in encoding.fields])


def _placed(slots: Slots, first_row: int) -> tuple[np.ndarray, np.ndarray]:
    """As a field holds them."""
    _, index, weight = slots
    weight = np.pad(weight.astype(np.float32), ((0, 1), (0, 0)))
    index = np.where(weight != 0, np.pad(index, ((0, 1), (0, 0))) + first_row, NEUTRAL_ROW)
    return index.astype(np.int32), weight


def _stacked(*parts: np.ndarray) -> np.ndarray:
    """The narrower is filled with neutral slots."""
    width = max(part.shape[1] for part in parts)
    return np.vstack([np.pad(part, ((0, 0), (0, width - part.shape[1]))) for part in parts])


def _on_same_scale(values: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The standard scores of the values that follow those which have `scores`."""
    scored, rest = values[: len(scores)], values[len(scores) :]
    finite = np.isfinite(scored)
    # Two scores fix the line. Clipped ones are off it, and serve only where there is no other.
    for usable in (finite & (np.abs(scores) < MAX_STANDARD_SCORE), finite):
        x, y = scored[usable], scores[usable].astype(float)
        if len(x) and np.ptp(x):
            line = y.min() + (rest - x.min()) * np.ptp(y) / np.ptp(x)
            return np.nan_to_num(line).clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE)
    return np.zeros(len(rest))


def _id_slots(ids: list[str] | None, known: np.ndarray, bucket_size: int | None) -> Slots:
    if ids is None:
        return NEUTRAL
    index = buckets(fingerprints(ids), bucket_size) if bucket_size else known.cumsum() - 1
    return bucket_size or int(known.sum()), index[:, None], known[:, None]


def _numeric_slots(feature: Feature, counts: np.ndarray) -> Slots:
    values = np.array(feature.values, float)
    fitted = (counts > 0) & np.isfinite(values)
    scores = np.zeros(len(values))
    if fitted.any():
        mean = np.average(values[fitted], weights=counts[fitted])
        spread = np.sqrt(np.average((values[fitted] - mean) ** 2, weights=counts[fitted]))
        scores = np.nan_to_num((values - mean) / spread) if spread > 0 else scores
    scores = scores.clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE)
    return 1, np.zeros((len(values), 1), int), scores[:, None]


def _category_slots(feature: Feature, counts: np.ndarray) -> Slots:
    many = feature.is_list
    lists = [[] if text is None else text.split("|") if many else [text] for text in feature.values]
    popularity = Counter(value for code in counts.nonzero()[0] for value in lists[code])
    vocabulary = {value: row for row, (value, _) in enumerate(popularity.most_common())}
    rows = [
        sorted({vocabulary[value] for value in values if value in vocabulary})[:MAX_SLOTS_PER_FIELD]
        for values in lists
    ]
    index = np.zeros((len(rows), max(1, *map(len, rows))), int)
    weight = np.zeros(index.shape)
    for code, known in enumerate(rows):
        index[code, : len(known)] = known
        weight[code, : len(known)] = 1 / max(1, len(known))
    return max(1, len(vocabulary)), index, weight


def _field_slots(feature: Feature, counts: np.ndarray, bucket_size: int | None) -> Slots:
    """For a click table's field. `counts` are each value's training rows."""
    known = counts > 0
    if feature.is_number:
        values = np.array(feature.values, float)
        blank = np.isnan(values)
        edges = bin_edges(values[known & ~blank], counts[known & ~blank])
        index = np.where(blank, len(edges) + 1, np.searchsorted(edges, values, "right"))
        size, known = len(edges) + 1 + int((known & blank).any()), known | ~blank
    elif bucket_size and known.sum() > bucket_size:
        size = bucket_size
        index = buckets(fingerprints([text or "" for text in feature.values]), size)
    else:
        size, index = int(known.sum()), known.cumsum() - 1
    return size, index[:, None], known[:, None]


def bin_edges(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The lowest value of each bin but the first. `values` are distinct, and rise.

    Bins hold about equally many rows. A value that would fill one, as 0 often does, has its own.
    """
    rows = counts.sum()
    bins = np.clip(rows // ROWS_PER_BIN, FEWEST_BINS, MOST_BINS)
    fills, shares = counts >= rows / bins, counts.clip(max=rows / bins)
    number = (shares.cumsum() - shares / 2) * bins // shares.sum()
    return values[1:][(np.diff(number) > 0) | fills[1:] | fills[:-1]]
