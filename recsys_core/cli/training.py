"""The commands that train runs and judge them: `compare`, `learn` and `report`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from recsys_core.charts.plain_board import new_item_board, plain_board, worth_board
from recsys_core.charts.report import REPORT, render_report
from recsys_core.cli.arguments import given
from recsys_core.cli.data import read
from recsys_core.cli.output import (
    Bars,
    print_json,
    print_note,
    print_table,
    print_text,
    print_warnings,
)
from recsys_core.errors import InputError
from recsys_core.experiments.folds import Folds
from recsys_core.experiments.imported_runs import add_predictions
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.request import Request
from recsys_core.experiments.results import results_dict
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.files import atomically
from recsys_core.lessons.registry import LESSONS
from recsys_core.lessons.results import HOW_TO_READ
from recsys_core.metrics import describe
from recsys_core.search.grid import request_of
from recsys_core.store.runs import Plan, Run
from recsys_core.store.store import Store
from recsys_core.text.runs import Imported
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool


def compare(options: Namespace) -> int:
    pool, files = options.pool, _named_files(options.predictions)
    request = request_from(options)
    plans = request.plans()
    print_warnings(request.skipped)
    folds = None if options.folds is None else Folds(pool.store, request, options.folds)
    imported = add_predictions(
        pool.store, request.data, request.protocol, files, options.trained_until
    )
    for run in imported:
        print_warnings(Imported.NAMED(label=run.label, warning=each) for each in run.warnings)
    train_with_bars(pool, folds.plans if folds else request.with_baselines())
    ids = [*(plan.id for plan in plans), *(run.id for run in imported)]
    board = Leaderboard(pool.store, request.data, request.protocol, ids)
    costs = None
    if options.serving_cost:
        pool.close()  # a worker that is still starting would share the cores
        costs = ServingCosts.measure(board)
    if options.json:
        printed = results_dict(board)
        printed["notes"] += map(str, request.skipped)
        if costs:
            printed["serving_cost"] = costs.records()
            printed["notes"].append(costs.method)
        if folds:
            printed["folds"] = folds.records()
            printed["verdict"]["text"] += f" {folds.finding}"
        print_json(printed)
    else:
        print_board(board, costs)
        if folds:
            print_text(f"\nTest {describe(board.metric).label} in each period\n")
            print_table(*folds.table())
            print_text(f"\n{folds.finding}")
    runs = [run for each in (folds.boards if folds else [board]) for run in each.runs]
    return 1 if request.unavailable else exit_status(runs)


def _named_files(arguments: list[str]) -> dict[str, str]:
    files = {}
    for argument in arguments:
        name, _, file = argument.partition("=")
        if not file:
            raise InputError(f"Write --predictions as NAME=FILE; got {argument!r}.")
        if name in files:
            raise InputError(f"Two files of predictions are called {name!r}. Rename one.")
        files[name] = file
    return files


def learn(options: Namespace) -> int:
    if not options.lesson:
        _list_lessons(options)
        return 0
    lesson, store = LESSONS.get(options.lesson.lower()), options.pool.store
    if lesson is None:
        raise InputError(f"There is no lesson {options.lesson!r}. There are: {', '.join(LESSONS)}.")
    if options.data and not lesson.takes_own_data:
        raise InputError(f"{options.lesson} repeats a fixed experiment, so it takes no data.")
    options.data = options.data or lesson.default_source()
    data = store.datasets.add(read(options))
    lesson.check(data)
    steps = lesson.steps(data, store.datasets)
    print_note(f"{lesson.question}\n\n{lesson.explanation.replace('*', '')}\n")
    runs = {run.id: run for run in train_with_bars(options.pool, list(steps.values()))}
    text = lesson.read(store, steps, data) or "Some runs did not finish, so there is no conclusion."
    if options.json:
        named = {name: runs[plan.id] for name, plan in steps.items() if plan.id in runs}
        listed = [run.to_dict(store.curve(run.id)) | {"step": n} for n, run in named.items()]
        print_json({"question": lesson.question, "runs": listed, "text": text})
    else:
        print_text(f"\n{text}")
        if "±" in text:
            print_text(f"\n{HOW_TO_READ}")
    return exit_status(list(runs.values()))


def _list_lessons(options: Namespace) -> None:
    if options.json:
        print_json([{"name": name, "question": each.question} for name, each in LESSONS.items()])
    else:
        print_table(["Name", "Question"], ((name, each.question) for name, each in LESSONS.items()))


def report(options: Namespace) -> None:
    path = options.output or Path("report.html")
    REPORT.check(path)
    store = Store()
    chosen = [store.find(prefix) for prefix in options.runs]
    if not chosen:
        tested = [run for run in store.all_runs() if run.finished and run.plan.protocol.holds_out]
        chosen = [r for r in tested[::-1] if r.plan.protocol_key == tested[0].plan.protocol_key]
    if not any(run.finished for run in chosen):
        raise InputError("There is no finished run to report on. Try: recsys compare shop")
    board = Leaderboard.of(store, chosen)
    with Pool(store, [InlineWorker(store)]) as pool:  # a sweep's runs come with no baseline
        pool.complete(Request(board.data, board.protocol, ()).baselines())
    board = Leaderboard.of(store, chosen)
    costs = ServingCosts.measure(board) if options.serving_cost else None
    page = render_report(board, sample_users=options.users, costs=costs)
    with atomically(path) as scratch:
        scratch.write_text(page, "utf-8")
    print_note(f"Wrote {path}")


def request_from(options: Namespace, every_model: bool = False, **defaults: Any) -> Request:
    data, chosen = read(options), defaults | given(options, options.settings)
    request = request_of(data.summary, chosen, every_model)
    print_warnings(request.warnings())
    options.pool.store.datasets.add(data)
    return request


def train_with_bars(pool: Pool, plans: Sequence[Plan]) -> list[Run]:
    with Bars() as bars:
        runs = pool.complete(plans, bars.show)
    print_failures(runs)
    return runs


def print_failures(runs: Sequence[Run]) -> None:
    for run in runs:
        if not run.finished:
            print_note(f"{run.label}: {run.status}. {run.error or ''}")


def print_board(board: Leaderboard, costs: ServingCosts | None = None) -> None:
    print_text(f"{board.data.name}, {board.protocol.task.key}: {board.protocol.description}\n")
    print_table(*plain_board(board, costs))
    for more in filter(None, [board.more_metrics(), worth_board(board), new_item_board(board)]):
        print_text("")
        print_table(*more)
    notes = [*map(str, board.looks.terms()), *board.notes, *(costs.notes if costs else ())]
    print_text("\n".join([f"\n{board.verdict}", *notes]))


def exit_status(runs: Sequence[Run]) -> int:
    return 0 if all(run.finished for run in runs) else 1
