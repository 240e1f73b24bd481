"""From a request's query or body to its parameters, checked against the route's schema."""

import json
import re
from collections import Counter
from typing import Any
from urllib.parse import parse_qsl

from starlette.exceptions import HTTPException
from starlette.requests import Request

from recsys_core.errors import InputError
from recsys_core.service.schemas import MOST_BODY_BYTES, MOST_HEAD_BYTES
from recsys_core.service.shapes import Schema, check, types, unknown

WHOLE = re.compile(r"-?[0-9]{1,18}")


class Typed(list[str]):
    """Ids from a query. Whether a comma parts two of them depends on the model's own."""


def from_query(request: Request, schema: Schema) -> dict[str, Any]:
    headers, known = request.headers, schema["properties"]
    if headers.get("content-length", "0") != "0" or "transfer-encoding" in headers:
        raise InputError("A GET request has its parameters in the query, and no body.")
    if len(query := request.scope["query_string"]) > MOST_HEAD_BYTES:  # it came in one piece
        raise InputError(f"The query is over the limit of {MOST_HEAD_BYTES:,} bytes.")
    try:
        pairs = parse_qsl(query.decode(), True, errors="strict")
    except UnicodeError:
        raise InputError("The query must be UTF-8 text, with percent signs as escapes.") from None
    texts: dict[str, list[str]] = {}
    for name, text in pairs:
        if name not in known:
            raise unknown(name, list(known))
        texts.setdefault(name, []).append(text)
    given = {name: _read(each, known[name], name) for name, each in texts.items()}
    check(given, schema, "")
    return {name: Typed(each) if isinstance(each, list) else each for name, each in given.items()}


def _read(texts: list[str], schema: Schema, name: str) -> Any:
    kinds = types(schema)
    if "array" in kinds:
        return [text for text in texts if text]
    if "object" in kinds:
        columns: dict[str, list[str]] = {}
        for text in texts:
            column, _, value = text.partition("=")
            if not column or not value:
                raise InputError(f"In a query, write {name}=COLUMN=VALUE; got {text!r}.")
            columns.setdefault(column, []).append(value)
        inner = schema["additionalProperties"]
        return {key: _read(values, inner, f"{name}.{key}") for key, values in columns.items()}
    if len(texts) > 1:
        raise InputError(f"{name} is given {len(texts):,} times, and takes one value.")
    return int(texts[0]) if kinds == ["integer"] and WHOLE.fullmatch(texts[0]) else texts[0]


async def read_body(request: Request) -> bytes:
    if request.scope["query_string"]:
        raise InputError("A POST request has its parameters in the JSON body, and no query.")
    too_large = HTTPException(413, f"The body is over the limit of {MOST_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MOST_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BODY_BYTES:
            raise too_large
    return bytes(body)


def from_body(body: bytes, schema: Schema) -> dict[str, Any]:
    try:
        given = json.loads(body, object_pairs_hook=_once_each, parse_constant=_no_constant)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"The body is not JSON: {error}.") from None
    except (ValueError, RecursionError):
        raise InputError("The body must be JSON in UTF-8, of ordinary depth and digits.") from None
    check(given, schema, "")
    return given


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        ((name, count),) = Counter(name for name, _ in pairs).most_common(1)
        raise InputError(f"{name!r} is given {count:,} times in one object.")
    return found


def _no_constant(name: str) -> None:
    raise InputError(f"The body is not JSON, which has no {name}. Write null for a blank.")
