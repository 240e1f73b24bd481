"""`recsys sweep`: a grid, or a search."""

from argparse import Namespace
from typing import Any

from recsys_core.cli.comparing import exit_status, request_from, train_with_bars
from recsys_core.cli.output import Bars, note, print_json, print_table, say
from recsys_core.errors import InputError
from recsys_core.evaluation.metrics import describe
from recsys_core.runs.board import curve_of
from recsys_core.runs.estimates import estimate_seconds
from recsys_core.runs.options import BUDGET
from recsys_core.runs.plan import readable_time
from recsys_core.runs.planning import Request
from recsys_core.runs.pool import Pool
from recsys_core.runs.sweeps import DEFAULT_MODELS, Grid, preset_axes
from recsys_core.runs.tuning import studies_of, tune
from recsys_core.settings import as_text


def run_grid(pool: Pool, options: Namespace) -> int:
    request = request_from(pool, options, models=DEFAULT_MODELS)
    axes = dict(map(_axis, options.grid or ()))
    if len(axes) < len(options.grid or ()):
        raise InputError("Give each setting one --grid, with all its values: factors=16,64.")
    grid = Grid(request, axes or preset_axes(request))
    for warning in grid.warnings():
        note(f"Warning: {warning}")
    missing = grid.missing(grid.runs(pool.store))
    if missing:
        seconds = estimate_seconds(pool.store, missing, request.data, len(pool.workers))
        note(
            f"{len(missing)} of {len(grid.plans)} runs to train: roughly {readable_time(seconds)}."
        )
    runs = train_with_bars(pool, grid.plans)
    table = grid.table({run.id: run for run in runs})
    if options.json:
        listed = [run.to_dict(curve_of(pool.store, run)) for run in runs]
        print_json(_about(request) | {"cells": table.to_dict("records"), "runs": listed})
    else:
        say(f"{request.data.name}: {request.problem.protocol}. Best on validation first.\n")
        scores = [f"Valid {describe(grid.metric).label}", "Seconds"]
        rows = table.drop(columns="error").itertuples(index=False)
        print_table(["Id", "Model", *grid.axes, "Status", *scores], rows)
    return exit_status(runs)


def run_tuning(pool: Pool, options: Namespace) -> int:
    request = request_from(pool, options, models=DEFAULT_MODELS)
    studies = studies_of(pool, request, BUDGET.parse("tune", options.tune))

    def show() -> None:
        for study in studies:
            trials = study.trials()
            bars.set(study.id, study.model, study.progress(trials), f"{len(trials)} trials")

    with Bars() as bars:
        tune(pool, studies, show)
    found, metric = [study.summary(study.trials()) for study in studies], studies[0].metric
    if options.json:
        print_json(_about(request) | {"best": found})
    else:
        say(f"{request.data.name}: {request.problem.protocol}. Scores are on validation.\n")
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
    return name.strip().replace("-", "_"), values.split(",")


def _about(request: Request) -> dict[str, Any]:
    problem = request.problem
    return {"data": request.data.to_dict(), "task": problem.task, "protocol": problem.protocol}
