"""Checks a value against the part of JSON Schema that describes the requests.

The `jsonschema` package, which the tests hold this to, takes many times as long over a list of ids.
"""

import difflib
import reprlib
import sys
from typing import Any, TypeAlias

from recsys_core.errors import InputError

Schema: TypeAlias = dict[str, Any]
TYPES = {str: "string", int: "integer", bool: "boolean", list: "array", dict: "object"}
NOUNS = {"string": "text", "integer": "a whole number", "number": "a number", "null": "null"}
NOUNS |= {"boolean": "true or false", "array": "a list", "object": "an object"}


def check(value: Any, schema: Schema, name: str) -> None:
    """Each keyword speaks of its own type alone, so a list of types serves for alternatives."""
    kind, allowed = _type_of(value), types(schema)
    if kind not in allowed and not (kind == "integer" and "number" in allowed):
        raise _refusal(name, f"be {' or '.join(NOUNS[each] for each in allowed)}", value)
    if "enum" in schema and value not in schema["enum"]:
        raise _refusal(name, f"be one of {', '.join(schema['enum'])}", value)
    if kind == "string":
        _check_text(value, schema, name)
    elif kind == "array":
        _check_list(value, schema, name)
    elif kind == "object":
        _check_object(value, schema, name)
    elif kind in ("integer", "number"):
        low = schema.get("minimum", -sys.float_info.max)
        high = schema.get("maximum", sys.float_info.max)
        if not low <= value <= high:
            raise _refusal(name, f"be from {low:,} to {high:,}", value)


def types(schema: Schema) -> list[str]:
    return [schema["type"]] if isinstance(schema["type"], str) else schema["type"]


def _type_of(value: Any) -> str:
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number"
    return TYPES.get(type(value), "null")


def _check_text(text: str, schema: Schema, name: str) -> None:
    if len(text) < schema.get("minLength", 0):
        raise InputError(f"{name} is empty.")
    if not text.isascii() and text.encode(errors="replace").decode() != text:
        raise _refusal(name, "be whole Unicode characters", text)


def _check_list(values: list[Any], schema: Schema, name: str) -> None:
    if len(values) < schema.get("minItems", 0):
        raise InputError(f"{name} is empty.")
    _check_count(len(values), schema.get("maxItems"), name)
    for place, value in enumerate(values):
        check(value, schema["items"], f"{name}[{place}]")


def _check_object(given: dict[str, Any], schema: Schema, name: str) -> None:
    _check_count(len(given), schema.get("maxProperties"), name)
    known = schema.get("properties", {})
    for key, value in given.items():
        _check_text(key, {}, f"A name in {name or 'the request'}")
        if not (inner := known.get(key) or schema["additionalProperties"]):
            raise unknown(key, list(known), name)
        check(value, inner, f"{name}.{key}" if name else key)
    for key in schema.get("required", ()):
        if key not in given:
            raise InputError(f"{name or 'The request'} needs {key}.")
    choices = [each["required"][0] for each in schema.get("oneOf", ())]
    if choices and len(chosen := [key for key in choices if key in given]) != 1:
        got = f"; got {' and '.join(chosen)}" if chosen else ""
        raise InputError(f"Give one of {', '.join(choices)}{got}.")


def _check_count(count: int, most: int | None, name: str) -> None:
    if most and count > most:
        raise InputError(f"{name} has {count:,} entries, and the limit is {most:,}.")


def unknown(key: str, known: list[str], name: str = "") -> InputError:
    near = difflib.get_close_matches(key[:50].lower(), known, 1)
    hint = f" Did you mean {near[0]}?" if near else ""
    takes = ", ".join(known) or "none"
    return InputError(
        f"{name or 'This request'} has no parameter {reprlib.repr(key)}.{hint} It takes: {takes}."
    )


def _refusal(name: str, rule: str, value: Any) -> InputError:
    got = "null" if value is None else reprlib.repr(value)
    return InputError(f"{name or 'The body'} must {rule}; got {got}.")
