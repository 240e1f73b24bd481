"""Which items look alike: those of one category, with much the same tags, or with such titles."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import hypot, log
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from recsys_core.cells.column_names import plain
from recsys_core.cells.numbers import BLANK_WORDS
from recsys_core.data.dataset import TITLES, Catalogue, Feature, title_feature
from recsys_core.splits.words import words_of

SHARED_TAGS = 1 / 2  # of those that either item has
LEAST_COSINE = 1 / 3  # of two texts' words, each weighted by its rarity
MOST_CHARACTERS = 200  # that are read of a text
SAMPLE = 20_000  # of the items, from which rarities and the choice of a column follow
PAIRS_PER_BLOCK = 200_000
TERMS = 2**31 - 1
FEWEST_CATEGORIES, LARGEST_CATEGORY = 3, 0.8
NO_VALUE = frozenset({*BLANK_WORDS, "", "unknown", "uncategorized", "(no genres listed)"})
# Only its name tells a category from a colour, a size or a maker.
CATEGORY_NAME = re.compile(
    "(item|product|prod|article|movie|film|book|main|primary|master|top|leaf|parent|artikel|"
    "produkt|商品)?(sub|unter|sous|サブ|大|中|小)?"
    "(categor(y|ies|ia|ía)|cat|genres?|department|dept|aisle|section|class|family|group|type|kind|"
    "taxonomy|kategorie|(waren)?gruppe|catégorie|famille|rayon|g[ée]nero|genere|категория|жанр|"
    "カテゴリー?|ジャンル|分類|部門|种类|类别|分类|品类|类目|카테고리|장르)"
    r"(name|id|code|no|path|tree|level|l|名|コード)?\d?"
)


class LookAlikes:
    """A relation between items, by one column. It is symmetric, and need not be transitive."""

    def __init__(self, feature: Feature) -> None:
        self.column, self.values = feature.column, feature.values

    @staticmethod
    def of_feature(feature: Feature) -> "LookAlikes":
        """By an item's category, list or text."""
        kind = _ByWords if feature.is_text else _ByTags if feature.is_list else _ByCategory
        return kind(feature)

    @staticmethod
    def of(catalogue: Catalogue) -> "LookAlikes | None":
        """By the finest column of categories, or else by titles, or else by another text."""
        own = [feature for feature in catalogue.features if feature.side == "item"]
        if any(counts := [_category_count(feature) for feature in own]):
            return LookAlikes.of_feature(own[int(np.argmax(counts))])
        texts = sorted((f for f in own if f.is_text), key=lambda f: f.name != TITLES)
        if all(feature.name != TITLES for feature in texts):
            texts.insert(0, title_feature(catalogue.titles, catalogue.item_ids))
        return next((each for each in map(_ByWords, texts) if each.tells_items_apart), None)

    def alike(self, a: ArrayLike, b: ArrayLike) -> np.ndarray:
        """bool, for item codes that broadcast together. An item with no value is like none."""
        raise NotImplementedError


class _ByCategory(LookAlikes):
    @cached_property
    def _codes(self) -> np.ndarray:
        codes, levels = pd.factorize(np.array(self.values, object))
        is_blank = np.array([*(str(level).lower() in NO_VALUE for level in levels), True])
        return np.where(is_blank[codes], -1, codes)

    def alike(self, a: ArrayLike, b: ArrayLike) -> np.ndarray:
        first, second = self._codes[np.asarray(a, int)], self._codes[np.asarray(b, int)]
        return (first == second) & (first >= 0)


