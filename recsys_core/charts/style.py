"""What all figures share. They are plain dicts: Plotly's own objects are too slow to go live."""

import html
import textwrap
from importlib.util import find_spec
from pathlib import Path
from typing import Any

Figure = dict[str, Any]

# Built on Okabe and Ito's colour-blind safe set. The grey at the end is the baseline's.
COLOURS = (
    *("#2B7BD6", "#E69F00", "#009E73", "#CC79A7", "#D55E00"),
    *("#56B4E9", "#8B6FD6", "#A3A02C", "#A0694B", "#3FB8AF", "#8A919C"),
)
ACCENT, GREY = COLOURS[0], COLOURS[-1]
GRID = "rgba(128,136,150,0.18)"  # reads on light and on dark


def plotly_script() -> Path:
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


def literal(text: object) -> str:
    """Plotly reads tags in every label."""
    return html.escape(str(text), quote=False)


def wrapped(text: str, width: int, most_lines: int = 3) -> str:
    """As `literal`, on lines of this many characters."""
    lines = textwrap.wrap(text, width, max_lines=most_lines, placeholder="…")
    return "<br>".join(map(literal, lines))


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    plain = {"gridcolor": GRID, "linecolor": GRID, "zeroline": False, "automargin": True}
    return plain | {"title": {"text": literal(title), "standoff": 8}} | more


def figure(
    title: str, traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], **layout: Any
) -> Figure:
    return {
        "data": traces,
        "layout": {
            "title": {"text": literal(title), "x": 0, "xref": "container"}
            | {"pad": {"l": 4}, "y": 1, "yref": "container", "yanchor": "top"},
            "xaxis": x,
            "yaxis": y,
            "margin": {"l": 10, "r": 14, "t": 34, "b": 10},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "legend": {"orientation": "h", "y": 0, "yref": "container", "yanchor": "bottom"}
            | {"maxheight": 76, "tracegroupgap": 0, "traceorder": "normal"},
            "hovermode": "closest",
            "hoverlabel": {"namelength": -1},
            # Zoom is kept for as long as the axes mean the same.
            "uirevision": f"{title}/{x['title']['text']}/{y['title']['text']}",
        }
        | layout,
    }
