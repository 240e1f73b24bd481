"""HTML for the pages and the report. Jinja escapes everything that it is given."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from recsys_core.charts.colours import model_colour
from recsys_core.charts.plain_board import new_item_board, worth_board
from recsys_core.metrics import describe, direction

ASSETS = Path(__file__).with_name("assets")
_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"colour_of": model_colour, "describe": describe, "direction": direction}
_templates.globals |= {"new_item_board": new_item_board, "worth_board": worth_board}
_templates.tests["finite"] = math.isfinite
_templates.filters["count"] = "{:,}".format


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(values, asset=asset)


@cache
def asset(name: str, folder: Path = ASSETS) -> str:
    return (folder / name).read_text("utf-8")


def table(
    header: Sequence[str], rows: Sequence[Sequence[Any]], actions: Sequence[str | None] = ()
) -> str:
    """A row with an action gets a button that sends it."""
    return render("table.html", header=header, rows=rows, actions=actions)
