"""What a real server says to requests that it cannot answer, and how it describes itself."""

import json
import shlex
import socket

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from recsys_core.errors import InputError
from recsys_core.service import schemas
from recsys_core.service.shapes import check
from tests.service.described import described, description
from tests.service_process import HOST, PATIENCE


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("/recommend", "Give one of user, basket, history."),
        ("/recommend?user=u1&basket=i1", "got user and basket"),
        ("/recommend?user=u1&whithout=i1", "Did you mean without?"),
        ("/recommend?user=u1&user=u2", "user is given 2 times"),
        ("/recommend?user=", "user is empty"),
        ("/recommend?user=%ff", "UTF-8"),
        ("/recommend?user=u1&k=0", "k must be from 1 to 1,000"),
        ("/recommend?user=u1&k=1001", "k must be from 1 to 1,000"),
        ("/recommend?user=u1&k=ten", "k must be a whole number; got 'ten'"),
        ("/recommend?user=u1&exclude=all", "exclude must be one of judged"),
        ("/recommend?user=u1&where=kind", "where=COLUMN=VALUE"),
        ("/recommend?user=u1&where=size=3", "no item column called 'size'"),
        ("/recommend?user=u1&at_most=kind=0", "at_most.kind must be from 1"),
        ("/recommend?user=u1&context=weather=rain", "no context column"),
        ("/recommend?basket=i1&exclude=nothing", "never listed"),
        ("/similar", "needs item"),
        ("/similar?item=gone", "has no item 'gone'"),
        ("/similar?item=i1&exclude=seen", "no parameter 'exclude'"),
        ("/health?verbose", "no parameter 'verbose'"),
    ],
)
def test_a_bad_query_is_told_why(service, target, cause):
    reply = service.send("GET", target)
    assert reply.status == 400 and cause in reply.json["error"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "not JSON"),
        ("user=u1", "not JSON"),
        (b'{"user": "\xff"}', "UTF-8"),
        ('["u1"]', "The body must be an object"),
        ("[" * 100_000, "ordinary depth"),
        ('{"user": "u1", "user": "u2"}', "'user' is given 2 times"),
        ('{"user": ["u1"]}', "user must be text or a whole number"),
        ('{"user": "\\ud800"}', "whole Unicode"),
        ('{"user": "u1", "k": true}', "k must be a whole number"),
        ('{"user": "u1", "K": 3}', "Did you mean k?"),
        ('{"basket": "i1"}', "basket must be a list"),
        ('{"basket": [["i1"]]}', "basket[0] must be"),
        ('{"history": {"i1": NaN}}', "no NaN"),
        ('{"history": {"i1": 1e999}}', "history.i1 must be from"),
        ('{"history": [{"item": "i1", "ratting": 3}]}', "Did you mean rating?"),
        ('{"history": [{"item": "i1", "time": "soon"}]}', "time"),
        (json.dumps({"users": ["u1"] * 101}), "101 entries, and the limit is 100"),
        (json.dumps({"basket": ["i1"] * 10_001}), "the limit is 10,000"),
        (json.dumps({"history": dict.fromkeys(range(10_001))}), "the limit is 10,000"),
    ],
    ids=lambda each: str(each)[:40],
)
def test_a_bad_body_is_told_why(service, body, cause):
    reply = service.send("POST", "/recommend", body)
    assert reply.status == 400 and cause in reply.json["error"]


def test_a_long_query_is_refused(service):
    reply = service.get("/recommend", user="u" * 66_000)
    assert reply.status == 400 and "65,536 bytes" in reply.json["error"]


def test_parameters_in_the_wrong_place_are_not_ignored(service):
    assert "no query" in service.send("POST", "/recommend?k=3", '{"user": "u1"}').json["error"]
    assert "no body" in service.send("GET", "/recommend?user=u1", '{"k": 3}').json["error"]


def test_a_wrong_route_or_method_is_json_too(service):
    assert service.get("/recommend/").status == 404
    assert "GET /similar" in service.get("/").json["error"]
    reply = service.post("/similar", item="i1")
    assert (reply.status, reply.headers["allow"]) == (405, "GET")


def test_each_kind_of_model_names_its_own_routes(service, click_service):
    assert "Use /recommend" in service.post("/predict", rows=[{"a": 1}]).json["error"]
    assert "Use /predict" in click_service.get("/recommend", user="u1").json["error"]
    assert "Use /predict" in click_service.get("/similar", item="i1").json["error"]


def test_rows_need_the_same_columns_and_the_models_own(click_service):
    row = {"price": 3, "site": "001", "device": "tv", "ad": "ad-1"}
    odd = described(click_service, "post", "/predict", rows=[row, row | {"prise": 4}])
    assert odd.status == 400 and "'prise'" in odd.json["error"]
    assert "lacks columns" in click_service.post("/predict", rows=[{"price": 3}]).json["error"]
    assert "limit is 1,000" in click_service.post("/predict", rows=[row] * 1001).json["error"]


