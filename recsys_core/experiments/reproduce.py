"""The command line and the Python lines that train a run again."""

import shlex
from pathlib import Path
from typing import Any

from recsys_core.data.dataset import Summary
from recsys_core.settings import as_text
from recsys_core.store.runs import Plan

IN_MEMORY = "YOUR_DATA"
FILE_ROLES = ("valid", "test", "users", "items")


def command_line(plan: Plan, data: Summary, private: bool = False) -> str:
    """`private` leaves folders out, for a line that will be sent to others."""
    source, reading, training = _arguments(plan, data)
    if private:
        source = Path(source).name
        reading |= {role: Path(reading[role]).name for role in FILE_ROLES if role in reading}
    options = reading | {"models": plan.model} | training
    flags = [f"--{name.replace('_', '-')}={as_text(value)}" for name, value in options.items()]
    return shlex.join(["recsys", "compare", source, *flags])


def python_lines(plan: Plan, data: Summary) -> str:
    source, reading, training = _arguments(plan, data)
    training = {"models": [plan.model]} | training
    return "\n".join(
        [
            "import recsys_core as rc\n",
            f"data = rc.load({', '.join([repr(source), *_keywords(reading)])})",
            f"result = rc.compare({', '.join(['data', *_keywords(training)])})",
            "print(result.table)",
        ]
    )


def _arguments(plan: Plan, data: Summary) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """Every setting is spelled out, as a later release may have other defaults."""
    reading = {name: IN_MEMORY if value is None else value for name, value in data.source.items()}
    settings = {name: value for name, value in plan.settings.items() if value is not None}
    training = plan.protocol.options | settings | {"device": plan.device}
    return reading.pop("source"), reading, training


def _keywords(options: dict[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in options.items()]
