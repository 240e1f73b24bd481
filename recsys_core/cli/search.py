"""The commands that search for settings: `auto` and `sweep`."""

from argparse import Namespace
from typing import Any

from recsys_core.cli.output import (
    Bars,
    print_json,
    print_note,
    print_table,
    print_text,
    print_warnings,
)
from recsys_core.cli.training import exit_status, print_board, print_failures, request_from
from recsys_core.errors import InputError
from recsys_core.experiments.options import AUTO_SECONDS, BUDGET
from recsys_core.experiments.request import Request
from recsys_core.experiments.results import results_dict
from recsys_core.metrics import describe
from recsys_core.registry.models import setting_specs
from recsys_core.search.auto import Auto
from recsys_core.search.grid import DEFAULT_MODELS, Grid, GridSearch, preset_axes, values_in
from recsys_core.search.loop import run_to_end
from recsys_core.search.study import studies_of, tuning_warnings
from recsys_core.search.time_estimates import estimate_seconds
from recsys_core.search.tuner import Tuner
from recsys_core.settings import as_text
from recsys_core.store.runs import readable_time
from recsys_core.workers.pool import Pool
from recsys_core.workers.progress import Progress


def auto(options: Namespace) -> int:
    seconds = AUTO_SECONDS.parse("seconds", options.seconds)
    request = request_from(options, every_model=True)
    search, leader = Auto(options.pool, request, seconds, began=options.began), None
    print_warnings(search.warnings)

    def show(progress: Progress) -> None:
        nonlocal leader
        bars.show(progress)
        if search.leader != leader:
            leader = search.leader
            print_note(f"{search.elapsed:.0f} s: {leader}")

    with Bars() as bars:
        run_to_end([search], show)
    board = search.board()
    if options.json:
        printed = results_dict(board)
        printed["tried"] = search.records()
        printed["verdict"]["text"] += f" {search.summary}"
        print_json(printed)
    else:
        print_board(board)
        print_text(search.summary)
    return exit_status(board.runs)


def sweep(options: Namespace) -> int:
    request = request_from(options, models=DEFAULT_MODELS)
    return (_run_grid if options.tune is None else _run_tuning)(options.pool, request, options)


def _run_grid(pool: Pool, request: Request, options: Namespace) -> int:
    axes = dict(map(_axis, options.grid or ()))
    if len(axes) < len(options.grid or ()):
        raise InputError("Give each setting one --grid, with all its values: factors=16,64.")
    grid = Grid(request, axes or preset_axes(request))
    print_warnings(grid.warnings())
    missing = grid.missing(grid.runs(pool.store))
    if missing:
        seconds = estimate_seconds(pool.store, missing, request.data, len(pool.workers))
        estimate = f": roughly {readable_time(seconds)}" if seconds else ""
        print_note(f"{len(missing)} of {len(grid.plans)} runs to train{estimate}.")
    with Bars() as bars:
        run_to_end([GridSearch(pool, grid)], bars.show)
    by_id = grid.runs(pool.store)
    runs, table = list(by_id.values()), grid.table(by_id)
    print_failures(runs)
    if options.json:
        listed = [run.to_dict(pool.store.curve(run.id)) for run in runs]
        print_json(_about(request) | {"cells": table.to_dict("records"), "runs": listed})
    else:
        print_text(
            f"{request.data.name}: {request.protocol.description}. Best on validation first.\n"
        )
        scores = [f"Valid {describe(grid.metric).label}", "Seconds"]
        rows = table.drop(columns="error").itertuples(index=False)
        print_table(["Id", "Model", *grid.axes, "Status", *scores], rows)
    return exit_status(runs)


def _run_tuning(pool: Pool, request: Request, options: Namespace) -> int:
    studies = studies_of(pool.store, request, BUDGET.parse("tune", options.tune))
    print_warnings(tuning_warnings(request))
    with Bars() as bars:
        run_to_end([Tuner(pool, study) for study in studies], bars.show)
    found, metric = [study.summary(study.trials()) for study in studies], studies[0].metric
    for row in found:
        if row["error"]:
            print_note(f"{row['model']}: failed. {row['error']}")
    if options.json:
        print_json(_about(request) | {"best": found})
    else:
        print_text(
            f"{request.data.name}: {request.protocol.description}. Scores are on validation.\n"
        )
        label = describe(metric).label
        figures = [f"Default {label}", f"Best {label}", "Trials", "Settings", "Mattered"]
        print_table(["Id", "Model", *figures], (_tuned_row(row, metric) for row in found))
    return 0 if all(row["id"] for row in found) else 1


def _tuned_row(found: dict[str, Any], metric: str) -> list[Any]:
    names = "id", "model", f"default_valid_{metric}", f"valid_{metric}", "trials"
    settings = " ".join(f"{name}={as_text(value)}" for name, value in found["settings"].items())
    mattered = ", ".join(f"{name} {share:.0%}" for name, share in found["importance"].items())
    return [*(found[name] for name in names), settings or "defaults", mattered]


def _axis(text: str) -> tuple[str, list[str]]:
    name, _, values = text.partition("=")
    if not values:
        raise InputError(
            f"--grid takes a setting and its values, as in factors=16,64; got {text!r}."
        )
    name = name.strip().replace("-", "_")
    return name, values_in(values, setting_specs().get(name))


def _about(request: Request) -> dict[str, Any]:
    data, protocol = request.data.to_dict(), request.protocol
    return {"data": data, "task": protocol.task.key, "protocol": protocol.description}
