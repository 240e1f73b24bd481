"""ASGI middleware in front of every route: who is served, and what a failure may say."""

import re
from collections.abc import Mapping

from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from recsys_core.access import is_from_this_machine, is_loopback, is_secret
from recsys_core.errors import InputError
from recsys_core.service.logs import Log, without_messages

TOKEN = "RECSYS_TOKEN"
HEALTH = "/health"
ADVICE = f"To serve other machines, set {TOKEN} to a long random text."


def read_token(environment: Mapping[str, str], host: str) -> str:
    """Empty if there is none, which only a loopback `host` allows."""
    token = environment.get(TOKEN, "").strip()  # a secret from a file ends in a line break
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError(f"{TOKEN} goes in a header, so it must be ASCII with no spaces.")
    if not token and not is_loopback(host):
        raise InputError(f"--host {host} needs a token. {ADVICE}")
    return token


def refusal(status: int, cause: str, headers: Mapping[str, str] | None = None) -> Response:
    return JSONResponse({"error": cause.encode(errors="replace").decode()}, status, headers)


class Gate:
    """As in the app, a secret admits any `Host`, since a proxy passes on any name."""

    def __init__(self, app: ASGIApp, token: str, log: Log) -> None:
        self.app, self.token, self.log = app, token, log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await (self._refusal(HTTPConnection(scope)) or self.app)(scope, receive, send)
        except ClientDisconnect:
            pass
        except Exception as error:  # uvicorn would log its message
            self.log(f"A request failed: {without_messages(error)}")
            await refusal(500, "The service failed. Its log says where.")(scope, receive, send)

    def _refusal(self, connection: HTTPConnection) -> Response | None:
        if not self.token:
            if is_from_this_machine(connection):
                return None
            cause = "This service answers only its own machine, as localhost and with no proxy."
            return refusal(403, f"{cause} {ADVICE}")
        scheme, _, given = connection.headers.get("authorization", "").partition(" ")
        is_admitted = scheme.lower() == "bearer" and is_secret(given.strip(), self.token)
        if is_admitted or connection.scope["path"] == HEALTH:
            return None
        cause = "The token is missing or wrong. Send the header Authorization: Bearer TOKEN."
        return refusal(401, cause, {"www-authenticate": "Bearer"})
