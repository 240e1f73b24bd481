"""`recsys learn`."""

from argparse import Namespace

from recsys_core.cli.comparing import exit_status, train_with_bars
from recsys_core.cli.output import note, print_json, print_table, say
from recsys_core.cli.reading import read
from recsys_core.errors import InputError
from recsys_core.lessons.syllabus import LESSONS
from recsys_core.runs.board import curve_of
from recsys_core.runs.pool import Pool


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
    data = store.shelf.add(read(options))
    steps = lesson.steps(data, store.shelf)
    note(f"{lesson.question}\n\n{lesson.explanation.replace('*', '')}\n")
    runs = {run.id: run for run in train_with_bars(pool, list(steps.values()))}
    text = lesson.read(store, steps, data) or "Some runs did not finish, so there is no conclusion."
    if options.json:
        named = {name: runs[plan.id] for name, plan in steps.items() if plan.id in runs}
        listed = [run.to_dict(curve_of(store, run)) | {"step": n} for n, run in named.items()]
        print_json({"question": lesson.question, "runs": listed, "text": text})
    else:
        say(f"\n{text}")
    return exit_status(list(runs.values()))