class _ByTerms(LookAlikes):
    """An item's terms are read when it is first asked about, so a huge catalogue costs little."""

    def __init__(self, feature: Feature) -> None:
        super().__init__(feature)
        # Each item's row or -1, and the rows. One value, as threads may read while it is replaced.
        self._read = np.full(len(self.values), -1, np.int32), _matrix([])

    def _weights(self, values: list[str | None]) -> list[dict[str, float]]:
        """Of each value's terms."""
        raise NotImplementedError

    def _are_close(self, product: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """For pairs of items, from the product of their weights and the sum of their lengths."""
        raise NotImplementedError

    def alike(self, a: ArrayLike, b: ArrayLike) -> np.ndarray:
        first, second = np.broadcast_arrays(np.asarray(a, int), np.asarray(b, int))
        row_of, rows = self._with_items(first, second)
        # Lists repeat the same pairs many times over.
        left, right, size = row_of[first].ravel(), row_of[second].ravel(), max(1, rows.shape[0])
        numbers = np.minimum(left, right).astype(np.int64) * size + np.maximum(left, right)
        pair, distinct = pd.factorize(numbers)
        found = np.zeros(len(distinct), bool)
        for start in range(0, len(distinct), PAIRS_PER_BLOCK):
            block = slice(start, start + PAIRS_PER_BLOCK)
            one, other = (rows[each] for each in np.divmod(distinct[block], size))
            product, terms = (one * other).sum(axis=1), np.diff(one.indptr) + np.diff(other.indptr)
            found[block] = (product > 0) & self._are_close(product, terms)
        return found[pair].reshape(first.shape)

    def _with_items(self, *codes: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        row_of, rows = self._read
        unread = pd.unique(np.concatenate([each[row_of[each] < 0] for each in codes]))
        if len(unread):
            row_of = row_of.copy()
            row_of[unread] = rows.shape[0] + np.arange(len(unread))
            more = _matrix(self._weights([self.values[code] for code in unread]))
            self._read = row_of, rows = row_of, sparse.vstack([rows, more], "csr")
        return row_of, rows


class _ByTags(_ByTerms):
    def _weights(self, values: list[str | None]) -> list[dict[str, float]]:
        return [dict.fromkeys(_tags(value), 1.0) for value in values]

    def _are_close(self, product: np.ndarray, terms: np.ndarray) -> np.ndarray:
        return product >= SHARED_TAGS * (terms - product)


class _ByWords(_ByTerms):
    @cached_property
    def _rarities(self) -> tuple[dict[str, float], float]:
        """Of the sample's words, and of any other. One that most texts have says nothing."""
        texts = [words for words in _words(_sample(self.values)) if words]
        counts, whole = Counter(word for words in texts for word in words), 1 + len(texts)
        most = max(2, len(texts) / 2)
        return {word: log(whole / n) * (n <= most) for word, n in counts.items()}, log(whole)

    @property
    def tells_items_apart(self) -> bool:
        """Titles such as "Item 17" do not."""
        return any(self._rarities[0].values())

    def _weights(self, values: list[str | None]) -> list[dict[str, float]]:
        (known, rarest), found = self._rarities, []
        for words in _words(values):
            own = {word: weight for word in sorted(words) if (weight := known.get(word, rarest))}
            length = hypot(*own.values())
            found.append({word: weight / length for word, weight in own.items()})
        return found

    def _are_close(self, product: np.ndarray, terms: np.ndarray) -> np.ndarray:
        return product >= LEAST_COSINE - 1e-9  # one of three equally rare words, however it rounds


def _matrix(weights: list[dict[str, float]]) -> sparse.csr_array:
    """[items, hashes of terms]. Hashes need no vocabulary that would have to grow."""
    starts = np.cumsum([0, *map(len, weights)], dtype=np.int32)
    columns = np.array([crc32(term.encode()) % TERMS for own in weights for term in own], np.int32)
    values = np.array([weight for own in weights for weight in own.values()], float)
    matrix = sparse.csr_array((values, columns, starts), (len(weights), TERMS))
    matrix.sum_duplicates()
    return matrix


def _words(texts: Sequence[str | None]) -> list[set[str]]:
    return words_of([text and text[:MOST_CHARACTERS] for text in texts])


def _tags(value: str | None) -> set[str]:
    return {tag for tag in (value or "").split("|") if tag.lower() not in NO_VALUE}


def _sample(values: list[str | None]) -> list[str | None]:
    if len(values) <= SAMPLE:
        return values
    return [values[n] for n in np.random.default_rng(0).choice(len(values), SAMPLE, replace=False)]


def _category_count(feature: Feature) -> int:
    """0 unless its name says category, most items have one, and it sorts them into real groups."""
    if feature.is_text or feature.is_number or not CATEGORY_NAME.fullmatch(plain(feature.column)):
        return 0
    sample = _sample(feature.values)
    values = [value for value in sample if _tags(value)]
    count = len({tag for value in values for tag in _tags(value)})
    if len(values) <= len(sample) / 2 or not FEWEST_CATEGORIES <= count <= len(values) / 2:
        return 0
    return count if max(Counter(values).values()) <= LARGEST_CATEGORY * len(values) else 0
