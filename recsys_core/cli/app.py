"""The command that starts the dashboard."""

import os
import sys
from argparse import Namespace
from dataclasses import replace

from streamlit import config as streamlit_config
from streamlit.web import cli

from recsys_core.access import is_loopback
from recsys_core.errors import InputError
from recsys_core.server.config import ADVICE, ServerConfig, app_script, real_path
from recsys_core.store.store import Store


def start(options: Namespace) -> int:
    config = ServerConfig.from_environment()
    # Or Streamlit warns that the flags below have changed its configuration.
    streamlit_config._config_options = None
    if options.host and not (config.serves_others or is_loopback(options.host)):
        raise InputError(f"--host {options.host} needs a password. {ADVICE}")
    folder = options.data_folder and real_path(options.data_folder)
    if folder and not folder.is_dir():
        raise InputError(f"--data-folder must be a folder that exists, and {folder} is not.")
    Store().database.close()  # an unusable home is reported here, in one line
    ServerConfig.in_force = replace(
        config,
        data_folder=folder or config.data_folder,
        workers=options.workers or config.workers,
        ray=options.ray or config.ray,
        plugins=tuple(options.plugin),
    )
    flags = {"server.address": options.host or "127.0.0.1", "server.port": options.port}
    if options.host:
        # A proxy passes on any name; `Authentication` is the guard. Naming the address also stops
        # Streamlit from asking an outside service for it.
        in_url = f"[{options.host}]" if ":" in options.host else options.host
        flags |= {"server.allowedHosts": "*", "browser.serverAddress": in_url}
    if options.host or options.no_browser:
        flags["server.headless"] = "true"
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the cores are the workers'
    sys.argv = ["streamlit", "run", str(app_script())]
    sys.argv += [f"--{name}={value}" for name, value in flags.items() if value]
    return int(cli.main(prog_name="streamlit"))
