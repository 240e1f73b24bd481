"""What the sides that are written in PyTorch share."""

import torch
from torch import nn


def use_threads(threads: int) -> None:
    torch.set_flush_denormal(True)  # as our workers do; tiny moments would slow a peer's Adam
    torch.set_num_threads(threads)


def trained_parameters(model: nn.Module, table_rows: int, trained_rows: int) -> int:
    """All but those in table rows that no training row has. Every id has as many numbers."""
    in_tables = sum(m.weight.numel() for m in model.modules() if isinstance(m, nn.Embedding))
    unused = in_tables // table_rows * (table_rows - trained_rows)
    return sum(parameter.numel() for parameter in model.parameters()) - unused
