"""Each item's features as one long vector, and a ridge regression on those vectors."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from recsys_core.scoring.scorers import unit_length
from recsys_core.splits.encoding import MAX_STANDARD_SCORE, Encoding, Field
from recsys_core.splits.ngrams import with_unit_rows
from recsys_core.splits.texts import Matrix

MOST_STEPS = 30
TOLERANCE = 0.05  # of the targets' length
ROUNDING = 1e-6


class ItemFeatures:
    """Each field's columns have unit length together, so all have the same say."""

    def __init__(self, encoding: Encoding) -> None:
        fields = (field for field in encoding.fields if field.side == "item")
        self.blocks = [block for field in fields for block in _blocks(field)]

    def ridge(
        self, known: np.ndarray, targets: np.ndarray, penalty: float, out: np.ndarray
    ) -> Iterator[float]:
        """Solve (F F' + penalty) out = targets for the known items' rows F. `out` starts as zeros.

        By block conjugate gradients (O'Leary 1980), which never form the items-by-items product.
        The targets share their directions, and so need a few steps where each alone needs dozens.
        """
        blocks = [block[known] for block in self.blocks]
        residual, directions = targets.copy(), targets
        small_enough = TOLERANCE * np.linalg.norm(targets)
        for step in range(MOST_STEPS):
            if np.linalg.norm(residual) <= small_enough:
                break
            images = sum((each @ (each.T @ directions) for each in blocks), penalty * directions)
            squares, turn = np.linalg.eigh((directions.T @ images).astype(float))
            kept = squares > ROUNDING * squares[-1]  # the others repeat these
            turn = (turn[:, kept] / np.sqrt(squares[kept])).astype(np.float32)
            directions, images = directions @ turn, images @ turn
            lengths = directions.T @ residual
            out += directions @ lengths
            residual -= images @ lengths
            directions = residual - directions @ (images.T @ residual)
            yield step / MOST_STEPS

    def predicted(self, known: np.ndarray, duals: np.ndarray, first: int = 0) -> np.ndarray:
        """The regression's output for each item from `first` on."""
        return np.sum([block[first:] @ (block[known].T @ duals) for block in self.blocks], axis=0)


def _blocks(field: Field) -> list[Matrix]:
    if field.texts:
        return field.texts.vectors
    weight = field.weight[:-1]
    if field.row_count == 1:  # a number: its bumps let a middling price be someone's taste
        knots = np.arange(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE + 1, dtype=np.float32)
        bumps = np.exp(-np.square(weight - knots))
        return [unit_length(bumps)]
    items, slots = weight.nonzero()
    cells = weight[items, slots], (items, field.index[items, slots] - field.first_row)
    return [with_unit_rows(sparse.csr_array(cells, (len(weight), field.row_count)))]
