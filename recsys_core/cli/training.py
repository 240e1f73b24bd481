"""The commands that train: `compare`, `sweep` and `learn`.

Workers are started before this process imports PyTorch, so that both wait for it at once.
"""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from recsys_core.cli.output import keep_stdout_for_results
from recsys_core.runs.pool import Pool
from recsys_core.runs.store import Store


@contextmanager
def _pool(options: Namespace) -> Iterator[Pool]:
    if options.ray:
        keep_stdout_for_results()
    with Pool.start(Store(), options.workers, options.ray) as pool:
        yield pool


def compare(options: Namespace) -> int:
    with _pool(options) as pool:
        from recsys_core.cli.comparing import run_comparison

        return run_comparison(pool, options)


def sweep(options: Namespace) -> int:
    with _pool(options) as pool:
        from recsys_core.cli.sweeping import run_grid, run_tuning

        return (run_grid if options.tune is None else run_tuning)(pool, options)


def learn(options: Namespace) -> int:
    from recsys_core.cli.learning import list_lessons, run_lesson

    if options.lesson is None:
        return list_lessons(options)
    with _pool(options) as pool:
        return run_lesson(pool, options)
