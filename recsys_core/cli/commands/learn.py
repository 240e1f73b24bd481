"""`recsys learn`."""

from argparse import Namespace

from recsys_core.cli.data_argument import read
from recsys_core.cli.output import print_json, print_note, print_table, print_text
from recsys_core.cli.training import exit_status, train_with_bars
from recsys_core.errors import InputError
from recsys_core.experiments.leaderboard import curve_of
from recsys_core.lessons.registry import LESSONS
from recsys_core.workers.pool import Pool


def main(options: Namespace) -> int:
    return run_lesson(options.pool, options) if options.lesson else list_lessons(options)


def list_lessons(options: Namespace) -> int:
    if options.json:
        print_json([{"name": name, "question": each.question} for name, each in LESSONS.items()])
    else:
        print_table(["Name", "Question"], ((name, each.question) for name, each in LESSONS.items()))
    return 0


def run_lesson(pool: Pool, options: Namespace) -> int:
    lesson, store = LESSONS.get(options.lesson.lower()), pool.store
    if lesson is None:
        raise InputError(f"There is no lesson {options.lesson!r}. There are: {', '.join(LESSONS)}.")
    if options.data and not lesson.takes_own_data:
        raise InputError(f"{options.lesson} repeats a fixed experiment, so it takes no data.")
    options.data = options.data or lesson.default_source()
    data = store.datasets.add(read(options))
    lesson.check(data)
    steps = lesson.steps(data, store.datasets)
    print_note(f"{lesson.question}\n\n{lesson.explanation.replace('*', '')}\n")
    runs = {run.id: run for run in train_with_bars(pool, list(steps.values()))}
    text = lesson.read(store, steps, data) or "Some runs did not finish, so there is no conclusion."
    if options.json:
        named = {name: runs[plan.id] for name, plan in steps.items() if plan.id in runs}
        listed = [run.to_dict(curve_of(store, run)) | {"step": n} for n, run in named.items()]
        print_json({"question": lesson.question, "runs": listed, "text": text})
    else:
        print_text(f"\n{text}")
    return exit_status(list(runs.values()))
