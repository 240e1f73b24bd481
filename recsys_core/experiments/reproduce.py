"""The command line and the Python lines that train a run again, make its lists or serve it."""

import csv
import io
import json
import shlex
import sys
from pathlib import Path
from typing import Any

from recsys_core.data.dataset import Summary
from recsys_core.data.feature_choice import column_of
from recsys_core.experiments.options import SERVICE_PORT
from recsys_core.registry.models import MODELS, needs_plugin
from recsys_core.serving.filters import Filter
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.settings import as_text
from recsys_core.splits.protocol import Protocol
from recsys_core.store.runs import SAVED_MODEL, Plan, Run

IN_MEMORY = "YOUR_DATA"
PREDICTIONS_IN_MEMORY = "YOUR_PREDICTIONS"
MODEL_IN_MEMORY = "YOUR_MODEL.safetensors"
UNKNOWN_PLUGIN = "YOUR_MODEL.py"
SERVICE = f"http://127.0.0.1:{SERVICE_PORT}"
FILE_ROLES = ("valid", "test", "users", "items")


def command_line(plan: Plan, data: Summary, private: bool = False) -> str:
    """`private` leaves folders out, for a line that will be sent to others."""
    source, reading = _reading(data, private)
    training = _training(plan, data)
    if plan.is_imported:
        file = Path(_predictions_file(plan))
        training["predictions"] = f"{plan.label}={file.name if private else file}"
        training |= _stated_date(plan)
    if key := _plugin_key(plan):
        file = _plugin_file(key)
        reading["plugin"] = file.name if private else str(file)
    return shlex.join(["recsys", "compare", source, *_flags(reading | training)])


def python_lines(plan: Plan, data: Summary) -> str:
    source, reading = _reading(data)
    training = _training(plan, data)
    imports, model = "import recsys_core as rc\n", repr(training.pop("models")[0])
    if (key := _plugin_key(plan)) and key in MODELS:
        imports += f"from {_plugin_file(key).stem} import {MODELS[key].__name__}\n"
        model = model if plan.is_imported else MODELS[key].__name__
    keywords = _keywords(training)
    if plan.is_imported:
        rival = repr(_predictions_file(plan))
        if SAVED_MODEL in plan.changed:
            rival = f"rc.load_model({', '.join([rival, *_keywords(_stated_date(plan))])})"
        keywords.append(f"predictions={{{plan.label!r}: {rival}}}")
    load = ", ".join([repr(source), *_keywords(reading)])
    compare = ", ".join(["data", f"models=[{model}]", *keywords])
    return f"{imports}\ndata = rc.load({load})\nresult = rc.compare({compare})\nprint(result.table)"


def split_command(protocol: Protocol, data: Summary) -> str:
    source, reading = _reading(data)
    flags = _flags(reading | protocol.options(data))
    return shlex.join(["recsys", "split", source, *flags, "-o", "parts"])


def lists_command(run: Run, exclude: str, wanted: Filter) -> str:
    """Writes everyone's top ten from this run's own model. The filter's values are lists."""
    words = [run.id, *(["--no-refit"] if run.plan.protocol.holds_out else [])]
    words += [*_plugin_flags(run), f"--exclude={exclude}"]
    for name, items in ("only", wanted.only), ("without", wanted.without):
        words += [f"--{name}={_as_cells(items)}"] if items else []
    words += [f"--where={name}={_as_cells(each)}" for name, each in (wanted.where or {}).items()]
    words += [f"--at-most={name}={limit}" for name, limit in (wanted.at_most or {}).items()]
    return shlex.join(["recsys", "recommend", *words, "-o", "top-10.csv"])


def lists_python(run: Run, user: str, exclude: str, wanted: Filter) -> str:
    """One user's top ten, from the run's model file."""
    call = ", ".join([repr(user), *_keywords(_list_options(exclude, wanted))])
    load = f"model = rc.load_model({run.file_name!r})"
    return f"import recsys_core as rc\n\n{load}\ntop = model.recommend({call})"


def serve_command(run: Run) -> str:
    return shlex.join(["recsys", "serve", run.file_name, *_plugin_flags(run)])


def list_request(user: str, exclude: str, wanted: Filter) -> str:
    """Asks the service for one user's top ten."""
    return _curl("recommend", {"user": user} | _list_options(exclude, wanted))


def row_request(trained: TrainedModel) -> str:
    """Asks the service to score a click table's row, made of a value of each field."""
    values = {feature.name: feature.values for feature in trained.catalogue.features}
    row = {
        column_of(field.name): next((v for v in values[field.name] if v is not None), None)
        for field in trained.model.encoding.inputs
    }
    return _curl("predict", {"rows": [row]})


def _curl(route: str, body: dict[str, Any]) -> str:
    return shlex.join(["curl", f"{SERVICE}/{route}", "-d", json.dumps(body, ensure_ascii=False)])


def _list_options(exclude: str, wanted: Filter) -> dict[str, Any]:
    return {"exclude": exclude} | {name: each for name, each in vars(wanted).items() if each}


def _plugin_flags(run: Run) -> list[str]:
    key = run.plan.model
    return _flags({"plugin": str(_plugin_file(key))}) if needs_plugin(key) else []


def _as_cells(values: list[str]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(values)
    return line.getvalue()


def _reading(data: Summary, private: bool = False) -> tuple[str, dict[str, Any]]:
    source = {"source": None} | data.source  # a lesson's data has none
    reading = {name: IN_MEMORY if value is None else value for name, value in source.items()}
    if private:
        roles = reading.keys() & {"source", *FILE_ROLES}
        reading |= {role: Path(reading[role]).name for role in roles}
    return reading.pop("source"), reading


def _training(plan: Plan, data: Summary) -> dict[str, Any]:
    """Every setting is spelled out, as a later release may have other defaults."""
    protocol = plan.protocol
    options = protocol.options(data) | ({"folds": protocol.fold + 1} if protocol.fold else {})
    if plan.is_imported:
        return {"models": [protocol.task.rules[0]]} | options
    settings = {name: value for name, value in plan.settings.items() if value is not None}
    return {"models": [plan.model]} | options | settings | {"device": plan.device}


def _predictions_file(plan: Plan) -> str:
    in_memory = MODEL_IN_MEMORY if SAVED_MODEL in plan.changed else PREDICTIONS_IN_MEMORY
    return plan.changed.get("file", in_memory)


def _stated_date(plan: Plan) -> dict[str, str]:
    return {name: value for name, value in plan.changed.items() if name == "trained_until"}


def _plugin_key(plan: Plan) -> str | None:
    """Of the model that is trained or brought, if it is a plug-in."""
    key = plan.changed.get(SAVED_MODEL) if plan.is_imported else plan.model
    return key if key and needs_plugin(key) else None


def _flags(options: dict[str, Any]) -> list[str]:
    return [f"--{name.replace('_', '-')}={as_text(value)}" for name, value in options.items()]


def _plugin_file(key: str) -> Path:
    """A run does not record it, as nothing that is stored may name code."""
    module = sys.modules.get(MODELS[key].__module__) if key in MODELS else None
    return Path(getattr(module, "__file__", None) or UNKNOWN_PLUGIN)


def _keywords(options: dict[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in options.items()]
