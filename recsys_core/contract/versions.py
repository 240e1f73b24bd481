"""Which code a run was trained with.

A built-in model goes by its `version`, and tests/models/test_versions.py fails if its numbers
change and that does not. A plug-in goes by a digest of its code, so an edit trains afresh.
"""

import dis
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from types import CodeType, SimpleNamespace
from typing import Any

import numpy as np

# Words for the pages. Taking a name off this list would change the ids of plug-ins that have it.
WORDS = ("title", "summary", "equation", "page_card", "family", "worth_trying", "diagram")
NOT_CODE = (*WORDS, "_fields", "_field_defaults")
SPECIAL_METHODS = ("__init__", "__post_init__", "__call__", "__getitem__", "__iter__", "__len__")


def is_plugin(model: type) -> bool:
    return not model.__module__.startswith("recsys_core.")


def version_of(model: Any) -> str:
    return f"code-{code_digest(model)}" if is_plugin(model) else str(model.version)


@cache
def code_digest(model: Any) -> str:
    """Covers its methods and constants, and whatever they use from its author's other code."""
    parts = _code_of(model, partial(_has_same_author, model.__module__), set())
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]


def read_source(model: type) -> None:
    """Call this as a class is defined. After an edit, its file is no longer the code that runs."""
    if is_plugin(model):
        code_digest.__wrapped__(model)


def _has_same_author(model_module: str, module: str) -> bool:
    """A plug-in's digest leaves out libraries, ours too, so that it outlives their upgrades."""
    file = getattr(sys.modules.get(module), "__file__", None) or sys.prefix
    is_library = file.startswith((sys.prefix, sys.base_prefix)) or module.startswith("recsys_core.")
    return module.partition(".")[0] == model_module.partition(".")[0] or not is_library


def _code_of(thing: Any, is_own: Callable[[str], bool], visited: set[int]) -> Iterator[str]:
    thing = _unwrapped(thing)
    if isinstance(thing, dict | list | tuple):
        for part in thing.items() if isinstance(thing, dict) else thing:
            yield from _code_of(part, is_own, visited)
    elif isinstance(thing, str | int | float | set | frozenset | None):
        yield repr(sorted(thing, key=str) if isinstance(thing, set | frozenset) else thing)
    elif id(thing) in visited or inspect.ismodule(thing):
        yield getattr(thing, "__name__", "")
    elif inspect.isclass(thing) or inspect.isroutine(thing):
        yield f"{getattr(thing, '__name__', '')} {getattr(thing, 'version', '')}"
        if is_own(getattr(thing, "__module__", None) or "builtins"):  # as `exec` names a class's
            visited.add(id(thing))
            yield from _code_of(_parts_of(thing, is_own), is_own, visited)
    elif isinstance(thing, SimpleNamespace) or is_own(type(thing).__module__):  # a configuration
        visited.add(id(thing))
        yield from _code_of([type(thing), getattr(thing, "__dict__", {})], is_own, visited)


def _unwrapped(thing: Any) -> Any:
    if isinstance(thing, property):
        return _unwrapped(thing.fget)
    if isinstance(thing, cached_property):
        return _unwrapped(thing.func)
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, np.number | np.bool_):
        return thing.item()
    # Class and static methods, and decorated functions.
    return inspect.unwrap(thing) if inspect.isroutine(thing) else thing


def _parts_of(thing: Any, is_own: Callable[[str], bool]) -> list[Any]:
    if inspect.isclass(thing):
        # What Python itself adds to a class differs between its versions.
        names = [name for name in vars(thing) if name in SPECIAL_METHODS or name[:2] != "__"]
        return [thing.__bases__, {n: vars(thing)[n] for n in names if n not in NOT_CODE}]
    function = getattr(thing, "__func__", thing)  # of a bound method
    if not inspect.isfunction(function):
        return []
    text, read, attributes = _source(function.__code__)
    used = [function.__globals__[name] for name in sorted(read) if name in function.__globals__]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not yet filled
            used.append(cell.cell_contents)
    followed = set()
    for each in used:  # which grows, to reach `helpers.distance` and `helpers.more.distance`
        if inspect.ismodule(each) and each not in followed and is_own(each.__name__):
            followed.add(each)
            used += [vars(each)[name] for name in sorted(attributes & vars(each).keys())]
    return [text, used, function.__defaults__, function.__kwdefaults__]


@cache
def _source(code: CodeType) -> tuple[str, set[str], set[str]]:
    """Its text, its globals and all its names. Typed at a prompt, it has only its bytecode."""
    inner = {each: _source(each) for each in code.co_consts if isinstance(each, CodeType)}
    names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    try:
        text = inspect.getsource(code)
    except OSError:
        constants = [inner[each][0] if each in inner else each for each in code.co_consts]
        # The order of a set's members differs from one process to the next.
        constants = [sorted(map(repr, c)) if isinstance(c, frozenset) else c for c in constants]
        text = repr([code.co_code, code.co_names, constants])
    names = names.union(*(read for _, read, _ in inner.values()))
    return text, names, set(code.co_names).union(*(every for *_, every in inner.values()))
