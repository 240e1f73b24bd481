"""Colour means model: on every page, in every browser and in the report."""

import zlib

from recsys_core.charts.style import COLOURS, GREY
from recsys_core.models.registry import BUILT_IN
from recsys_core.tasks import TASKS

# The models that most often race together have the colours that are easiest to tell apart.
FIRST = ("mf", "nfm", "neumf", "two-tower", "wide-deep", "ease")
BASELINES = {task.baseline for task in TASKS.values()}
OTHERS = ("#C2185B", "#5C6BC0", "#7CB342", "#FF7043", "#26A69A", "#AB47BC", "#C9A227")
PALETTE = (*COLOURS[:-1], *OTHERS)
BY_MODEL = dict(
    zip(dict.fromkeys(k for k in (*FIRST, *BUILT_IN) if k not in BASELINES), PALETTE, strict=False)
) | dict.fromkeys(BASELINES, GREY)


def model_colour(key: str) -> str:
    spare = [colour for colour in PALETTE if colour not in BY_MODEL.values()] or PALETTE
    return BY_MODEL.get(key) or spare[zlib.crc32(key.encode()) % len(spare)]
