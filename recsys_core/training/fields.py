"""The embedding table's memory, and the rows of it that a model is handed."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Fields(NamedTuple):
    """A batch's gathered rows. Field 0 is the user id and field 1 the item id."""

    linear: Tensor  # [rows]: the sum of w_i x_i
    vectors: Tensor  # [rows, fields, width]: x_i v_i
    index: Tensor  # type: ignore[assignment]  # [rows, slots]: the table rows they came from
    weight: Tensor  # [rows, slots]


def large_zeros(rows: int, width: int) -> Tensor:
    """NumPy asks for huge pages, which makes random access to a large table much quicker."""
    return torch.from_numpy(np.zeros((rows, width), np.float32))
