"""Which code a run was trained with, so that an edited model never gets an old run back.

`versions.json` records a digest of each built-in model's code. While they match, runs go by the
model's `version`; any other code goes by its digest. After an edit, raise `version` if the numbers
can change, and record the digests again with `python -m recsys_core.models`.
"""

import hashlib
import inspect
import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

from recsys_core.models.base import Model

RECORD = Path(__file__).with_name("versions.json")
DESCRIPTIONS = ("title", "summary", "equation")


def version_of(model: type[Model]) -> str:
    digest = code_digest(model)
    return str(model.version) if digest in _recorded() else f"code-{digest}"


@cache
def code_digest(model: type[Model]) -> str:
    """Covers its methods and constants, and whatever they use from the model's own package."""
    parts = _code_of(model, model.__module__.rpartition(".")[0] or model.__module__, set())
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]


@cache
def _recorded() -> set[str]:
    return set(json.loads(RECORD.read_bytes()).values())


def _code_of(thing: Any, package: str, visited: set[int]) -> Iterator[str]:
    thing = getattr(thing, "__func__", thing.fget if isinstance(thing, property) else thing)
    if isinstance(thing, dict | list | tuple):
        for part in thing.items() if isinstance(thing, dict) else thing:
            yield from _code_of(part, package, visited)
    elif isinstance(thing, str | int | float | frozenset | None):
        yield repr(sorted(thing, key=str) if isinstance(thing, frozenset) else thing)
    elif inspect.isclass(thing) or inspect.isfunction(thing):
        yield thing.__name__
        if id(thing) not in visited and f"{thing.__module__}.".startswith(f"{package}."):
            visited.add(id(thing))
            yield from _code_of(_parts_of(thing), package, visited)


def _parts_of(thing: Any) -> list[Any]:
    if inspect.isclass(thing):
        # What Python itself adds to a class differs between its versions.
        names = [name for name in vars(thing) if name == "__init__" or name[:2] != "__"]
        names = [n for n in names if n not in (*DESCRIPTIONS, "_fields", "_field_defaults")]
        return [thing.__bases__, {name: vars(thing)[name] for name in names}]
    function = inspect.unwrap(thing)
    text, words = _source(function.__code__)
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return [text, cells, [function.__globals__[w] for w in words if w in function.__globals__]]


@cache
def _source(code: CodeType) -> tuple[str, list[str]]:
    """Its text, and the words in it. Typed at a prompt, it has only its bytecode."""
    try:
        text = inspect.getsource(code)
    except OSError:
        constants = [_source(c)[0] if isinstance(c, CodeType) else c for c in code.co_consts]
        text = repr([code.co_code, code.co_names, constants])
    return text, sorted(set(re.findall(r"\w+", text)))
