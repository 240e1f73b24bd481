"""Hash buckets that match TensorFlow's `to_hash_bucket_fast`."""

from collections.abc import Sequence

import numpy as np
from farmhash import Fingerprint64


def fingerprints(ids: Sequence[str]) -> np.ndarray:
    return np.fromiter((Fingerprint64(text.encode()) for text in ids), np.uint64, len(ids))


def buckets(prints: np.ndarray, bucket_size: int) -> np.ndarray:
    return (prints % np.uint64(bucket_size)).astype(np.int64)


def collision_share(prints: np.ndarray, bucket_size: int) -> float:
    """The share of ids whose bucket holds another id too."""
    _, sizes = np.unique(buckets(prints, bucket_size), return_counts=True)
    return float(sizes[sizes > 1].sum() / len(prints))
