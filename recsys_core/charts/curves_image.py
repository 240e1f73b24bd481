"""What charts/curves.py describes, as an SVG image that needs no script and no stylesheet."""

import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from recsys_core.charts.curves import Curves, points_of
from recsys_core.charts.style import GRID

Scale = Callable[[float], float]

INK = "#767d88"  # an image cannot know the theme, and this grey reads on white and on black
HEIGHT, WIDTH_ALONE, WIDTH_BESIDE = 320, 480, 320
LEFT, RIGHT, TOP, BOTTOM, GAP = 66, 104, 24, 40, 16  # around a column's panels, and between them
ROW, NAME_LETTERS = 13, 14
DASHES = {"solid": "none", "dash": "7 5", "dashdot": "9 3 2 3", "dot": "2 3"}
DASHES |= {"longdash": "14 4", "longdashdot": "14 3 2 3 2 3"}
STAR = "M0-7L2-2.6 6.7-2.2 3.1 1 4.1 5.7 0 3.3-4.1 5.7-3.1 1-6.7-2.2-2-2.6Z"


def curves_image(chart: Curves) -> str:
    """Without its title, which a page can wrap and an image cannot."""
    columns = chart["columns"]
    width = WIDTH_BESIDE if columns[1:] else WIDTH_ALONE
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", fill=INK)
    svg.attrib |= {"width": str(width * len(columns)), "height": str(HEIGHT)}
    svg.attrib |= {"font-family": "system-ui, sans-serif", "font-size": "12"}
    for n, column in enumerate(columns):
        _column(_add(svg, "g", transform=f"translate({n * width})"), column, chart["x"], width)
    return tostring(svg, "unicode")


def _column(group: Element, column: dict[str, Any], x_title: str, width: int) -> None:
    panels, right, floor = column["panels"], width - RIGHT, HEIGHT - BOTTOM
    end = max(points_of(line)[-1][0] for panel in panels for line in panel["lines"])
    across = 0, 1.02 * end or 1
    x, marks = _scale(across, LEFT, right), _ticks(*across, (right - LEFT) / 54)
    _write(group, column["heading"], LEFT, TOP / 2 - 2, "start", font_weight=600)
    _write(group, x_title, (LEFT + right) / 2, HEIGHT - 10)
    for value, text in marks:
        _write(group, text, x(value), floor + 12)
    step = (floor - TOP + GAP) / len(panels)
    for row, panel in enumerate(panels):
        top, bottom = TOP + row * step, TOP + (row + 1) * step - GAP
        y = _scale(panel["range"], bottom, top)
        for value, _ in marks:
            _add(group, "path", d=f"M{x(value):.0f} {top}V{bottom}", stroke=GRID)
        low, high = panel["range"]
        for value, text in _ticks(low, high, step / 32, panel.get("percent", False)):
            _add(group, "path", d=f"M{LEFT} {y(value):.0f}H{right}", stroke=GRID)
            _write(group, text, LEFT - 6, y(value), "end")
        turned = f"translate(8 {(top + bottom) / 2}) rotate(-90)"
        _write(group, panel["label"], 0, 0, transform=turned, font_weight=600)
        box = {"x": LEFT - 7, "y": top, "width": right - LEFT + 14, "height": bottom - top}
        clipped = _add(group, "svg", **box, viewBox=" ".join(map(str, box.values())))
        for level in panel["levels"].values():
            d = f"M{LEFT} {y(level):.1f}H{right}"
            _add(clipped, "path", d=d, stroke=INK, stroke_dasharray=DASHES["dot"])
        for line in panel["lines"]:
            _line(clipped, line, x, y)
        _names(group, panel, y, right + 8, top, bottom)


def _line(parent: Element, line: dict[str, Any], x: Scale, y: Scale) -> None:
    def at(point: Sequence[float], place: int = 1) -> str:
        # Browsers take long to dash a line that runs far out of sight.
        return f"{x(point[0]):.1f} {min(max(y(point[place]), -3000), 3000):.1f}"

    colour, points = line["colour"], points_of(line)
    if len(points[0]) > 2:
        edge = [*(at(p, 2) for p in points), *(at(p, 3) for p in points[::-1])]
        _add(parent, "path", d=f"M{'L'.join(edge)}Z", fill=colour, fill_opacity=0.16)
    pen = {"fill": "none", "stroke": colour, "stroke_linejoin": "round"}
    last: list[Sequence[float]] = []
    for phase in line["phases"]:
        d = "M" + "L".join(map(at, [*last, *phase["points"]]))
        width, dash = 0.6 if phase["name"] else 2.2, DASHES[line["dash"]]
        _add(parent, "path", d=d, stroke_width=width, stroke_dasharray=dash, **pen)
        if phase["name"] or len(points) == 1:
            d = "".join(f"M{at(point)}h0" for point in phase["points"])
            _add(parent, "path", d=d, stroke_width=4.4, stroke_linecap="round", **pen)
        last = phase["points"][-1:]
    if line["best"]:
        _add(parent, "path", d=STAR, fill=colour, transform=f"translate({at(line['best'])})")


def _names(
    parent: Element, panel: dict[str, Any], y: Scale, left: float, top: float, bottom: float
) -> None:
    """In the margin, each as near to the end of its line as the others allow."""
    names = [(y(points_of(n)[-1][1]), n["name"], n["colour"]) for n in panel["lines"]]
    names += [(y(level), name, INK) for name, level in panel["levels"].items()]
    room = (bottom - top + GAP) / ROW
    most = min(3, max(1, int(room / len(names))))
    rows = [
        (height, text, colour)
        for height, name, colour in sorted(names)
        for text in textwrap.wrap(name, NAME_LETTERS, max_lines=most, placeholder="…")
    ]
    pitch, places = ROW * min(1, room / max(len(rows), 1)), [top - ROW]
    for height, _, _ in rows:
        places.append(max(height, places[-1] + pitch))
    limit = bottom
    for place, (_, text, colour) in zip(places[:0:-1], rows[::-1], strict=True):
        limit = min(place, limit)
        _write(parent, text, left, limit, "start", fill=colour, font_size=pitch - 1.5)
        limit -= pitch


def _scale(span: Sequence[float], start: float, end: float) -> Scale:
    return lambda value: start + (value - span[0]) * (end - start) / (span[1] - span[0])


def _ticks(low: float, high: float, most: float, percent: bool = False) -> list[tuple[float, str]]:
    least = (high - low) / max(2, most)
    power = 10.0 ** math.floor(math.log10(least))
    step = next((n * power for n in (1, 2, 5) if n * power >= least), 10 * power)
    digits = max(0, -math.floor(math.log10(step) + 1e-9) - 2 * percent)
    form = f".{digits}%" if percent else ".3g" if step >= 1e4 else f".{digits}f"
    values = (n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [(value, format(value, form)) for value in values]


def _add(parent: Element, tag: str, **attributes: Any) -> Element:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    return SubElement(parent, tag, named)


def _write(
    parent: Element, text: str, x: float, y: float, anchor: str = "middle", **look: Any
) -> None:
    if text:
        place = {"x": round(x, 1), "y": round(y, 1), "dy": "0.35em", "text_anchor": anchor}
        # One control character would make the whole image invalid XML.
        printable = "".join(letter if letter.isprintable() else " " for letter in text)
        _add(parent, "text", **place, **look).text = printable
