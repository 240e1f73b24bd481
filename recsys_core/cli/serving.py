"""`recsys app`."""

import os
import sys
from argparse import Namespace
from dataclasses import replace

from streamlit import config
from streamlit.web.cli import main

from recsys_core.errors import InputError
from recsys_core.runs.store import Store
from recsys_core.web.hosting import ADVICE, Hosting, app_script


def app(options: Namespace) -> int:
    hosting = Hosting.from_environment()
    config._config_options = None  # or Streamlit warns that the flags below have changed its config
    if options.host and not hosting.serves_others:
        raise InputError(f"--host needs a password. {ADVICE}")
    if options.data_folder and not (options.host and options.data_folder.is_dir()):
        raise InputError("--data-folder goes with --host, and must be a folder that exists.")
    Store().database.close()  # an unusable home is reported here, in one line
    Hosting.in_force = replace(
        hosting,
        data_folder=options.data_folder.resolve() if options.data_folder else hosting.data_folder,
        workers=options.workers or hosting.workers,
        ray=options.ray or hosting.ray,
    )
    flags = {"server.address": options.host or "127.0.0.1", "server.port": options.port}
    if options.host:
        # A proxy passes on any name; the password is the guard. Naming the address also stops
        # Streamlit from asking an outside service for it.
        flags |= {"server.allowedHosts": "*", "browser.serverAddress": options.host}
    if options.host or options.no_browser:
        flags["server.headless"] = "true"
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the cores are the workers'
    sys.argv = ["streamlit", "run", str(app_script())]
    sys.argv += [f"--{name}={value}" for name, value in flags.items() if value]
    return int(main(prog_name="streamlit"))
