"""The service's description of itself."""

from recsys_core.service import schemas
from recsys_core.service.answers import Json
from recsys_core.service.gate import HEALTH, TOKEN
from recsys_core.service.operations import OPERATIONS, Operation
from recsys_core.service.shapes import Schema, types
from recsys_core.version import __version__


def description(has_token: bool) -> Json:
    paths: dict[str, Json] = {}
    for each in OPERATIONS:
        paths.setdefault(each.path, {})[each.method.lower()] = _operation(each, has_token)
    token = {"type": "http", "scheme": "bearer", "description": f"The service's {TOKEN}."}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Recsys Arena", "version": __version__},
        "paths": paths,
        "components": {"securitySchemes": {"token": token}},
    }


def _operation(operation: Operation, has_token: bool) -> Json:
    takes, found = operation.takes, dict[str, object]()
    causes = {"400": "The request cannot be answered as it is."}
    if not has_token:
        causes["403"] = "It came from another machine, through a proxy or with a foreign Host."
    elif operation.path != HEALTH:
        causes["401"] = "The token is missing or wrong."
        found["security"] = [{"token": []}]
    if operation.method == "POST":
        causes["413"] = f"The body is over {schemas.MOST_BODY_BYTES:,} bytes."
        found["requestBody"] = {"required": True} | _content(takes)
    else:
        found["parameters"] = [
            _parameter(name, schema, name in takes.get("required", ()))
            for name, schema in takes["properties"].items()
        ]
    causes["default"] = "Another failure."
    responses = {"200": {"description": "The answer."} | _content(operation.gives)}
    responses |= {code: {"description": c} | _content(schemas.ERROR) for code, c in causes.items()}
    return {"operationId": operation.name, "summary": operation.summary, **found} | {
        "responses": responses
    }


def _parameter(name: str, schema: Schema, required: bool) -> Json:
    """As `parameters.from_query` reads it."""
    about, kinds = schema["description"], types(schema)
    if "array" in kinds:
        about += " Repeat it, or put commas between ids."
        schema = schemas.list_of(schemas.TEXT, schema.get("maxItems"))
    elif "object" in kinds:
        about += " Write COLUMN=VALUE, and repeat it for more."
        schema = schemas.list_of(schemas.TEXT | {"pattern": "^[^=]+=.+$"})
    elif "string" in kinds:
        schema = schema | schemas.TEXT
    return {"name": name, "in": "query", "required": required, "description": about} | {
        "schema": schema
    }


def _content(schema: Schema) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
