"""What only some models can do. A model takes on an ability by naming it among its bases.

They are plain classes: an abstract base or a protocol would add attributes to every subclass,
and so change the run ids of plug-ins.
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from torch import Tensor

from recsys_core.contract.model import Model
from recsys_core.data.dataset import Summary
from recsys_core.settings import MAX_LAYERS, Settings
from recsys_core.splits.history import History
from recsys_core.splits.split import Split
from recsys_core.tasks import Task
from recsys_core.text.finding import Finding


class ReadsHistory:
    """It scores from a user's items, and not from their id."""

    history: History

    def read_history(self, past: Split) -> None:
        """Take these training rows for what its users have had."""
        self.history = past.history


def history_on_test(model: type[Model], split: Split) -> History:
    """The `history` of the model that is tested and kept."""
    return (split.at_test if issubclass(model, ReadsHistory) else split.final).history


class Pretrains:
    """With the setting `pretrain`, it starts from other models that are trained first."""

    pretrained_from: ClassVar[tuple[type[Model], ...]]

    def start_from(self, trained: Sequence[Any]) -> None:
        raise NotImplementedError


def pretraining(model: type[Model], settings: Settings) -> tuple[type[Model], ...]:
    return model.pretrained_from if issubclass(model, Pretrains) and settings.pretrain else ()


class CountsLayers:
    """Its layers have no width of their own."""

    layer_name: ClassVar[str]  # what one is called


def layer_name(model: type[Model]) -> str:
    return model.layer_name if issubclass(model, CountsLayers) else ""


def layer_count(layers: tuple[int, ...]) -> int:
    """For layers with no width: one small number is their count, and else each width is one."""
    return layers[0] if len(layers) == 1 and layers[0] <= MAX_LAYERS else len(layers)


def as_used(model: type[Model], setting: str, value: Any) -> Any:
    """One spelling for values that mean the same to a model, so that they are one run."""
    if setting == "layers" and layer_name(model) and value:
        return (layer_count(value),)
    return value


class AdaptsDefaults:
    @classmethod
    def defaults_for(cls, data: Summary, task: Task, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """Those that outrank its `defaults` and `task_defaults` on this data."""
        raise NotImplementedError


class DescribesItems:
    """It needs features of items, takes all of them unless some are named, and takes no others."""


class OftenWins:
    """Where it applies, `auto` tries it before cheaper models, and lets it finish."""


class NeedsTimes:
    """It learns what comes next, which only data with times can teach."""


class TakesSoftmax:
    """It has a vector for each side, so the softmax loss can score every pair in a batch."""

    softmax_rows: ClassVar[int | None] = None  # whose items compete; None for the whole batch
    largest_softmax_batch: ClassVar[int] = 256  # of Auto: the work grows with the batch's square

    def softmax_vectors(self, fields: Any) -> tuple[Tensor, Tensor]:
        """Each row's user and item."""
        raise NotImplementedError


class OwnEmbeddings:
    """Its users and items have vectors that are no sum of an `EmbeddingModel`'s rows."""

    @property
    def has_embeddings(self) -> bool:
        return True

    def embed(self, side: int, codes: np.ndarray) -> np.ndarray:
        """[codes, factors]: the vectors of users or of items."""
        raise NotImplementedError


class ScoreParts(NamedTuple):
    pairs: bool  # a dot product for each pair of fields
    rest: str | None = None  # a name for whatever is left


class SumsParts:
    def parts_of_score(self) -> ScoreParts:
        """What an `EmbeddingModel`'s score is the sum of, beside the offset and the biases."""
        raise NotImplementedError


class SumsTerms:
    def terms_of_score(self, key: np.ndarray) -> dict[tuple[int, ...], float]:
        """One row's logit as a sum: by field or pair of fields, after the starting point `()`."""
        raise NotImplementedError


class Reasons(NamedTuple):
    sentences: list[Finding]
    parts: Mapping[Any, float]  # of the logit, by name. Empty where it is no sum
    start: float = 0.0


class GivesReasons:
    def reasons(self, key: np.ndarray, titles: Sequence[str]) -> Reasons:
        """Why one row scores as it does, in plain words. `titles` has every item's."""
        raise NotImplementedError
