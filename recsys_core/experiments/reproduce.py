"""The command line and the Python lines that train a run again."""

import shlex
from pathlib import Path
from typing import Any

from recsys_core.data.dataset import Summary
from recsys_core.data.protocol import Protocol
from recsys_core.settings import as_text
from recsys_core.store.runs import Plan

IN_MEMORY = "YOUR_DATA"
PREDICTIONS_IN_MEMORY = "YOUR_PREDICTIONS"
FILE_ROLES = ("valid", "test", "users", "items")


def command_line(plan: Plan, data: Summary, private: bool = False) -> str:
    """`private` leaves folders out, for a line that will be sent to others."""
    source, reading = _reading(data, private)
    training = _training(plan)
    if plan.is_imported:
        file = _predictions_file(plan)
        training["predictions"] = f"{plan.label}={Path(file).name if private else file}"
    return shlex.join(["recsys", "compare", source, *_flags(reading | training)])


def python_lines(plan: Plan, data: Summary) -> str:
    source, reading = _reading(data)
    training = _training(plan)
    if plan.is_imported:
        training["predictions"] = {plan.label: _predictions_file(plan)}
    return "\n".join(
        [
            "import recsys_core as rc\n",
            f"data = rc.load({', '.join([repr(source), *_keywords(reading)])})",
            f"result = rc.compare({', '.join(['data', *_keywords(training)])})",
            "print(result.table)",
        ]
    )


def split_command(protocol: Protocol, data: Summary) -> str:
    source, reading = _reading(data)
    flags = _flags(reading | protocol.options)
    return shlex.join(["recsys", "split", source, *flags, "-o", "parts"])


def _reading(data: Summary, private: bool = False) -> tuple[str, dict[str, Any]]:
    reading = {name: IN_MEMORY if value is None else value for name, value in data.source.items()}
    if private:
        roles = reading.keys() & {"source", *FILE_ROLES}
        reading |= {role: Path(reading[role]).name for role in roles}
    return reading.pop("source"), reading


def _training(plan: Plan) -> dict[str, Any]:
    """Every setting is spelled out, as a later release may have other defaults."""
    if plan.is_imported:
        return {"models": [plan.protocol.task.baseline]} | plan.protocol.options
    settings = {name: value for name, value in plan.settings.items() if value is not None}
    return {"models": [plan.model]} | plan.protocol.options | settings | {"device": plan.device}


def _predictions_file(plan: Plan) -> str:
    return plan.changed.get("file", PREDICTIONS_IN_MEMORY)


def _flags(options: dict[str, Any]) -> list[str]:
    return [f"--{name.replace('_', '-')}={as_text(value)}" for name, value in options.items()]


def _keywords(options: dict[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in options.items()]
