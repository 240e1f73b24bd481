"""Roughly what a model will cost, before it is built. Seconds are those of one usual core."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

USUAL_EPOCHS = 15
SECONDS_PER_ROW = 1e-7
SECONDS_PER_FACTOR = 3e-9
SECONDS_PER_WEIGHT = 2e-10
SECONDS_PER_STEP = 3e-4
SECONDS_PER_SOFTMAX = 1.5e-6
SECONDS_PER_PRODUCT = 2e-9  # to score an item for a user, from a vector for each
SECONDS_PER_PASS = 1e-7  # and through hidden layers


class Size(NamedTuple):
    """What decides a model's memory and time."""

    users: int
    items: int
    rows: int
    table_rows: int
    fields: int

    @property
    def rows_per_user(self) -> float:
        return self.rows / max(self.users, 1)


class Cost(NamedTuple):
    """Right within a factor of three is enough. `auto` orders its race by it."""

    fit: float  # seconds, with the usual number of epochs
    per_list: float  # seconds to rank the catalogue for one user
    looks: int  # how often the fit is validated on a sample


def cost_of_steps(size: Size, used: Mapping[str, Any]) -> Cost:
    """Of a model that is trained in steps, with these values of the settings that it uses."""
    rows = 0.8 * size.rows * (1 + used.get("negatives", 0))
    widths = [size.fields * used.get("factors", 1), *used.get("layers", ())]
    per_row = SECONDS_PER_ROW + SECONDS_PER_FACTOR * widths[0]
    if "layers" in used:
        per_row += SECONDS_PER_WEIGHT * sum(a * b for a, b in pairwise(widths))
        per_row += SECONDS_PER_STEP / used.get("batch_size", rows)
    if used.get("loss") == "softmax":
        per_row += SECONDS_PER_SOFTMAX
    epochs = min(used.get("epochs", 1), USUAL_EPOCHS)
    per_score = SECONDS_PER_PASS if used.get("layers") else SECONDS_PER_PRODUCT
    return Cost(rows * per_row * epochs, size.items * per_score, epochs)


def cost_of_vectors(size: Size, used: Mapping[str, Any], times: float = 1) -> Cost:
    """Of one whose layers end in a vector for each side, and whose steps take `times` as long."""
    usual = cost_of_steps(size, used)
    return Cost(times * usual.fit, size.items * SECONDS_PER_PRODUCT, usual.looks)
