"""Which code a run was trained with, so that an edited model never gets an old run back.

`versions.json` records a digest of each built-in model's code. While they match, runs go by the
model's `version`; any other code goes by its digest. After an edit, raise `version` if the numbers
can change, and record the digests again with `python -m recsys_core.models`.
"""

import dis
import hashlib
import inspect
import json
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from types import CodeType
from typing import Any

RECORD = Path(__file__).with_name("versions.json")
PACKAGE = "recsys_core.models."
NOT_CODE = ("title", "summary", "equation", "diagram", "_fields", "_field_defaults")


def version_of(model: Any) -> str:
    digest = code_digest(model)
    return str(model.version) if digest in _recorded().values() else f"code-{digest}"


def is_edited(model: type) -> bool:
    """Whether it is a built-in model whose code has changed since it was recorded."""
    recorded = model.__module__.startswith(PACKAGE) and _recorded().get(model.__name__)
    return bool(recorded) and recorded != code_digest(model)


@cache
def code_digest(model: Any) -> str:
    """Covers its methods and constants, and whatever they use from its author's other code."""
    parts = _code_of(model, partial(_has_same_author, model.__module__), set())
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]


@cache
def _recorded() -> dict[str, str]:
    return json.loads(RECORD.read_bytes())


def _has_same_author(model_module: str, module: str) -> bool:
    """A plug-in's digest leaves out libraries, ours too, so that it outlives their upgrades."""
    if model_module.startswith(PACKAGE):
        return module.startswith(PACKAGE)
    file = getattr(sys.modules.get(module), "__file__", None) or sys.prefix
    is_library = file.startswith((sys.prefix, sys.base_prefix)) or module.startswith("recsys_core.")
    return module.partition(".")[0] == model_module.partition(".")[0] or not is_library


def _code_of(thing: Any, is_own: Callable[[str], bool], visited: set[int]) -> Iterator[str]:
    if isinstance(thing, classmethod | staticmethod | property):
        thing = thing.fget if isinstance(thing, property) else thing.__func__
    if isinstance(thing, dict | list | tuple):
        for part in thing.items() if isinstance(thing, dict) else thing:
            yield from _code_of(part, is_own, visited)
    elif isinstance(thing, str | int | float | set | frozenset | None):
        yield repr(sorted(thing, key=str) if isinstance(thing, set | frozenset) else thing)
    elif inspect.isclass(thing) or inspect.isfunction(thing):
        yield f"{thing.__name__} {vars(thing).get('version', '')}"
        if id(thing) not in visited and is_own(thing.__module__ or ""):
            visited.add(id(thing))
            yield from _code_of(_parts_of(thing), is_own, visited)


def _parts_of(thing: Any) -> list[Any]:
    if inspect.isclass(thing):
        # What Python itself adds to a class differs between its versions.
        names = [name for name in vars(thing) if name == "__init__" or name[:2] != "__"]
        return [thing.__bases__, {n: vars(thing)[n] for n in names if n not in NOT_CODE}]
    function = inspect.unwrap(thing)
    text, read = _source(function.__code__)
    used = [function.__globals__[name] for name in sorted(read) if name in function.__globals__]
    return [text, used, [cell.cell_contents for cell in function.__closure__ or ()]]


@cache
def _source(code: CodeType) -> tuple[str, set[str]]:
    """Its text, and the globals that it reads. Typed at a prompt, it has only its bytecode."""
    inner = {each: _source(each) for each in code.co_consts if isinstance(each, CodeType)}
    names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    try:
        text = inspect.getsource(code)
    except OSError:
        constants = [inner[each][0] if each in inner else each for each in code.co_consts]
        text = repr([code.co_code, code.co_names, constants])
    return text, names.union(*(used for _, used in inner.values()))
