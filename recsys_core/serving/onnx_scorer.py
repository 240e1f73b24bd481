"""A model's scoring as one module that can be traced for any number of rows."""

from copy import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from recsys_core.contract.embedding_model import EmbeddingModel, Fields, fields_of
from recsys_core.contract.id_model import IdModel
from recsys_core.contract.layers import BatchNorm
from recsys_core.contract.model import Model
from recsys_core.contract.module_model import ModuleModel
from recsys_core.scoring.scorers import Vectors, keys_of
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.split import ITEM, UNKNOWN, USER


def is_network(model: Model) -> bool:
    """Whether PyTorch computes its score. The other kinds keep theirs in NumPy or a library."""
    return isinstance(model, EmbeddingModel | ModuleModel)


def column_sizes(model: Model) -> dict[int, int]:
    """The key columns that the model reads, in order, each with its number of codes."""
    fields = model.encoding.inputs
    return dict(sorted({field.key_column: len(field.index) - 1 for field in fields}.items()))


class Scorer(nn.Module):
    """From codes [rows, columns] to each row's score, in the user's units, and its logit."""

    def __init__(self, trained: TrainedModel) -> None:
        super().__init__()
        sizes, self.scale = column_sizes(trained.model), trained.scale
        places = {column: place for place, column in enumerate(sizes)}
        self.skips_columns = len(sizes) < len(trained.catalogue.key_columns)
        sources = [places.get(n, len(sizes)) for n in range(len(trained.catalogue.key_columns))]
        self.sizes = nn.Buffer(torch.tensor([*sizes.values()]))
        self.sources = nn.Buffer(torch.tensor(sources))
        self.logits = _logits_of(trained.model)
        self.eval()

    def forward(self, codes: Tensor) -> tuple[Tensor, Tensor]:
        # Out of range, a code would read another field's row, or count from the end.
        keys = torch.where((codes >= 0) & (codes < self.sizes), codes, UNKNOWN)
        if self.skips_columns:
            keys = nn.functional.pad(keys, (0, 1), value=UNKNOWN).index_select(1, self.sources)
        logits, scale = self.logits(keys).float().reshape(-1), self.scale
        if scale.task.ranks:
            return logits.clone(), logits
        outputs = logits.sigmoid() if scale.squashed else logits
        scores = outputs * float(scale.unit) + float(scale.origin)
        return scores.clamp(float(scale.low), float(scale.high)), logits


def _logits_of(model: Model) -> nn.Module:
    kind = type(model)
    if isinstance(model, EmbeddingModel):
        steps = "score", "slots", "gather"
        is_usual = all(getattr(kind, step) is getattr(EmbeddingModel, step) for step in steps)
        return Gathered(model) if is_usual else OwnSteps(model)
    if kind.score is not IdModel.score:
        return OwnSteps(model)
    if isinstance(scorer := model.scorer(), Vectors):
        return InnerProduct(*(_all_vectors(scorer, side) for side in (USER, ITEM)))
    return Predicted(model)


class Gathered(nn.Module):
    """`EmbeddingModel.score` without blocks, and with one lookup however many fields there are."""

    def __init__(self, model: EmbeddingModel) -> None:
        super().__init__()
        self.model = _twin(model)
        fields, owner = model.encoding.fields, model.encoding.field_of_slot
        starts = np.cumsum([0, *(field.index.size for field in fields)])
        self.index = _buffer(np.concatenate([field.index.ravel() for field in fields]))
        self.weight = _buffer(np.concatenate([field.weight.ravel() for field in fields]))
        # One of each of these for each slot.
        self.column = _buffer(np.array([field.key_column for field in fields])[owner])
        self.stride = _buffer(np.array([field.index.shape[1] for field in fields])[owner])
        self.last = _buffer(np.array([len(field.index) - 1 for field in fields])[owner])
        self.start = _buffer(starts[owner] + np.arange(len(owner)) - np.searchsorted(owner, owner))
        self.pooling = _buffer(np.eye(len(fields), dtype=np.float32)[:, owner].copy())

    def forward(self, keys: Tensor) -> Tensor:
        model, codes = self.model, keys.index_select(1, self.column)
        places = self.start + torch.where(codes == UNKNOWN, self.last, codes) * self.stride
        index, weight = self.index[places].long(), self.weight[places]
        linear = (model.biases[index] * weight).sum(1)
        vectors = nn.functional.embedding(index, model.vectors) * weight.unsqueeze(2)
        if self.pooling.shape[1] > self.pooling.shape[0]:
            vectors = self.pooling @ vectors  # not every runtime can scatter onto one place twice
        return model(Fields(linear, vectors, index, weight))


class InnerProduct(nn.Module):
    """Vectors that were worked out beforehand. The last of each side serves the code -1."""

    def __init__(self, users: Tensor, items: Tensor) -> None:
        super().__init__()
        self.users = nn.Buffer(users)
        self.items = nn.Buffer(items)

    def forward(self, keys: Tensor) -> Tensor:
        return (self.users[keys[:, USER]] * self.items[keys[:, ITEM]]).sum(1)


class Predicted(nn.Module):
    """`IdModel.score`, which scores an unknown id as 0."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = _twin(model)
        self.predicts_pairs = getattr(type(model), "predict", None) is not IdModel.predict

    def forward(self, keys: Tensor) -> Tensor:
        users, items = keys[:, USER], keys[:, ITEM]
        known = (users != UNKNOWN) & (items != UNKNOWN)
        users, items = users.clamp(min=0), items.clamp(min=0)
        if self.predicts_pairs:
            return torch.where(known, self.model.predict(users, items), 0)
        # One user's list would otherwise score the whole catalogue once for each item.
        distinct, row = users.unique(return_inverse=True)
        return torch.where(known, self.model.predict_all(distinct)[row, items], 0)


class OwnSteps(nn.Module):
    """For a plug-in that replaces the steps which the others stand in for."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model, self.has_own_score = _twin(model), type(model).score is not EmbeddingModel.score

    def forward(self, keys: Tensor) -> Tensor:
        model, keys = self.model, keys.int()
        return model.score(keys) if self.has_own_score else model(fields_of(model, keys))


def _buffer(values: np.ndarray) -> Tensor:
    return nn.Buffer(torch.from_numpy(values))


def _all_vectors(scorer: Vectors, side: int) -> Tensor:
    codes = np.append(np.arange(len(scorer.model.encoding.fields[side].index) - 1), UNKNOWN)
    return scorer.of(side, keys_of(scorer.model, side, codes))


def _twin(module: Any) -> Any:
    """Shares the weights. Tracing swaps a module's own for fakes, while it may be serving."""
    twin = copy(module)
    for name, held in vars(module).items():
        if isinstance(held, dict):  # such as its parameters, its buffers and its children
            own = vars(twin)[name] = copy(held)
            own.update({key: _twin(v) for key, v in held.items() if isinstance(v, nn.Module)})
    if type(module) is BatchNorm:  # it asks for the number of rows, which only matters in training
        twin.__class__ = nn.BatchNorm1d
    return twin
