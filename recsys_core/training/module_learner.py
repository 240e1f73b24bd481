"""Gradient descent on any `nn.Module`, with the model's own loss."""

import math
import operator
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from recsys_core.contract.module_model import ModuleModel
from recsys_core.contract.training_data import TrainingContext, TrainingData
from recsys_core.errors import TrainingError
from recsys_core.splits.split import ITEM, USER, Rows
from recsys_core.training.batches import draw_by_weight
from recsys_core.training.learner import Learner
from recsys_core.training.negatives import Negatives

OPTIMIZERS = {"adam": torch.optim.Adam, "adagrad": torch.optim.Adagrad, "sgd": torch.optim.SGD}


class Batch(NamedTuple):
    users: Tensor  # [rows] codes
    items: Tensor  # [rows] codes
    targets: Tensor  # [rows], as in TrainingData
    negatives: Tensor  # [rows, negatives]: items that the user lacks. No columns unless ranking


class ModuleLearner(Learner):
    model: ModuleModel
    improves_within_epoch = True
    diverged_loss = math.inf  # nothing is known of its scale

    def __init__(self, model: ModuleModel, context: TrainingContext, fused: bool = False) -> None:
        """A `fused` optimiser is faster on large tables, and rounds differently."""
        super().__init__(model, context)
        self.loss_unit, self.losses = 1.0, list[Tensor]()
        self.optimizer = _optimizer(model, fused)
        self.negatives = None
        if context.scale.task.ranks:
            self.negatives = Negatives(context.split.history, context.device, context.compiled)
            self.warnings += self.negatives.warnings
        group = 1 + model.settings.negatives if self.negatives else 1
        self._rows_per_batch = max(1, model.settings.batch_size // group)

    def epoch(self, number: int) -> Iterator[float]:
        train = self.context.split.train
        batches: Iterable[Any] | None = self.model.batches(TrainingData(self.context))
        if batches is None:
            batches, count = self._batches(train), len(train) / self._rows_per_batch
        else:
            count = operator.length_hint(batches, len(self.losses))
        self.losses = []
        for batch in batches:
            self.optimizer.zero_grad()
            loss = self.model.train().loss(batch)
            if not isinstance(loss, Tensor) or loss.dim():
                raise TrainingError("loss must give a tensor of one number, such as a mean.")
            loss.backward()
            self.optimizer.step()
            self.losses.append(loss.detach())
            yield len(self.losses) / max(count, len(self.losses) + 1)

    def train_loss(self) -> float | None:
        return float(torch.stack(self.losses).mean()) if self.losses else None

    def state(self) -> dict[str, Tensor]:
        moments = enumerate(self.optimizer.state.values())
        return {f"{n}/{name}": tensor for n, each in moments for name, tensor in each.items()}

    def _batches(self, rows: Rows) -> Iterator[Batch]:
        order = torch.randperm(len(rows))
        order = order if rows.weights is None else draw_by_weight(rows.weights)[order]
        for chosen in order.split(self._rows_per_batch) if len(order) else ():
            own = rows.take(chosen.numpy())
            keys = torch.from_numpy(own.keys).to(self.context.device).long()
            users, items = keys[:, USER], keys[:, ITEM]
            if self.negatives is None:
                targets = self.context.scale.targets(torch.from_numpy(own.ratings).to(keys.device))
                yield Batch(users, items, targets, keys[:, :0])
                continue
            drawn, usable = self.negatives.draw(users, self.model.settings.negatives)
            if usable.any():
                ones = torch.ones(int(usable.sum()), device=keys.device)
                yield Batch(users[usable], items[usable], ones, drawn[usable].long())


def _optimizer(model: ModuleModel, fused: bool) -> torch.optim.Optimizer:
    """With its moments made at once, so that a checkpoint has tensors to refill."""
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if not trained:
        raise TrainingError(f"{model.title} has no parameter to train. Make its layers in build.")
    kind = OPTIMIZERS[model.settings.optimizer]
    optimizer = kind(trained, model.settings.learning_rate, fused=fused or None)
    for parameter in trained:
        parameter.grad = torch.zeros_like(parameter)
    optimizer.step()
    for moments in optimizer.state.values():
        moments["step"].zero_()
    return optimizer
