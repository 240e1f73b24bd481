"""What each route takes and gives, in JSON Schema. Requests are checked against these very ones."""

from recsys_core.service.shapes import Schema
from recsys_core.serving.trained_model import USUAL_K
from recsys_core.splits.protocol import EXCLUSIONS

MOST_BODY_BYTES = 1_000_000
MOST_HEAD_BYTES = 65_536  # the query and the headers
MOST_K = 1000
MOST_LISTS = 100  # in a batch
MOST_ROWS = 1000  # of a click table
MOST_HISTORY = 10_000  # items in one history or basket
MOST_VALUES = 1000  # for one column of `where`
LARGEST = 10**9  # of a count or a rating


def record(properties: dict[str, Schema], *required: str) -> Schema:
    closed = {"type": "object", "properties": properties, "additionalProperties": False}
    return closed | ({"required": list(required)} if required else {})


def whole_record(**properties: Schema) -> Schema:
    return record(properties, *properties)


def list_of(each: Schema, most: int | None = None) -> Schema:
    return {"type": "array", "items": each} | ({"maxItems": most} if most else {})


def by_column(each: Schema) -> Schema:
    return {"type": "object", "additionalProperties": each}


def about(description: str, schema: Schema) -> Schema:
    return schema | {"description": description}


def one_of(choices: dict[str, Schema], others: dict[str, Schema]) -> Schema:
    return record(choices | others) | {"oneOf": [{"required": [name]} for name in choices]}


TEXT: Schema = {"type": "string"}
SWITCH: Schema = {"type": "boolean"}
ID: Schema = {"type": ["string", "integer"], "minLength": 1}
COUNT: Schema = {"type": "integer", "minimum": 1, "maximum": LARGEST}
VALUE: Schema = {"type": ["string", "number", "boolean"]}
CELL: Schema = {"type": [*VALUE["type"], "null"]}
RATING: Schema = {"type": ["number", "null"], "minimum": -LARGEST, "maximum": LARGEST}
TIME: Schema = {"type": ["string", "number", "null"]}
EVENT = record({"item": ID, "rating": RATING, "event": TEXT, "time": TIME}, "item")
BASKET = list_of(ID, MOST_HISTORY)
HISTORY = list_of(ID | EVENT | {"type": [*ID["type"], "object"]}, MOST_HISTORY)
HISTORY |= {"type": ["array", "object"], "additionalProperties": RATING}
HISTORY["maxProperties"] = MOST_HISTORY

SUBJECTS = {
    "user": about("A user's id. One whom training never saw gets the fallback.", ID),
    "basket": about("Item ids. None of them is listed.", BASKET),
    "history": about(
        "What someone new has had: item ids, oldest first. A body may also give an object of ids "
        "and ratings, or a list of events.",
        HISTORY,
    ),
}
BATCHES = {"users": "user", "baskets": "basket", "histories": "history"}
FILTERS = {
    "k": about("The length of a list.", COUNT | {"maximum": MOST_K, "default": USUAL_K}),
    "min_count": about("The training users that an item needs.", COUNT),
    "only": about("List none but these items.", list_of(ID)),
    "without": about("Never list these items.", list_of(ID)),
    "where": about(
        "By item column: a value, several values, or a range such as 5..10.",
        by_column(list_of(VALUE, MOST_VALUES) | {"type": [*VALUE["type"], "array"]}),
    ),
    "at_most": about(
        "By item column: the most items that may share a value, or whose text may look alike.",
        by_column(COUNT),
    ),
}
OPTIONS = FILTERS | {
    "context": about("A value for each context column.", by_column(CELL)),
    "exclude": about("Which of someone's own items are left out.", TEXT | {"enum": [*EXCLUSIONS]}),
}
MANY = {
    batch: about(f"A batch: one list for each {one}.", list_of(SUBJECTS[one], MOST_LISTS))
    for batch, one in BATCHES.items()
}

RECOMMEND_ONE = one_of(SUBJECTS, OPTIONS)
RECOMMEND = one_of(SUBJECTS | MANY, OPTIONS)
SIMILAR = record({"item": about("An item's id.", ID)} | FILTERS, "item")
PREDICT = whole_record(
    rows=about(
        "Each has the same columns, with null for a blank.",
        list_of(by_column(CELL), MOST_ROWS) | {"minItems": 1},
    )
)
NOTHING = record({})

SCORE: Schema = {"type": ["number", "null"]}
TALLY: Schema = {"type": "integer", "minimum": 0}
MODEL_ID = about("The start of the model file's SHA-256.", TEXT)
ANSWERED_BY = about("The key of the model that answered.", TEXT)
ITEM = record(
    {"item": TEXT, "title": TEXT, "score": SCORE, "new_item": SWITCH}, "item", "title", "score"
)
LIST = {
    "items": about("The best first.", list_of(ITEM)),
    "fallback": about("Whether this is what most people liked, as nothing was known.", SWITCH),
    "answered_by": ANSWERED_BY,
}
OF_ANSWER = {"model": MODEL_ID, "warnings": list_of(TEXT)}
ONE_LIST = whole_record(**LIST, **OF_ANSWER)
LISTS = whole_record(lists=about("In the order asked.", list_of(whole_record(**LIST))), **OF_ANSWER)
SCORES = whole_record(
    rows=list_of(whole_record(score=SCORE, unseen=about("Values that training never saw.", TALLY))),
    answered_by=ANSWERED_BY,
    **OF_ANSWER,
)
HEALTH = whole_record(
    status=about("Stale while a file cannot be used.", TEXT | {"enum": ["ok", "stale"]}),
    model=MODEL_ID,
    trained_until=about("The end of its training data.", {"type": ["string", "null"]}),
    without_file=about(
        "How many ids are left out, and how many of them the model lacks.",
        whole_record(ids=TALLY, unknown=TALLY) | {"type": ["object", "null"]},
    ),
    trouble=list_of(TEXT),
)
ERROR = whole_record(error=about("The cause.", TEXT))
