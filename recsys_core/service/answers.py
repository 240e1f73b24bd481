"""From checked parameters to an answer, through the routines that `Recommender` calls.

Each is a generator that pauses between lists, so that a batch lets other requests take their turn.
"""

import math
from collections.abc import Generator, Iterable
from typing import Any, TypeAlias

import pandas as pd

from recsys_core.errors import InputError
from recsys_core.service.edition import Edition
from recsys_core.service.parameters import Typed
from recsys_core.service.schemas import BATCHES, ITEM, SUBJECTS
from recsys_core.serving.filters import Filter
from recsys_core.serving.inner_knn import KNN
from recsys_core.serving.lists import ListRules, as_columns, similar_list, user_entries
from recsys_core.serving.lookup import split_ids
from recsys_core.serving.new_user import basket_list, new_user_lists
from recsys_core.serving.tables import score_table
from recsys_core.serving.trained_model import USUAL_K
from recsys_core.text.finding import Finding

Json: TypeAlias = dict[str, Any]
Steps: TypeAlias = Generator[None, None, Json]


def advance(steps: Steps) -> Json | None:
    """Take one step. The last gives the answer."""
    try:
        return next(steps)
    except StopIteration as end:
        return end.value


def recommend(edition: Edition, given: Json) -> Steps:
    given = _for_lists(edition, given)
    (asked,) = given.keys() & {*SUBJECTS, *BATCHES}
    subject, each = (BATCHES[asked], given[asked]) if asked in BATCHES else (asked, [given[asked]])
    k, wanted = given.get("k", USUAL_K), _filter(edition, given)
    rules = ListRules(edition.trained, k, given.get("exclude"), given.get("min_count"), wanted)
    lists, notes = list[Json](), list[Finding]()
    for one in each:
        if lists:
            yield
        if subject == "user":
            entries, _, known = user_entries(rules, one, given.get("context"))
            columns = as_columns(edition.trained, entries, rules.marks_new, known)
        else:
            lister = basket_list if subject == "basket" else new_user_lists
            frame, more = lister(rules, _history(one), given.get("context"))
            columns, notes = _columns(frame), notes + more
        lists.append(_as_list(edition, columns))
    answer = {"lists": lists} if asked in BATCHES else lists[0]
    return answer | _about(edition, [*rules.warnings, *notes])


def similar(edition: Edition, given: Json) -> Steps:
    yield from ()
    given = _for_lists(edition, given)
    k, wanted = given.get("k", USUAL_K), _filter(edition, given)
    frame, notes = similar_list(edition.trained, given["item"], k, given.get("min_count"), wanted)
    return _as_list(edition, _columns(frame)) | _about(edition, notes)


def predict(edition: Edition, given: Json) -> Steps:
    yield from ()
    if edition.trained.lists_items:
        raise InputError("This model lists items, and scores no rows. Use /recommend or /similar.")
    for place, row in enumerate(rows := given["rows"]):
        if odd := row.keys() ^ rows[0].keys():
            raise InputError(
                f"Only one of rows[0] and rows[{place}] has {min(odd)!r}. Give every row the same "
                "columns, with null for a blank."
            )
    read, scores = score_table(edition.trained, pd.DataFrame(rows, dtype=object))
    pairs = zip(_finite(scores["score"].tolist()), scores["unseen"].tolist(), strict=True)
    scored = [{"score": score, "unseen": unseen} for score, unseen in pairs]
    return {"rows": scored, "answered_by": edition.trained.key} | _about(edition, read.warnings)


def _for_lists(edition: Edition, given: Json) -> Json:
    if not edition.trained.lists_items:
        raise InputError("This model scores a click table's rows, and has no lists. Use /predict.")
    typed = {name: texts for name, texts in given.items() if isinstance(texts, Typed)}
    return given | {name: split_ids(texts, edition.item_codes) for name, texts in typed.items()}


def _filter(edition: Edition, given: Json) -> Filter:
    passing = edition.left_out.passing if edition.left_out else None
    only, without, where, at_most = map(given.get, ("only", "without", "where", "at_most"))
    return Filter(only, without, where, at_most, passing)


def _history(given: Any) -> Any:
    if isinstance(given, dict) or not any(isinstance(each, dict) for each in given):
        return given
    events = [each if isinstance(each, dict) else {"item": each} for each in given]
    if 0 < sum("event" in each for each in events) < len(events):
        raise InputError("Give every entry of a history an event, or none of them.")
    items = pd.Series([each["item"] for each in events], dtype=object)
    return pd.DataFrame(events).assign(item=items)


def _columns(frame: pd.DataFrame) -> dict[str, list[Any]]:
    return {str(name): values.tolist() for name, values in frame.items()}


def _as_list(edition: Edition, columns: dict[str, list[Any]]) -> Json:
    # Only item kNN's lists have that column, so even an empty one tells.
    (answered_by, *_) = columns.get("answered_by", [edition.trained.key]) or [KNN]
    of_items = {name: columns[name] for name in ITEM["properties"] if name in columns}
    rows = zip(*(of_items | {"score": _finite(columns["score"])}).values(), strict=True)
    return {
        "items": [dict(zip(of_items, row, strict=True)) for row in rows],
        "fallback": any(columns.get("fallback", ())),
        "answered_by": answered_by,
    }


def _finite(scores: list[float]) -> list[float | None]:
    return [score if math.isfinite(score) else None for score in scores]


def _about(edition: Edition, notes: Iterable[Finding]) -> Json:
    return {"model": edition.id, "warnings": list(dict.fromkeys(map(str, notes)))}
