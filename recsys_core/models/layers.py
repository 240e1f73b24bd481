"""Layers that several models share."""

from torch import Tensor, nn

from recsys_core.settings import Settings

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid, "gelu": nn.GELU}


def bi_interaction(vectors: Tensor) -> Tensor:
    """[rows, fields, factors] to [rows, factors]: the sum of v_i * v_j over all pairs i < j."""
    return (vectors.sum(1).square() - vectors.square().sum(1)) / 2


class BatchNorm(nn.BatchNorm1d):
    """Uses its running statistics for a batch of one row, which has no spread of its own."""

    def forward(self, inputs: Tensor) -> Tensor:
        if len(inputs) > 1:
            return super().forward(inputs)
        return nn.functional.batch_norm(
            inputs, self.running_mean, self.running_var, self.weight, self.bias
        )


def regularisers(width: int, settings: Settings) -> list[nn.Module]:
    norm: list[nn.Module] = [BatchNorm(width)] if settings.batch_norm else []
    return [*norm, *([nn.Dropout(settings.dropout)] if settings.dropout else [])]


class Tower(nn.Sequential):
    """Per hidden layer: linear, batch-norm, activation, dropout. Then a linear output."""

    def __init__(self, inputs: int, settings: Settings, outputs: int = 1) -> None:
        super().__init__()
        for width in settings.layers:
            self.append(nn.Linear(inputs, width))
            if settings.batch_norm:
                self.append(BatchNorm(width))
            self.append(ACTIVATIONS[settings.activation]())
            if settings.dropout:
                self.append(nn.Dropout(settings.dropout))
            inputs = width
        self.append(nn.Linear(inputs, outputs, bias=False))

    @property
    def linears(self) -> list[nn.Linear]:
        return [layer for layer in self if isinstance(layer, nn.Linear)]
