"""The `recsys` command. Exit status: 0, 1 if a run failed, 2 for bad input."""

import os
import signal
import sys
import traceback
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pkgutil import resolve_name

from recsys_core import compiling
from recsys_core.cli.arguments import add_plugin, build_parser, flag
from recsys_core.cli.output import (
    STDOUT,
    keep_stdout_for_results,
    print_note,
    spell_out_what_cannot_be_encoded,
    visible,
)
from recsys_core.errors import ArenaError, InputError, PluginError
from recsys_core.experiments.options import TRAINING_SPECS
from recsys_core.startup import lasting_imports
from recsys_core.temporary import clear_abandoned

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        began = compiling.ANYWHERE.clock()
        options = parse(list(sys.argv[1:] if arguments is None else arguments))
        options.began = began
        if arguments is None:
            _take_over_the_process(options)
        clear_abandoned()
        # Workers start before this process imports PyTorch, so that both wait for it at once.
        with _pool(options) as options.pool:
            with lasting_imports() if arguments is None else nullcontext():
                command = resolve_name(f"recsys_core.cli.{options.command}")
            return command(options) or 0
    except PluginError as error:
        print_note(f"recsys: {error}")
        return 2
    except InputError as error:
        print_note(visible(f"recsys: {error.spelled(flag)}"))
        return 2
    except ArenaError as error:
        print_note(visible(f"recsys: {error}"))
        return 2
    except KeyboardInterrupt:
        print_note("recsys: interrupted. The same command goes on from here.")
        return INTERRUPTED
    except BrokenPipeError:  # as in `recsys runs | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), STDOUT)
        return 0


def parse(words: list[str]) -> Namespace:
    """The flags that models declare need PyTorch, so they are looked up only when in doubt."""
    parser = build_parser()
    early = add_plugin(ArgumentParser("recsys", add_help=False, allow_abbrev=False))
    if plugins := early.parse_known_args(words)[0].plugin:
        from recsys_core.registry.models import load_plugins

        load_plugins(plugins)
    takes_settings = words[:1] in (["compare"], ["sweep"], ["auto"])
    if takes_settings and ({"-h", "--help"} & {*words} or parser.parse_known_args(words)[1]):
        from recsys_core.registry.models import setting_specs

        parser = build_parser(TRAINING_SPECS | setting_specs())
    options, unknown = parser.parse_known_args(words)
    if unknown:  # argparse would print them as they are, and `*.csv` can bring any name
        parser.error(visible(f"unrecognized arguments: {' '.join(unknown)}"))
    return options


def _take_over_the_process(options: Namespace) -> None:
    spell_out_what_cannot_be_encoded()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.excepthook = lambda *error: print_note("".join(traceback.format_exception(*error)).rstrip())
    if getattr(options, "json", False):
        keep_stdout_for_results()


def _pool(options: Namespace) -> AbstractContextManager[object]:
    if not ("settings" in options or getattr(options, "lesson", None)):
        return nullcontext()
    from recsys_core.store.store import Store
    from recsys_core.workers.pool import Pool

    if options.ray:
        keep_stdout_for_results()
    # The others have a budget, or nearly always need kernels.
    warm = options.command != "training:compare"
    return Pool.start(Store(), options.workers, options.ray, options.plugin, warm)
