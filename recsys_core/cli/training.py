"""The commands that train: `compare`, `sweep` and `learn`.

Workers are started before this process imports PyTorch, so that both wait for it at once.
"""

from argparse import Namespace

from recsys_core.runs.pool import Pool
from recsys_core.runs.store import Store


def _pool(options: Namespace) -> Pool:
    return Pool.start(Store(), options.workers, options.ray)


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
