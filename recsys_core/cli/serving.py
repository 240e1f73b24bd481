"""`recsys app`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from recsys_core.errors import InputError
from recsys_core.runs.store import Store
from recsys_core.web.hosting import Hosting


def app(options: Namespace) -> int:
    hosting = Hosting.from_environment()
    if options.host and not hosting.password:
        raise InputError("--host needs a password for the team. Set RECSYS_PASSWORD first.")
    if options.data_folder and not (options.host and options.data_folder.is_dir()):
        raise InputError("--data-folder goes with --host, and must be a folder that exists.")
    Store().database.close()  # an unusable home is reported here, in one line
    hosting.pass_on(options.data_folder, options.workers, options.ray)
    flags = {"server.address": options.host or "127.0.0.1", "server.port": options.port}
    if options.host:
        # A proxy passes on any name; the password is the guard. Naming the address also stops
        # Streamlit from asking an outside service for it.
        flags |= {"server.allowedHosts": "*", "browser.serverAddress": options.host}
    if options.host or options.no_browser:
        flags["server.headless"] = "true"
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the cores are the workers'

    from streamlit.web.cli import main

    sys.argv = ["streamlit", "run", str(_script())]
    sys.argv += [f"--{name}={value}" for name, value in flags.items() if value]
    return int(main(prog_name="streamlit"))


def _script() -> Path:
    """A wheel carries the app inside the package; a checkout has it beside it."""
    package = Path(__file__).parents[1]
    return next(p for p in (package / "_app/app.py", package.parent / "app.py") if p.exists())
