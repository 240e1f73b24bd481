"""Which row of the embedding table each value of a field takes, from the training rows alone."""

import numpy as np

from recsys_core.data.dataset import Feature
from recsys_core.splits.hashing import buckets, fingerprints

MOST_BINS, FEWEST_BINS, ROWS_PER_BIN = 32, 4, 50


def field_slots(
    feature: Feature, counts: np.ndarray, bucket_size: int | None
) -> tuple[int, np.ndarray, np.ndarray]:
    """The number of rows, and each value's row and weight. `counts` are its training rows."""
    known = counts > 0
    if feature.kind == "numeric":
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
