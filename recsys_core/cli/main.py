"""The `recsys` command. Exit status: 0, 1 if a run failed, 2 for bad input."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from recsys_core.cli.arguments import build_parser, flag
from recsys_core.cli.output import STDOUT, keep_stdout_for_results
from recsys_core.errors import ArenaError, InputError

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    module, function = options.handler.split(":")
    if arguments is None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if getattr(options, "json", False):
            keep_stdout_for_results()
    try:
        # Imported late, so that --help and mistakes do not wait for PyTorch.
        return int(getattr(import_module(f"recsys_core.cli.{module}"), function)(options))
    except InputError as error:
        print(f"recsys: {error.advice(error.option and flag(error.option))}", file=sys.stderr)
        return 2
    except ArenaError as error:
        print(f"recsys: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("recsys: interrupted. The same command goes on from here.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # as in `recsys runs | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), STDOUT)
        return 0
