"""What every model declares and does. What only some can do is in abilities.py."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from recsys_core.contract.costs import Cost, Size, cost_of_steps
from recsys_core.contract.versions import read_source
from recsys_core.scoring.scorers import EveryItem, Scorer
from recsys_core.settings import Setting, Settings
from recsys_core.splits.encoding import Encoding
from recsys_core.splits.history import History
from recsys_core.splits.split import USER
from recsys_core.tasks import TASKS, Task


class Card(NamedTuple):
    """What the pages say of a model, beside its title, summary and equation."""

    family: str = "Your own"  # its group in the picker
    worth_trying: str = ""  # when, in a line
    diagram: tuple[tuple[str, ...], ...] = ()  # branches of stages; see charts/diagram.py
    memory_advice: str = ""
    score_note: str = ""  # says all there is to say of a score, given as {}
    plainly: str = ""  # what it does, in a few words, for people who know no machine learning


class Model(nn.Module):
    """Scores `keys`: int32 [rows, 2 + context] codes, with -1 for anything unknown."""

    title: ClassVar[str]
    summary: ClassVar[str] = ""
    equation: ClassVar[str] = ""
    page_card: ClassVar[Card] = Card()
    version: ClassVar[int] = 1  # raise it when a change alters the numbers
    tasks: ClassVar[tuple[str, ...]] = tuple(TASKS)
    needs_ids: ClassVar[bool] = False  # though it takes features, it cannot do with them alone
    uses_gpu: ClassVar[bool] = False
    uses: ClassVar[frozenset[str]] = frozenset()  # of the shared settings
    defaults: ClassVar[dict[str, Any]] = {}
    task_defaults: ClassVar[dict[str, dict[str, Any]]] = {}
    search: ClassVar[dict[str, tuple[Any, ...]]] = {}  # its own ranges for shared settings

    def __init_subclass__(cls) -> None:
        if "title" not in vars(cls):  # another model's description would mislead
            summary = " ".join((cls.__doc__ or "").strip().partition("\n\n")[0].split())
            own = {"title": cls.__name__, "summary": summary, "equation": "", "page_card": Card()}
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

    def score(self, keys: Tensor) -> Tensor:
        """[rows] logits."""
        raise NotImplementedError

    def scorer(self) -> Scorer:
        """The same logits, in the form from which lists are made soonest."""
        return EveryItem(self)

    def get_state(self) -> dict[str, Tensor]:
        """All that it has learned, uncopied."""
        return self.state_dict()

    def set_state(self, state: Mapping[str, Tensor]) -> None:
        self.load_state_dict(state, assign=True)

    def parameter_count(self) -> int:
        return sum(tensor.numel() for tensor in self.get_state().values())

    @property
    def device(self) -> torch.device:
        return next((t.device for t in (*self.buffers(), *self.parameters())), torch.device("cpu"))

    @classmethod
    def takes(cls, setting: str) -> bool:
        shared = "features" if setting == "text_encoder" else setting
        return shared in cls.uses or setting in own_settings(cls)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        return 0

    @classmethod
    def time_to_train(cls, size: Size, used: Mapping[str, Any]) -> Cost:
        """`used` has the value of each setting that it uses."""
        return cost_of_steps(size, used)


def _own_settings(model: type) -> dict[str, Setting]:
    found = {name: value for kind in model.__mro__[::-1] for name, value in vars(kind).items()}
    return {name: value for name, value in found.items() if isinstance(value, Setting)}


own_settings: Callable[[type], dict[str, Setting]] = cache(_own_settings)
