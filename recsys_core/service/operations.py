"""The routes, from which both the application and its OpenAPI description are built."""

from collections.abc import Callable
from dataclasses import dataclass

from recsys_core.service import answers, schemas
from recsys_core.service.answers import Json, Steps
from recsys_core.service.edition import Edition
from recsys_core.service.gate import HEALTH
from recsys_core.service.shapes import Schema

OPENAPI = "/openapi.json"


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    summary: str
    takes: Schema
    gives: Schema
    work: Callable[[Edition, Json], Steps] | None = None  # None if it does not call the model


OPERATIONS = (
    Operation(
        "recommend",
        "GET",
        "/recommend",
        "The best items for one of user, basket and history.",
        schemas.RECOMMEND_ONE,
        schemas.ONE_LIST,
        answers.recommend,
    ),
    Operation(
        "recommendFor",
        "POST",
        "/recommend",
        "The best items for a user, a basket, a history, or a batch of one of them.",
        schemas.RECOMMEND,
        {"oneOf": [schemas.ONE_LIST, schemas.LISTS]},
        answers.recommend,
    ),
    Operation(
        "similar",
        "GET",
        "/similar",
        "The items that are nearest to one.",
        schemas.SIMILAR,
        schemas.ONE_LIST,
        answers.similar,
    ),
    Operation(
        "predict",
        "POST",
        "/predict",
        "The chance of a click for each row, from a model of a click table.",
        schemas.PREDICT,
        schemas.SCORES,
        answers.predict,
    ),
    Operation(
        "health",
        "GET",
        HEALTH,
        "Which model serves, and any trouble with the files.",
        schemas.NOTHING,
        schemas.HEALTH,
    ),
    Operation("openapi", "GET", OPENAPI, "This description.", schemas.NOTHING, {"type": "object"}),
)
