"""For every family of model, a real server gives what the file gives in Python."""

import warnings

import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.registry.models import MODELS, models_for
from recsys_core.serving.model_file import file_id
from tests.clicks.tables import clicks
from tests.clicks.test_training import TASK
from tests.service.described import described

SHAPE_OF = {"ranking": "plain", "rating": "ratings", "like": "ratings"}
FIRST_TASKS = {key: "ranking" if "ranking" in m.tasks else m.tasks[0] for key, m in MODELS.items()}
QUICK = [(key, task, SHAPE_OF[task]) for key, task in FIRST_TASKS.items()]
QUICK += [("mf", "rating", "ratings"), ("nfm", "like", "ratings"), ("fm", "ranking", "context")]
QUICK += [("buy-again", "ranking", "repeats"), ("ials", "ranking", "events")]
EVERY = [(key, task, SHAPE_OF[task]) for key, model in MODELS.items() for task in model.tasks]
CASES = QUICK + [pytest.param(*case, marks=pytest.mark.slow) for case in EVERY if case not in QUICK]
FILTERS = (
    {},
    {"k": 4, "without": ["i1", "gone"], "where": {"kind": ["a", "b"]}, "at_most": {"kind": 2}},
    {"only": ["i3", "i4", "i5", "i9", "i52"], "where": {"price": "4..60"}},
    {"k": 30, "min_count": 12, "at_most": {"title": 3}},
)


def outcome(call, key, file, **given):
    """What Python gives, in the form of the service's answer."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            frame = call(**given)
        except rc.InputError as error:
            return {"error": str(error)}
    columns = frame.columns.intersection(["item", "title", "score", "new_item"])
    first = frame.iloc[0] if len(frame) else {}
    return {
        "items": frame[columns].to_dict("records"),
        "fallback": first.get("fallback", False),
        "answered_by": first.get("answered_by", "item-knn" if "answered_by" in frame else key),
        "model": file_id(file),
        "warnings": [str(each.message) for each in caught],
    }


def as_query(given):
    def pairs(columns):
        lists = {name: each if isinstance(each, list) else [each] for name, each in columns.items()}
        return [f"{name}={value}" for name, values in lists.items() for value in values]

    return {name: pairs(each) if isinstance(each, dict) else each for name, each in given.items()}


@pytest.mark.parametrize(("key", "task", "shape"), CASES)
def test_the_lists_are_those_of_python(shared_service, exported, key, task, shape):
    service, file = shared_service, exported(key, task, shape)
    service.swap(file)
    model = rc.load_model(file)

    def recommend(user=None, **given):
        return model.recommend(user, **given) if user else model.recommend_for(**given)

    subjects = [{"user": "u7"}, {"user": "nobody"}, {"user": "u8", "exclude": "nothing"}]
    subjects += [{"basket": ["i2", "i6", "gone"]}, {"history": ["i1", "i5", "i1"]}]
    context = {"context": {"weather": "rain"}} if shape == "context" else {}
    for filters in FILTERS:
        for subject in subjects:
            given = subject | filters | context
            expected = outcome(recommend, key, file, **given)
            assert filters or len(expected["items"]) > 1
            assert described(service, "post", "/recommend", **given).json == expected, given
            assert service.get("/recommend", **as_query(given)).json == expected, given
        expected = outcome(model.similar_items, key, file, item="i2", **filters)
        assert filters or len(expected["items"]) > 1
        similar = described(service, "get", "/similar", item="i2", **as_query(filters))
        assert similar.json == expected, filters
    rated = {"i1": 5, "i2": 1, "i3": None}
    expected = outcome(model.recommend_for, key, file, history=rated)
    assert service.post("/recommend", history=rated).json == expected


def test_a_baskets_own_items_are_never_listed(shared_service, exported):
    shared_service.swap(exported("buy-again", "ranking", "repeats"))
    history = shared_service.get("/recommend", history="i2,i6").json
    basket = shared_service.get("/recommend", basket="i2,i6", k=100).json
    assert {item["item"] for item in history["items"][:2]} == {"i2", "i6"}
    assert basket["items"] and not {item["item"] for item in basket["items"]} & {"i2", "i6"}
    assert (history["answered_by"], basket["answered_by"]) == ("buy-again", "item-knn")
    empty = shared_service.get("/similar", item="i2", only="i2").json
    assert (empty["items"], empty["answered_by"]) == ([], "item-knn")


def test_a_history_of_events_is_read_as_a_table(shared_service, exported):
    shared_service.swap(file := exported("ials", "ranking", "events"))
    events = [
        {"item": "i1", "event": "view", "time": "2024-05-02 10:00"},
        {"item": "i6", "event": "purchase", "time": "2024-05-01 09:00"},
    ]
    call = rc.load_model(file).recommend_for
    answer = shared_service.post("/recommend", history=events).json
    assert answer == outcome(call, "ials", file, history=pd.DataFrame(events))
    assert answer != outcome(call, "ials", file, history=["i6", "i1"])
    mixed = shared_service.post("/recommend", history=[*events, "i2"])
    assert mixed.status == 400 and "every entry of a history" in mixed.json["error"]


@pytest.mark.parametrize(
    ("batch", "one", "each"),
    [
        ("users", "user", ["u1", "nobody", "u1", 7]),
        ("baskets", "basket", [["i1"], [], ["i2", "gone"]]),
        ("histories", "history", [["i1"], {"i2": 5}, [{"item": "i3"}, "i4"]]),
        ("users", "user", []),
    ],
)
def test_a_batch_is_its_single_lists_in_order(service, batch, one, each):
    answer = described(service, "post", "/recommend", **{batch: each}, k=3, without=["i0"]).json
    singles = [service.post("/recommend", **{one: it}, k=3, without=["i0"]).json for it in each]
    kept = ("items", "fallback", "answered_by")
    assert answer["lists"] == [{name: single[name] for name in kept} for single in singles]
    assert answer["warnings"] == [note for single in singles for note in single["warnings"]]


@pytest.mark.parametrize("key", models_for(TASK))
def test_a_click_model_scores_rows_as_python_does(click_service, exported, key):
    click_service.swap(file := exported(key, "like", "clicks"))
    table = clicks(40, seed=1).drop(columns="label")
    table.loc[0, ["ad", "price"]] = "never seen", None
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    answer = described(click_service, "post", "/predict", rows=rows).json
    assert answer["rows"] == rc.load_model(file).predict(table).to_dict("records")
    assert answer["answered_by"] == key and answer["rows"][0]["unseen"] >= 1
    alone = click_service.post("/predict", rows=rows[:1]).json["rows"]
    assert alone == [pytest.approx(answer["rows"][0], rel=1e-5)]
