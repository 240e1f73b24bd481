"""Starts the service on uvicorn, and stops it."""

import json
import os
import shlex
import socket
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
import uvicorn
from starlette.types import ASGIApp
from threadpoolctl import threadpool_limits
from uvicorn.protocols.http.h11_impl import H11Protocol

from recsys_core.errors import InputError
from recsys_core.service.application import Application
from recsys_core.service.edition import Edition
from recsys_core.service.following import Follower, describe
from recsys_core.service.gate import TOKEN, Gate, refusal
from recsys_core.service.logs import Log
from recsys_core.service.probe import blank_row
from recsys_core.service.schemas import MOST_HEAD_BYTES

SECONDS_TO_FINISH = 25  # Kubernetes waits for 30
SECONDS_TO_KEEP_ALIVE = 75  # a load balancer must be the first to close, and most wait for 60
# At Python's lock. A list lets it go dozens of times, and a model that is loading would keep it
# for 5 ms at each.
SECONDS_PER_TURN = 0.0002
WORKER = "model"


def serve(model: Path, without: Path | None, host: str, port: int, token: str, log: Log) -> None:
    """Until SIGTERM or Ctrl-C."""
    with listen(host, port) as listener:
        _keep_to_one_thread()  # before loading, or a copy that swapped would differ in a digit
        follower = Follower(model, without, log)
        _log_warnings(log)
        sys.setswitchinterval(SECONDS_PER_TURN)
        address = _address(host, port)
        log(f"Serving {describe(follower.edition)} on {address}")
        log(f"Try: {_example(follower.edition, address, bool(token))}")
        with ThreadPoolExecutor(1, WORKER, _keep_to_one_thread) as worker, follower.following():
            run(Gate(Application(follower, worker, bool(token)), token, log), listener)
    log("Stopped.")


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else "It is no address"
        raise InputError(
            f"Cannot listen on {host}, port {port}: {why}. Choose another --port or --host."
        ) from None
    # Connections inherit it. Without it, a body would wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        http=JsonProtocol,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # a query holds ids
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=SECONDS_TO_KEEP_ALIVE,
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
        h11_max_incomplete_event_size=MOST_HEAD_BYTES,
    )
    with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has finished
        uvicorn.Server(config).run([listener])


class JsonProtocol(H11Protocol):
    """uvicorn itself refuses what is not HTTP, and would do so in plain text."""

    def send_400_response(self, msg: str) -> None:
        body = refusal(
            400,
            "This is no valid HTTP request. Escape the spaces and other signs in a query, and "
            f"keep it and the headers under {MOST_HEAD_BYTES:,} bytes.",
        ).body
        head = "HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close"
        self.transport.write(f"{head}\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body)
        self.transport.close()


def _keep_to_one_thread() -> None:
    """One list is too little work to share. More cores are for more copies."""
    torch.set_num_threads(1)
    threadpool_limits(1)


def _log_warnings(log: Log) -> None:
    def show(message: Any, category: type, filename: str, lineno: int, *_: Any) -> None:
        may_quote_request = threading.current_thread().name.startswith(WORKER)
        place = f"{category.__name__} at {filename}:{lineno}"
        log(place if may_quote_request else f"Warning: {message}")

    warnings.showwarning = show  # type: ignore[assignment]


def _address(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _example(edition: Edition, address: str, has_token: bool) -> str:
    """It names no user, as the log holds none."""
    address = address.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
    curl = f'curl -H "Authorization: Bearer ${TOKEN}"' if has_token else "curl"
    if edition.trained.lists_items:
        return f"{curl} '{address}/recommend?user=USER&k=3'"
    rows = json.dumps({"rows": [blank_row(edition)]}, ensure_ascii=False)
    return f"{curl} '{address}/predict' -d {shlex.quote(rows)}"
