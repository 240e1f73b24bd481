"""A finding is a kind with figures. Code tests the kind, and only the edge makes a sentence."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import dataclass, field
from enum import Enum
from string import Formatter
from typing import Any

from recsys_core.text.phrases import counted, listed, with_and

HIDDEN = "…"
# As `repr` writes it, with the words that bring it in. Errors, too, quote users' data so.
QUOTATION = re.compile(r"""(, such as )?(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
LISTS: dict[str, Callable[[list[str]], str]] = {
    "list": listed,
    "few": lambda names: listed(names, 3),
    "and": with_and,
    "parts": "; ".join,
    "product": " × ".join,
}
KINDS: dict[str, "Kind"] = {}  # by code


class Kind(Enum):
    """Each member is a sentence with gaps, and calling it with their figures makes a finding.

    A gap takes what `str.format` does, and also:

        {rows:# row}      1 row, or 2,000 rows
        {rows:is|are}     the word that goes with that number, or with a list that long
        {names:list}      a, b and 3 more; `LISTS` has the other ways
        {name:option}     spelled as the interface does, such as --split-seed

    `!r`, or `!s` for no quotes, marks users' data, which a private sentence hides. Codes are
    stored, so a kind that changes its figures takes a new name.
    """

    def __init__(self, sentence: str) -> None:
        self.code = f"{type(self).__name__}.{self.name}".lower()
        KINDS[self.code] = self

    def __call__(self, **figures: Any) -> "Finding":
        return Finding(self, figures)


class Stored(Kind):
    SENTENCE = "{text}"  # an error, a plug-in's words, or what another version stored


@dataclass(frozen=True)
class Finding:
    kind: Kind
    figures: Mapping[str, Any] = field(hash=False)  # what JSON can hold, and other findings

    def sentence(self, private: bool = False, spell: Callable[[str], str] = str) -> str:
        text = _Writer(private, spell).vformat(self.kind.value, (), self.figures)
        return QUOTATION.sub(lambda found: "" if found[1] else HIDDEN, text) if private else text

    def __str__(self) -> str:
        return self.sentence()

    def renamed(self, names: Mapping[str, str]) -> "Finding":
        """With another name for each figure that is one of these."""
        figures = {gap: _renamed(figure, names) for gap, figure in self.figures.items()}
        return Finding(self.kind, figures)

    def to_stored(self) -> dict[str, Any]:
        """With its sentence, for a version that no longer has its kind."""
        figures = {name: _to_stored(figure) for name, figure in self.figures.items()}
        return {"code": self.kind.code, "figures": figures, "text": str(self)}

    @classmethod
    def from_stored(cls, stored: str | Mapping[str, Any]) -> "Finding":
        if isinstance(stored, str):
            same = (kind() for kind in KINDS.values() if kind.value == stored and "{" not in stored)
            return next(same, Stored.SENTENCE(text=stored))
        if stored["code"] not in KINDS:
            return Stored.SENTENCE(text=stored["text"])
        figures = {name: _from_stored(figure) for name, figure in stored["figures"].items()}
        return cls(KINDS[stored["code"]], figures)


def warn(findings: Iterable[Finding], stacklevel: int = 2) -> None:
    """As Python's warnings. `stacklevel` counts from the caller, as in `warnings.warn`."""
    for finding in findings:
        warnings.warn(str(finding), stacklevel=stacklevel + 1)


def _renamed(figure: Any, names: Mapping[str, str]) -> Any:
    if isinstance(figure, list | tuple):
        return [_renamed(each, names) for each in figure]
    if isinstance(figure, Finding):
        return figure.renamed(names)
    return names.get(figure, figure) if isinstance(figure, str) else figure


def _to_stored(figure: Any) -> Any:
    if isinstance(figure, list | tuple):
        return [_to_stored(each) for each in figure]
    if isinstance(figure, Finding):
        return figure.to_stored()
    return figure.item() if hasattr(figure, "item") else figure  # NumPy's numbers


def _from_stored(figure: Any) -> Any:
    if isinstance(figure, list):
        return [_from_stored(each) for each in figure]
    return Finding.from_stored(figure) if isinstance(figure, dict) else figure


@dataclass
class _Writer(Formatter):
    private: bool
    spell: Callable[[str], str]

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if isinstance(value, list | tuple):
            return [self.convert_field(each, conversion) for each in value]
        if isinstance(value, Finding):
            return value.sentence(self.private, self.spell)
        if conversion and self.private:
            return repr(HIDDEN)
        return super().convert_field(str(value) if conversion else value, conversion)

    def format_field(self, value: Any, spec: str) -> str:
        if spec in LISTS:
            return LISTS[spec]([str(each) for each in value])
        if spec == "option":
            return self.spell(value)
        number = len(value) if isinstance(value, Sized) else value
        if spec.startswith("# "):
            return counted(number, spec[2:])
        if "|" in spec:
            return spec.split("|")[bool(number != 1)]
        return format(value, spec)
