"""A fixed sparse matrix times trained vectors."""

from collections.abc import Callable
from typing import Any

import torch
from scipy import sparse
from torch import Tensor, nn


class SparseMatrix(nn.Module):
    """Multiplies as bags of embeddings, which on a CPU is twice as fast as `torch.sparse.mm`."""

    columns: Tensor
    starts: Tensor
    values: Tensor

    def __init__(self, matrix: sparse.sparray) -> None:
        super().__init__()
        rows = matrix.tocsr()
        self.register_buffer("columns", torch.tensor(rows.indices).int(), persistent=False)
        self.register_buffer("starts", torch.tensor(rows.indptr[:-1]).int(), persistent=False)
        self.register_buffer("values", torch.tensor(rows.data).float(), persistent=False)

    def forward(self, vectors: Tensor) -> Tensor:
        """Carries no gradient: see `LinearMap`."""
        return nn.functional.embedding_bag(
            self.columns, vectors.detach(), self.starts, mode="sum", per_sample_weights=self.values
        )


class LinearMap(torch.autograd.Function):
    """`apply(vectors, map, transpose)`. The transpose gives the gradient: nothing is stored."""

    @staticmethod
    def forward(
        context: Any,
        vectors: Tensor,
        function: Callable[[Tensor], Tensor],
        transpose: Callable[[Tensor], Tensor],
    ) -> Tensor:
        context.transpose = transpose
        return function(vectors)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.transpose(gradient.contiguous()), None, None
