"""The settings that models share. Pages, flags and search ranges are built from these."""

import difflib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from recsys_core.errors import InputError

MAX_LAYERS = 8
NAMED_NUMBER = r"([^=]+)=([^=,;]+)(?:[,;]|$)"
POWERS = {"k": "e3", "m": "e6"}
SWITCH_WORDS = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}


@dataclass(frozen=True)
class Spec:
    """How a setting is described and what it accepts, as a value or as typed text."""

    label: str
    help: str
    kind: str  # whole, number, switch, choice, widths, names, weights or text
    low: float = 0
    high: float = 0
    choices: tuple[str, ...] = ()
    can_be_off: bool = False
    phrase: str = ""  # how a value reads in a run's label, if not as "label value"
    search: tuple[Any, ...] = ()  # for tuning: the least and the most, or the choices
    examples: str = ""  # the values that a grid offers first

    @property
    def allowed(self) -> str:
        span = f"from {self.low:,.10g} to {self.high:,.10g}"
        return {
            "whole": f"a whole number {span}" + (", or off" if self.can_be_off else ""),
            "number": f"a number {span}",
            "switch": "on or off",
            "choice": f"one of {', '.join(self.choices)}",
            "widths": f"none, or up to {MAX_LAYERS} widths {span}, such as 128,64,32",
            "names": "none, all, or a list of names",
            "weights": f"names with numbers {span}, such as view=1,purchase=5",
            "text": "text",
        }[self.kind]

    def parse(self, name: str, value: Any) -> Any:
        try:
            return self._parse(value)
        except (ValueError, TypeError, KeyError, OverflowError):
            label = "" if self.label.lower() in (name, "") else f" ({self.label})"
            raise InputError(f"{name}{label} must be {self.allowed}; got {value!r}.") from None

    def _parse(self, value: Any) -> Any:
        text = str(value).strip().lower()
        match self.kind:
            case "whole" if self.can_be_off and text in ("off", "none", "0"):
                return None
            case "whole" | "number":
                return self._number(text)
            case "text":
                return str(value)
            case "switch":
                return SWITCH_WORDS[text]
            case "choice":
                return {choice.lower(): choice for choice in self.choices}[text]
            case "weights":
                pairs = value.items() if isinstance(value, Mapping) else _named_numbers(value)
                return {str(name).strip(): self._number(str(number)) for name, number in pairs}
            case "widths" | "names" if text in ("none", ""):
                return ()
            case "names":
                names = value.split(",") if isinstance(value, str) else value
                return tuple(str(name).strip() for name in names)
        parts = re.split(r"\s*[,\s-]\s*", text) if isinstance(value, str | int) else list(value)
        if len(parts) > MAX_LAYERS or re.search(r"\d,0\d\d", text):  # 1,024 is not 1 and 24
            raise ValueError
        return tuple(self._number(str(part)) for part in parts)

    def _number(self, text: str) -> float:
        if self.kind != "number" and re.fullmatch(r"\d{1,3}(,\d{3})+", text):
            text = text.replace(",", "")
        if self.kind == "whole" and text[-1:] in POWERS:  # as a knob's axis writes them
            text = text[:-1] + POWERS[text[-1]]
        number = float(text)
        if not math.isfinite(number) or not self.low <= number <= self.high:
            raise ValueError
        if self.kind in ("number", "weights"):
            return number
        if not number.is_integer():
            raise ValueError
        return int(number)


def _named_numbers(text: str) -> list[tuple[str, str]]:
    if not re.fullmatch(f"(?:{NAMED_NUMBER})+", text):
        raise ValueError
    return re.findall(NAMED_NUMBER, text)


def with_labels(text: str, specs: Mapping[str, Spec]) -> str:
    """For a page: each option that the text names, such as header_row, by its control's label."""
    for name, spec in specs.items():
        if "_" in name:  # one word reads well as it is, and a name in quotes is the user's own
            named = rf"(?<![\w'])({name}( \({re.escape(spec.label)}\))?)(?![\w'])"
            text = re.sub(named, f"“{spec.label}”", text)
    return text


def setting(default: Any, *spec: Any, **more: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(*spec, **more)})


