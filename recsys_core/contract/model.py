"""What every model declares, and what it may offer beside its scores."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from recsys_core.contract.versions import read_source
from recsys_core.data.dataset import Summary
from recsys_core.errors import InputError
from recsys_core.scoring.scorers import EveryItem, Scorer
from recsys_core.settings import MAX_LAYERS, Setting, Settings
from recsys_core.splits.encoding import Encoding
from recsys_core.splits.history import History
from recsys_core.splits.split import UNKNOWN, USER, Split
from recsys_core.tasks import TASKS, Task
from recsys_core.training.learner import Learner, TrainingContext

Diagram = tuple[tuple[str, ...], ...]


class Size(NamedTuple):
    """What decides a model's memory, known before it is built."""

    users: int
    items: int
    rows: int
    table_rows: int
    fields: int


class ScoreParts(NamedTuple):
    """What a score is the sum of, beside the offset and the biases."""

    pairs: bool  # a dot product for each pair of fields
    rest: str | None = None  # a name for whatever is left


class Model(nn.Module):
    """Scores `keys`: int32 [rows, 2 + context] codes, with -1 for anything unknown."""

    title: ClassVar[str]
    summary: ClassVar[str] = ""
    family: ClassVar[str] = "Your own"  # its group in the picker
    worth_trying: ClassVar[str] = ""  # when, in a line
    equation: ClassVar[str] = ""
    diagram: ClassVar[Diagram] = ()  # branches of stages; see charts/diagram.py
    version: ClassVar[int] = 1  # raise it when a change alters the numbers
    tasks: ClassVar[tuple[str, ...]] = tuple(TASKS)
    uses: ClassVar[frozenset[str]] = frozenset()  # of the shared settings
    defaults: ClassVar[dict[str, Any]] = {}
    task_defaults: ClassVar[dict[str, dict[str, Any]]] = {}
    largest_softmax_batch: ClassVar[int] = 256  # of Auto: the work grows with the batch's square
    id_settings: ClassVar[frozenset[str]] = frozenset()  # of `uses`: idle where there are no ids
    relative_cost: ClassVar[float] = 1  # beside a step-trained model of its size; orders `auto`
    search: ClassVar[dict[str, tuple[Any, ...]]] = {}  # its own ranges for shared settings
    extra: ClassVar[str] = ""  # an optional package that it imports, named as its pip extra is
    needs_ids: ClassVar[bool] = False  # though it takes features, it cannot do with them alone
    uses_gpu: ClassVar[bool] = False
    has_own_loss: ClassVar[bool] = False  # which then shares no chart with another model's
    reads_history: ClassVar[bool] = False  # it scores from a user's items, and not from their id
    layer_name: ClassVar[str] = ""  # what one is called, if its layers have no width of their own
    memory_advice: ClassVar[str] = ""
    score_note: ClassVar[str] = ""  # says all there is to say of a score, given as {}

    def __init_subclass__(cls) -> None:
        if "title" not in vars(cls):  # another model's description would mislead
            summary = " ".join((cls.__doc__ or "").strip().partition("\n\n")[0].split())
            own = {"title": cls.__name__, "summary": summary, "equation": "", "diagram": ()}
            own |= {"family": Model.family, "worth_trying": ""}
            for name, value in own.items():
                setattr(cls, name, vars(cls).get(name, value))
        read_source(cls)

    def __init__(
        self, encoding: Encoding, settings: Settings, task: Task, history: History
    ) -> None:
        super().__init__()
        self.encoding, self.settings, self.task, self.history = encoding, settings, task, history
        self.user_count, self.item_count = len(encoding.fields[USER].index) - 1, encoding.item_count
        self.prepare()
        self.build()

    def prepare(self) -> None:
        """Make what every model of this kind has."""

    def build(self) -> None:
        """Make the model's own layers."""

    # Training

    def learner(self, context: TrainingContext) -> Learner:
        raise NotImplementedError

    @classmethod
    @cache
    def own_settings(cls) -> dict[str, Setting]:
        found = {name: value for kind in cls.__mro__[::-1] for name, value in vars(kind).items()}
        return {name: value for name, value in found.items() if isinstance(value, Setting)}

    @classmethod
    def takes(cls, setting: str) -> bool:
        return setting in cls.uses or setting in cls.own_settings()

    @classmethod
    def defaults_for(cls, data: Summary, task: Task, chosen: Mapping[str, Any]) -> dict[str, Any]:
        return cls.defaults | cls.task_defaults.get(task.key, {})

    @classmethod
    def losses(cls, task: Task) -> tuple[str, ...]:
        """Those of the task's that it can be trained with."""
        return task.losses

    @staticmethod
    def layer_count(layers: tuple[int, ...]) -> int:
        """For layers with no width: one small number is their count, and else each width is one."""
        return layers[0] if len(layers) == 1 and layers[0] <= MAX_LAYERS else len(layers)

    @classmethod
    def as_used(cls, setting: str, value: Any) -> Any:
        """One spelling for values that mean the same to it, so that they are one run."""
        if setting == "layers" and cls.layer_name and value:
            return (cls.layer_count(value),)
        return value

    @classmethod
    def pretraining(cls, settings: Settings) -> list[type["Model"]]:
        """The models to train first. Its learner is handed them."""
        return []

    @classmethod
    def learning_rates(cls, settings: Settings) -> tuple[float, float]:
        """Those that it is really trained at: for its embeddings, and for every other weight."""
        return settings.learning_rate, settings.learning_rate

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        return 0

    def get_state(self) -> dict[str, Tensor]:
        """All that it has learned, uncopied."""
        return self.state_dict()

    def set_state(self, state: Mapping[str, Tensor]) -> None:
        self.load_state_dict(state, assign=True)

    def parameter_count(self) -> int:
        return sum(tensor.numel() for tensor in self.get_state().values())

    # Scoring

    @property
    def device(self) -> torch.device:
        return next((t.device for t in (*self.buffers(), *self.parameters())), torch.device("cpu"))

    def score(self, keys: Tensor) -> Tensor:
        """[rows] logits."""
        raise NotImplementedError

    def scorer(self) -> Scorer:
        """The same logits, in the form from which lists are made soonest."""
        return EveryItem(self)

    @classmethod
    def history_on_test(cls, split: Split) -> History:
        """The `history` of the model that is tested and kept."""
        return (split.at_test if cls.reads_history else split.final).history

    def read_history(self, past: Split) -> None:
        """If it `reads_history`: take these training rows for what its users have had."""
        self.history = past.history

    def keys_of(self, column: int, codes: np.ndarray) -> Tensor:
        """Keys that hold these codes in one column and nothing else."""
        width = 1 + max(field.key_column for field in self.encoding.fields)
        keys = torch.full((len(codes), width), UNKNOWN, dtype=torch.int32)
        keys[:, column] = torch.tensor(codes)
        return keys

    # Optional abilities

    @property
    def has_embeddings(self) -> bool:
        return False

    def embed(self, side: int, codes: np.ndarray) -> np.ndarray:
        """[codes, factors]: the vectors of users or of items."""
        raise InputError(f"{self.title} learns no embeddings. Choose a model such as MF.")

    def parts_of_score(self) -> ScoreParts | None:
        return None

    def terms_of_score(self, key: np.ndarray) -> dict[tuple[int, ...], float] | None:
        """One row's logit as a sum: by field or pair of fields, after the starting point `()`."""
        return None
