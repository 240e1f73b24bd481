"""ASGI middleware in front of every page, download, upload and socket."""

import asyncio
import secrets
from urllib.parse import parse_qs, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from recsys_core.access import is_from_this_machine, is_secret
from recsys_core.server.config import ADVICE, ServerConfig

BROWSER_COOKIE, PASS_COOKIE = "arena_browser", "arena_pass"
HEALTH = "/_stcore/health"  # it answers "ok" and nothing else
YEAR = 365 * 86_400
SECONDS_PER_WRONG_GUESS = 1.0
FORM, LONGEST_FORM = "application/x-www-form-urlencoded", 4096


class Authentication:
    """Decides who is served, and gives each browser an id for its selection."""

    def __init__(self, app: ASGIApp, config: ServerConfig) -> None:
        self.app, self.password, self.public = app, config.password, config.public
        self.token = secrets.token_urlsafe(32)  # a restart signs everyone out
        self.guessing = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        connection = HTTPConnection(scope)
        if self.password:
            admitted = is_secret(connection.cookies.get(PASS_COOKIE, ""), self.token)
        else:
            admitted = self.public or is_from_this_machine(connection)
        if scope["type"] == "websocket":
            if self.password or self.public:
                connection = HTTPConnection(scope := _with_forwarded_host(scope))
            # For a foreign origin, Streamlit would look up this machine's public address.
            handler = self.app if admitted and _is_same_origin(connection) else WebSocketClose()
            return await handler(scope, receive, send)
        if not admitted and not (self.password and scope["path"] == HEALTH):
            response = await self._sign_in(Request(scope, receive))
            return await response(scope, receive, send)
        if _is_form(connection):  # it was drawn before another tab signed in, or before a restart
            return await _back_to_link(connection)(scope, receive, send)
        is_page = "text/html" in connection.headers.get("accept", "")
        if is_page and BROWSER_COOKIE not in connection.cookies:
            send = _naming_the_browser(send)
        return await self.app(scope, receive, send)

    async def _sign_in(self, request: Request) -> Response:
        from recsys_core.charts.markup import render  # not at the start, as it loads PyTorch

        if not self.password:
            return PlainTextResponse(f"Recsys Arena is serving only its own machine. {ADVICE}", 403)
        length = request.headers.get("content-length", "")
        if request.method != "POST" or not length.isdecimal() or int(length) > LONGEST_FORM:
            return HTMLResponse(render("sign_in.html", wrong=False), 401)
        guess = parse_qs((await request.body()).decode("latin-1")).get("password", [""])[0]
        async with self.guessing:  # one at a time, so that guesses in parallel gain nothing
            if not is_secret(guess, self.password):
                await asyncio.sleep(SECONDS_PER_WRONG_GUESS)
                return HTMLResponse(render("sign_in.html", wrong=True), 401)
        response = _back_to_link(request)
        over_tls = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        response.set_cookie(PASS_COOKIE, self.token, httponly=True, secure=over_tls)
        return response


def _is_form(connection: HTTPConnection) -> bool:
    """The form to sign in is the only one. Streamlit's own requests are of other kinds."""
    is_post = connection.scope["method"] == "POST"
    return is_post and connection.headers.get("content-type", "").startswith(FORM)


def _back_to_link(connection: HTTPConnection) -> Response:
    """To the one that was asked for. A relative address cannot lead off the site."""
    return RedirectResponse(f"?{connection.url.query}", 303)


def _with_forwarded_host(scope: Scope) -> Scope:
    """The name that the browser used, if a proxy has changed it. No page can set that header."""
    headers = MutableHeaders(raw=list(scope["headers"]))
    if forwarded := headers.get("x-forwarded-host"):
        headers["host"] = forwarded.partition(",")[0].strip()
    return {**scope, "headers": headers.raw}


def _is_same_origin(connection: HTTPConnection) -> bool:
    origin = connection.headers.get("origin")
    return origin is None or urlsplit(origin).netloc == connection.headers.get("host")


def _naming_the_browser(send: Send) -> Send:
    cookie = f"{BROWSER_COOKIE}={secrets.token_hex(16)}; Max-Age={YEAR}; Path=/; HttpOnly"

    async def with_cookie(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).append("set-cookie", f"{cookie}; SameSite=Lax")
        await send(message)

    return with_cookie
