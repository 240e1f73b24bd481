"""What `st.App` needs beside the pages: the gate, a copy of Plotly, and the workers."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route
from streamlit import config as streamlit_config

from recsys_core.access import is_loopback
from recsys_core.charts.style import plotly_script
from recsys_core.errors import ArenaError
from recsys_core.server.auth import Authentication
from recsys_core.server.config import ADVICE, ServerConfig
from recsys_core.server.demo import UPLOAD_MEGABYTES
from recsys_core.server.shared_state import SharedState
from recsys_core.startup import lasting_imports

SHIPPED_HOSTS = ["localhost", "127.0.0.1"]  # in .streamlit/config.toml


def server_options() -> dict[str, Any]:
    try:
        config = ServerConfig.in_force = ServerConfig.from_environment()
    except ArenaError as error:
        raise SystemExit(str(error)) from None
    if not config.serves_others and not is_loopback(st.get_option("server.address")):
        raise SystemExit(ADVICE)
    if config.serves_others and st.get_option("server.allowedHosts") == SHIPPED_HOSTS:
        streamlit_config.set_option("server.allowedHosts", ["*"])  # others come by any name
    if config.demo:
        streamlit_config.set_option("server.maxUploadSize", UPLOAD_MEGABYTES)
    return {
        "lifespan": _lifespan,
        "routes": [Route("/plotly.min.js", _plotly)],
        "middleware": [Middleware(Authentication, config=config)],
    }


@asynccontextmanager
async def _lifespan(app: object) -> AsyncIterator[None]:
    threading.Thread(target=_prepare, daemon=True).start()
    try:
        yield
    finally:
        SharedState.shut_down()


def _prepare() -> None:
    """Start the workers, and load PyTorch and the opening's data, before the first visitor."""
    with suppress(ArenaError):  # the page will show it
        shared = SharedState.get()
        # The same module that the pages import first, so that one import waits for the other.
        with lasting_imports():
            import_module("recsys_core.ui.frame")
        from recsys_core.knobs.presets import opening_data

        shared.built_in(opening_data())


def _plotly(request: Request) -> FileResponse:
    return FileResponse(plotly_script(), headers={"cache-control": "private, max-age=86400"})
