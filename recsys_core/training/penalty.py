"""How much of the L2 setting a table row pays each time an example uses it."""

import numpy as np

from recsys_core.splits.encoding import Encoding
from recsys_core.splits.split import ITEM, USER, Split

TYPICAL_USES = 50


def l2_shares(encoding: Encoding, split: Split, negatives: int) -> np.ndarray:
    """Half the penalty grows with a row's uses, and half is the same for every row.

    With the first half alone, rare ids overfit while features and busy ids are held back.
    `negatives` are drawn for each training row, and count as uses too.
    """
    drawn = negatives * len(split.train) / np.count_nonzero(split.item_counts)
    counted = {USER: split.user_counts * (1 + negatives), ITEM: split.item_counts + drawn}
    uses = np.zeros(encoding.table_rows)
    for field in encoding.fields:
        counts = counted.get(field.key_column)
        if counts is None:
            counts = np.bincount(split.train.keys[:, field.key_column]) * (1 + negatives)
        index, weight = field.index[: len(counts)], field.weight[: len(counts)]
        uses += np.bincount(index.ravel(), (counts[:, None] * weight**2).ravel(), len(uses))
    return ((1 + TYPICAL_USES / uses.clip(1)) / 2).astype(np.float32)