# fmt: off
@dataclass(frozen=True)
class Settings:
    """One run's settings. A model's own defaults replace the ones given here."""

    factors: int = setting(
        32, "Factors", "How many numbers describe each user and each item.", "whole", 1, 4096,
        phrase="{} factors", search=(8, 192))
    layers: tuple[int, ...] = setting(
        (64, 32), "Layers", "The width of each hidden layer, first to last. For LightGCN and "
        "SASRec, how many propagation steps or blocks: 3, or one for each width.",
        "widths", 1, 8192,
        search=("32", "64", "64,32", "128,64", "128,64,32"), examples="none, 64, 128-64-32")
    learning_rate: float = setting(
        0.005, "Learning rate", "How far each step moves the weights.", "number", 1e-7, 1000,
        phrase="rate {}", search=(5e-4, 3e-2), examples="0.001, 0.003, 0.01, 0.03")
    bucket_size: int | None = setting(
        None, "Bucket size", "Hash ids into this many rows: less memory, but ids that collide "
        "are treated as one.", "whole", 1, 1_000_000_000, can_be_off=True, phrase="{} buckets")
    features: tuple[str, ...] = setting(
        (), "Features", "User, item and context columns to use beside the two ids, or a click "
        "table's fields. A column that gives away the label is used only if you name it: "
        "all leaves it out.", "names", phrase="with {}")
    text_encoder: str = setting(
        "", "Text encoder", "A sentence-transformers model, by name or folder, that reads text "
        "features, beside their character n-grams. Not in the app.", "text", phrase="{}")
    epochs: int = setting(
        60, "Epochs", "The most passes over the training rows, in each phase.", "whole", 1, 10_000,
        phrase="{} epochs", examples="2, 5, 20")
    batch_size: int = setting(
        1024, "Batch size", "Rows in each step, negatives included.", "whole", 1, 1_000_000,
        phrase="batch {}", examples="256, 1024, 4096")
    l2: float = setting(
        0.0, "L2", "Each row's penalty on the size of its embeddings.", "number", 0, 100,
        phrase="L2 {}", search=(1e-3, 0.5), examples="0, 0.01, 0.03, 0.1, 0.3")
    dropout: float = setting(
        0.0, "Dropout", "The share of hidden units silenced in each step.", "number", 0, 0.95,
        search=(0.0, 0.5), examples="0, 0.2, 0.5")
    activation: str = setting(
        "relu", "Activation", "The function after each hidden layer.", "choice",
        choices=("relu", "tanh", "sigmoid", "gelu"), phrase="{}")
    batch_norm: bool = setting(
        False, "Batch-norm", "Standardise each layer's outputs within a batch.", "switch")
    optimizer: str = setting(
        "adam", "Optimiser", "The rule that turns gradients into steps.", "choice",
        choices=("adam", "adagrad", "sgd"), phrase="{}")
    loss: str = setting(
        "squared", "Loss", "What training minimises.", "choice",
        choices=("squared", "cross-entropy", "bpr", "softmax"), phrase="{} loss")
    negatives: int = setting(
        4, "Negatives", "Unseen items drawn for each interaction, afresh every epoch.",
        "whole", 1, 100, phrase="{} negatives", search=(1, 8), examples="1, 4, 8")
    patience: int = setting(
        5, "Patience", "Stop after this many epochs with no better validation score; "
        "0 never stops early.", "whole", 0, 10_000, examples="1, 3, 10")
    pretrain: bool = setting(
        False, "Pre-training", "Start NFM from a trained FM, and NeuMF from its two halves.",
        "switch")
    seed: int = setting(
        0, "Seed", "Fixes the starting weights and the order of rows.", "whole", 0, 2**31 - 1)
    own: Mapping[str, Any] = field(default_factory=dict)  # those that the model declares

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Settings":
        """Also after a trip through JSON."""
        values = {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
        shared = {name: values.pop(name) for name in SPECS if name in values}
        return cls(**shared, own=values)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SPECS} | dict(self.own)
# fmt: on


def specs_of(owner: type) -> dict[str, Spec]:
    return {each.name: each.metadata["spec"] for each in fields(owner) if each.metadata}


SPECS = specs_of(Settings)
KNOBS = ("factors", "layers", "learning_rate", "bucket_size")


def parse_settings(given: Mapping[str, Any], specs: Mapping[str, Spec] = SPECS) -> dict[str, Any]:
    """Check each given value. None and "auto" leave a setting to its default."""
    for name in given.keys() - specs.keys():
        close = difflib.get_close_matches(name, specs, 1)
        hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(specs)}."
        raise InputError(f"There is no setting called {name!r}. {hint}")
    return {
        name: specs[name].parse(name, value)
        for name, value in given.items()
        if value is not None and str(value).strip().lower() != "auto"
    }


class Setting:
    """One that a model declares for itself, as a class attribute. On the model it is its value.

    Args:
        default: A number, a switch or one of `choices`.
        help: What the flag and the control say of it.
        low, high, choices: What it accepts.
        search: For tuning, the least and the most, or the choices.

    >>> pull = rc.Setting(1.0, "The weight of the distance.", high=100, search=(0.1, 10))
    """

    def __init__(
        self,
        default: float | bool | str,
        help: str,
        low: float = 0,
        high: float = 1e9,
        *,
        choices: Sequence[str] = (),
        search: Sequence[Any] = (),
    ) -> None:
        kinds = {bool: "switch", int: "whole", float: "number", str: "choice"}
        if type(default) not in kinds:
            raise InputError(f"A setting is a number, a switch or a choice; got {default!r}.")
        if isinstance(default, str) != bool(choices) or not all(type(c) is str for c in choices):
            raise InputError("A setting's default and its choices go together, and are text.")
        spec = Spec("", help, kinds[type(default)], low, high, tuple(choices))
        self.default = spec.parse("A setting's default", default)
        search = tuple(spec.parse("Each value to search", value) for value in search)
        is_number = spec.kind in ("whole", "number")
        if is_number and search and (len(search) != 2 or search[0] > search[1]):
            raise InputError(f"search must be the least and the most to try; got {search}.")
        # Or a grid would offer `high` first, which may be far beyond what is sensible.
        examples = as_text(self.default) if is_number and not search else ""
        self.spec = replace(spec, search=search, examples=examples)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.spec = name, replace(self.spec, label=name.replace("_", " ").capitalize())

    def __get__(self, model: Any, owner: type) -> Any:
        return self if model is None else model.settings.own.get(self.name, self.default)


def as_text(value: Any) -> str:
    """A setting as it would be typed; `Spec.parse` reads it back."""
    if isinstance(value, Mapping):
        return ",".join(f"{name}={as_text(number)}" for name, number in value.items())
    if isinstance(value, tuple | list):
        return ",".join(map(str, value)) or "none"
    if value is None or isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
