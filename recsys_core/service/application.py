"""The ASGI application. The event loop only talks: the model works on a thread of its own."""

import asyncio
from concurrent.futures import Executor

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from recsys_core.errors import InputError, PluginError
from recsys_core.service.answers import Json, Steps, advance
from recsys_core.service.following import Follower
from recsys_core.service.gate import HEALTH, refusal
from recsys_core.service.openapi import description
from recsys_core.service.operations import OPERATIONS, Operation
from recsys_core.service.parameters import from_body, from_query, read_body

ROUTES = ", ".join(f"{each.method} {each.path}" for each in OPERATIONS)


class Application:
    """`worker` has one thread, as not every model can score for two at once."""

    def __init__(self, follower: Follower, worker: Executor, has_token: bool) -> None:
        self.follower, self.worker, self.description = follower, worker, description(has_token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response: Response
        try:
            response = JSONResponse(await self._answer(Request(scope, receive)))
        except PluginError:  # no fault of the request
            raise
        except InputError as error:
            response = refusal(400, str(error))
        except HTTPException as error:
            response = refusal(error.status_code, error.detail, error.headers)
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> Json:
        operation = _operation(request.scope["method"], request.scope["path"])
        is_post = operation.method == "POST"
        given = await read_body(request) if is_post else from_query(request, operation.takes)
        if not operation.work:
            return self._health() if operation.path == HEALTH else self.description
        steps, in_worker = self._steps(operation, given), asyncio.get_running_loop().run_in_executor
        while (answer := await in_worker(self.worker, advance, steps)) is None:
            if await request.is_disconnected():
                raise HTTPException(400, "The caller has gone.")
        return answer

    def _steps(self, operation: Operation, given: Json | bytes) -> Steps:
        """A large body takes a while to check, so that is the worker's job too."""
        assert operation.work
        checked = from_body(given, operation.takes) if isinstance(given, bytes) else given
        return (yield from operation.work(self.follower.edition, checked))

    def _health(self) -> Json:
        trouble, edition = self.follower.trouble, self.follower.edition
        left_out = edition.left_out
        return {
            "status": "stale" if trouble else "ok",
            "model": edition.id,
            "trained_until": edition.trained.origin.trained_until,
            "without_file": left_out and {"ids": left_out.ids, "unknown": left_out.unknown},
            "trouble": [str(each) for each in trouble],
        }


def _operation(method: str, path: str) -> Operation:
    if not (methods := {each.method: each for each in OPERATIONS if each.path == path}):
        raise HTTPException(404, f"There is no such route. The routes are: {ROUTES}.")
    if not (found := methods.get("GET" if method == "HEAD" else method)):
        cause = f"{path} takes {' or '.join(methods)}."
        raise HTTPException(405, cause, {"allow": ", ".join(methods)})
    return found