def test_the_curl_in_the_log_works(service, click_service):
    def words(log):
        return shlex.split(next(line for line in log.splitlines() if "Try: " in line))

    assert service.send("GET", words(service.log)[-1].removeprefix(service.url)).json["items"]
    *_, url, _, body = words(click_service.log)
    assert click_service.send("POST", url.removeprefix(click_service.url), body).json["rows"]


def raw_answer(service, request):
    with socket.create_connection((HOST, service.port), PATIENCE) as connection:
        connection.sendall(request)
        with connection.makefile("rb") as stream:
            status = int(stream.readline().split()[1])
            headers = dict(line.split(b": ") for line in iter(stream.readline, b"\r\n"))
            return status, json.loads(stream.read(int(headers[b"content-length"])))["error"]


def test_a_large_body_is_refused_before_it_has_come(service):
    start = b"POST /recommend HTTP/1.1\r\nHost: localhost\r\n"
    declared = start + b"Content-Length: 1000001\r\n\r\n"
    endless = start + b"Transfer-Encoding: chunked\r\n\r\n" + b"186a0\r\n%100000s\r\n" % b"" * 11
    for request in declared, endless:
        status, cause = raw_answer(service, request)
        assert status == 413 and "1,000,000 bytes" in cause
    at_limit = '{"user": "u1"}'.ljust(schemas.MOST_BODY_BYTES)
    assert service.send("POST", "/recommend", at_limit).status == 200


def test_an_unescaped_space_is_refused_in_json(service):
    status, cause = raw_answer(
        service, b"GET /similar?item=a b HTTP/1.1\r\nHost: localhost\r\n\r\n"
    )
    assert status == 400 and "Escape the spaces" in cause


def test_the_description_has_every_route_and_sound_schemas(service):
    paths = description(service)["paths"]
    assert {*paths} == {"/recommend", "/similar", "/predict", "/health", "/openapi.json"}
    assert described(service, "get", "/health").json["trouble"] == []
    for path, methods in paths.items():
        for method, operation in methods.items():
            parts = [*operation["responses"].values(), operation.get("requestBody")]
            for part in filter(None, parts):
                Draft202012Validator.check_schema(part["content"]["application/json"]["schema"])
            if method == "get":
                names = ", ".join(each["name"] for each in operation["parameters"]) or "none"
                assert service.get(path, zzz=1).json["error"].endswith(f"It takes: {names}.")


WORDS = st.sampled_from(
    ["", "u1", "i1", "i52", "kind", "price", "a", "2..9", "seen", "item", "rating", "time", "event"]
)
PLAIN = (
    WORDS
    | st.sampled_from([None, True, 0, 1, 3, 2.0, 0.5, -1, 1001, 10**30, 1e300, "2024-01-01"])
    | st.text(max_size=3)
)
VALUES = st.recursive(
    PLAIN, lambda some: st.lists(some, max_size=3) | st.dictionaries(WORDS, some, max_size=2)
)
EVENTS = st.fixed_dictionaries(
    {"item": WORDS}, optional=dict.fromkeys(["rating", "time", "event"], PLAIN)
)
BODIES = st.builds(
    lambda subject, options: subject | options,
    st.sampled_from([{"user": "u1"}, {"basket": ["i1"]}])
    | st.dictionaries(st.sampled_from([*schemas.SUBJECTS, *schemas.BATCHES]), VALUES, max_size=2)
    | st.fixed_dictionaries({"history": st.lists(EVENTS, max_size=3)}),
    st.dictionaries(
        st.sampled_from([*schemas.OPTIONS]),
        VALUES | st.dictionaries(st.sampled_from(["kind", "price", "title"]), PLAIN),
        max_size=1,
    ),
)
SEEDED = settings(
    derandomize=True, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)


@SEEDED
@given(body=BODIES)
def test_a_body_is_refused_if_the_description_says_so_and_never_fails(service, body):
    operation = description(service)["paths"]["/recommend"]["post"]
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    try:
        check(body, schemas.RECOMMEND, "")
    except InputError:
        is_valid = False
    else:
        is_valid = True
    assert is_valid == Draft202012Validator(schema).is_valid(body)
    status = service.post("/recommend", **body).status
    assert status in ((200, 400) if is_valid else (400,)), service.log


@settings(SEEDED, max_examples=100)
@given(rows=st.lists(st.fixed_dictionaries(dict.fromkeys(["price", "site", "ad"], PLAIN))))
def test_no_cell_makes_a_click_model_fail(click_service, rows):
    reply = click_service.post("/predict", rows=[row | {"device": "tv"} for row in rows])
    assert reply.status == 400 or len(reply.json["rows"]) == len(rows), click_service.log
