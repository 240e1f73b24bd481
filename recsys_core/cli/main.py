"""The `recsys` command. Exit status: 0, 1 if a run failed, 2 for bad input."""

import os
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from recsys_core.cli.arguments import build_parser, flag
from recsys_core.errors import ArenaError, InputError

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = build_parser()
    options, unknown = parser.parse_known_args(arguments)
    # Imported late, so that --help and --version do not wait for rich.
    from recsys_core.cli.output import STDOUT, keep_stdout_for_results, note, visible

    if unknown:  # argparse would print them as they are, and `*.csv` can bring any name
        parser.error(visible(f"unrecognized arguments: {' '.join(unknown)}"))
    module, function = options.handler.split(":")
    if arguments is None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        sys.excepthook = lambda *error: note("".join(traceback.format_exception(*error)).rstrip())
        if getattr(options, "json", False):
            keep_stdout_for_results()
    try:
        # Imported late, so that --help and mistakes do not wait for PyTorch.
        return int(getattr(import_module(f"recsys_core.cli.{module}"), function)(options))
    except InputError as error:
        note(visible(f"recsys: {error.advice(error.option and flag(error.option))}"))
        return 2
    except ArenaError as error:
        note(visible(f"recsys: {error}"))
        return 2
    except KeyboardInterrupt:
        note("recsys: interrupted. The same command goes on from here.")
        return INTERRUPTED
    except BrokenPipeError:  # as in `recsys runs | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), STDOUT)
        return 0
