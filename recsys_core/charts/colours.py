"""Colour means model: on every page, in every browser and in the report, but for lessons."""

import zlib
from collections.abc import Sequence
from itertools import cycle

from recsys_core.charts.style import GREY
from recsys_core.registry.models import BUILT_IN
from recsys_core.tasks import TASKS

# The models that most often race together have the colours that are easiest to tell apart.
FIRST = ("mf", "nfm", "neumf", "two-tower", "wide-deep", "ease")
# Simple rules have muted colours, so that models stand out from them.
RULES = {task.rules[0]: GREY for task in TASKS.values()} | {
    "logistic": GREY,
    "recent": "#6E9AA6",
    "buy-again": "#A08C78",
}
PALETTE = (
    *("#2B7BD6", "#E69F00", "#009E73", "#CC79A7", "#8B6FD6", "#D55E00", "#56B4E9", "#A3A02C"),
    *("#A0694B", "#3FB8AF", "#C2185B", "#5C6BC0", "#7CB342", "#FF7043", "#AB47BC", "#5E8C31"),
    *("#E0457B", "#00838F", "#8D6E00", "#3949AB", "#2E7D32", "#B5179E", "#BF360C", "#0288D1"),
)
IN_ORDER = dict.fromkeys(key for key in (*FIRST, *BUILT_IN) if key not in RULES)
BY_MODEL = dict(zip(IN_ORDER, PALETTE, strict=False)) | RULES


def model_colour(key: str) -> str:
    spare = [colour for colour in PALETTE if colour not in BY_MODEL.values()] or PALETTE
    return BY_MODEL.get(key) or spare[zlib.crc32(key.encode()) % len(spare)]


def run_colours(models: Sequence[str], by_run: bool) -> list[str]:
    """For runs of these models. `by_run` gives each a colour of its own, while any is left."""
    own = [*map(model_colour, models)]
    if not by_run:
        return own
    spare = cycle([colour for colour in PALETTE if colour not in own] or PALETTE)
    return [next(spare) if colour in own[:n] else colour for n, colour in enumerate(own)]
