"""`recsys sweep`: a grid, or a search."""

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
from recsys_core.cli.training import exit_status, print_failures, request_from
from recsys_core.errors import InputError
from recsys_core.experiments.leaderboard import curve_of
from recsys_core.experiments.options import BUDGET
from recsys_core.experiments.request import Request
from recsys_core.metrics import describe
from recsys_core.registry.models import setting_specs
from recsys_core.search.grid import DEFAULT_MODELS, Grid, GridSearch, preset_axes, values_in
from recsys_core.search.loop import run_to_end
from recsys_core.search.study import studies_of
from recsys_core.search.time_estimates import estimate_seconds
from recsys_core.search.tuner import Tuner
from recsys_core.settings import as_text
from recsys_core.store.runs import readable_time
from recsys_core.workers.pool import Pool


def main(options: Namespace) -> int:
    return (run_grid if options.tune is None else run_tuning)(options.pool, options)


def run_grid(pool: Pool, options: Namespace) -> int:
    request = request_from(pool, options, models=DEFAULT_MODELS)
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
    runs = list(grid.runs(pool.store).values())
    print_failures(runs)
    table = grid.table({run.id: run for run in runs})
    if options.json:
        listed = [run.to_dict(curve_of(pool.store, run)) for run in runs]
        print_json(_about(request) | {"cells": table.to_dict("records"), "runs": listed})
    else:
        print_text(
            f"{request.data.name}: {request.protocol.description}. Best on validation first.\n"
        )
        scores = [f"Valid {describe(grid.metric).label}", "Seconds"]
        rows = table.drop(columns="error").itertuples(index=False)
        print_table(["Id", "Model", *grid.axes, "Status", *scores], rows)
    return exit_status(runs)


def run_tuning(pool: Pool, options: Namespace) -> int:
    request = request_from(pool, options, models=DEFAULT_MODELS)
    studies = studies_of(pool.store, request, BUDGET.parse("tune", options.tune))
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
        print_table(
            ["Id", "Model", f"Default {label}", f"Best {label}", "Trials", "Settings", "Mattered"],
            (
                [
                    *(row[name] for name in ("id", "model", f"default_valid_{metric}")),
                    *(row[name] for name in (f"valid_{metric}", "trials")),
                    " ".join(f"{n}={as_text(v)}" for n, v in row["settings"].items()) or "defaults",
                    ", ".join(f"{name} {share:.0%}" for name, share in row["importance"].items()),
                ]
                for row in found
            ),
        )
    return 0 if all(row["id"] for row in found) else 1


def _axis(text: str) -> tuple[str, list[str]]:
    name, _, values = text.partition("=")
    if not values:
        raise InputError(
            f"--grid takes a setting and its values, as in factors=16,64; got {text!r}."
        )
    name = name.strip().replace("-", "_")
    return name, values_in(values, setting_specs().get(name))


def _about(request: Request) -> dict[str, Any]:
    protocol = request.protocol
    return {
        "data": request.data.to_dict(),
        "task": protocol.task.key,
        "protocol": protocol.description,
    }
