"""The command that answers HTTP requests from a model file."""

import os
import time
from argparse import Namespace

from recsys_core.cli.output import print_note
from recsys_core.service.gate import read_token
from recsys_core.service.running import serve


def start(options: Namespace) -> None:
    token = read_token(os.environ, options.host)
    serve(options.model, options.without_file, options.host, options.port, token, _log)


def _log(text: str) -> None:
    print_note(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text}")
