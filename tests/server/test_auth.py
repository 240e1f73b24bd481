"""Who is served, by made-up ASGI scopes. No socket is opened."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.responses import PlainTextResponse
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from recsys_core.server.auth import FORM
from recsys_core.server.config import ServerConfig
from recsys_core.server.routes import server_options

STRANGER = "203.0.113.7"  # reserved for documentation


async def page(scope, receive, send):
    if scope["type"] == "websocket":
        return await send({"type": "websocket.accept"})
    return await PlainTextResponse("the app")(scope, receive, send)


@pytest.fixture
def gate(monkeypatch):
    monkeypatch.setattr(ServerConfig, "in_force", None, raising=False)
    monkeypatch.setattr("streamlit.secrets", type("NoSecrets", (), {"to_dict": dict}))
    monkeypatch.setattr("streamlit.get_option", {"server.address": "127.0.0.1"}.get)

    def build(**environment):
        for name, value in ({"RECSYS_PUBLIC": ""} | environment).items():
            monkeypatch.setenv(name, value)
        ((kind, _, options),) = server_options()["middleware"]
        return kind(page, **options)

    return build


def answers(app, client, headers=None, path="/", method="GET"):
    """A page's status and text, and whether a socket is accepted."""
    sent = []

    async def send(message):
        sent.append(message)

    pairs = ({"host": "localhost:8501"} | (headers or {})).items()
    for kind in "http", "websocket":
        scope = {"type": kind, "method": method, "path": path, "client": client and (client, 4321)}
        scope["query_string"] = b"data=toy"
        scope["headers"] = [(name.encode(), value.encode()) for name, value in pairs if value]
        with ThreadPoolExecutor(1) as thread:  # Playwright may be running a loop in this one
            thread.submit(asyncio.run, app(scope, None, send)).result()
    return sent[0]["status"], sent[1]["body"].decode(), sent[2]["type"] == "websocket.accept"


@pytest.mark.parametrize("client", ["127.0.0.1", "127.8.0.1", "::1", "::ffff:127.0.0.1"])
@pytest.mark.parametrize("host", ["LocalHost", "127.0.0.1:8501", "[::1]", "[::1]:8501"])
def test_this_machine_needs_no_password(gate, client, host):
    assert answers(gate(), client, {"host": host}) == (200, "the app", True)


@pytest.mark.parametrize(
    ("client", "headers"),
    [
        *((client, {}) for client in (STRANGER, f"::ffff:{STRANGER}", "2001:db8::1", "x", None)),
        *(
            ("127.0.0.1", {name: STRANGER})
            for name in ("forwarded", "x-forwarded-for", "x-forwarded-proto", "x-real-ip", "via")
        ),
        *(
            ("127.0.0.1", {"host": host})
            for host in ("arena.invalid", "localhost.invalid", "127.0.0.1.invalid:80", "[", "")
        ),
    ],
)
def test_with_no_password_anyone_else_is_told_what_to_set(gate, client, headers):
    status, text, socket = answers(gate(), client, headers)
    assert (status, socket) == (403, False)
    assert "RECSYS_PASSWORD" in text and "RECSYS_PUBLIC" in text


def test_a_stranger_cannot_claim_to_be_this_machine_through_uvicorn(gate):
    trusting = ProxyHeadersMiddleware(gate(), trusted_hosts="*")
    assert answers(trusting, STRANGER, {"x-forwarded-for": "127.0.0.1"})[::2] == (403, False)


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"RECSYS_PUBLIC": "true"}, (200, True)),
        ({"RECSYS_PUBLIC": "false"}, (403, False)),
        ({"RECSYS_PUBLIC": "0"}, (403, False)),
        ({"RECSYS_PUBLIC": "true", "RECSYS_PASSWORD": "secret"}, (401, False)),
    ],
)
def test_strangers_are_served_only_if_the_app_is_public(gate, environment, expected):
    assert answers(gate(**environment), STRANGER, {"host": "arena.invalid"})[::2] == expected


@pytest.mark.parametrize("password", ["", "a long phrase"])
def test_a_form_that_is_no_longer_needed_leads_back_to_the_link(gate, password):
    app = gate(RECSYS_PASSWORD=password)
    headers = {"cookie": f"arena_pass={app.token}", "content-type": FORM}
    assert answers(app, "127.0.0.1", headers, method="POST")[0] == 303
    headers["content-type"] = "application/json"
    assert answers(app, "127.0.0.1", headers, method="POST")[:2] == (200, "the app")


def test_only_the_health_route_answers_without_the_password(gate):
    app = gate(RECSYS_PASSWORD="a long phrase")
    assert answers(app, STRANGER, path="/_stcore/health") == (200, "the app", False)
    for path in "/_stcore/host-config", "/_stcore/health/../stream", "/_stcore/metrics":
        assert answers(app, STRANGER, path=path)[0] == 401


@pytest.mark.parametrize(("origin", "accepted"), [("arena.invalid", True), ("x.invalid", False)])
def test_a_socket_passes_a_proxy_that_changes_the_host(gate, origin, accepted):
    headers = {"origin": f"https://{origin}", "x-forwarded-host": "arena.invalid, inner.invalid"}
    assert answers(gate(RECSYS_PUBLIC="true"), STRANGER, headers)[2] == accepted
