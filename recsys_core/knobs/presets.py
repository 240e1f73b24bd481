"""Contrasts that show what one knob does. Each was chosen on validation rows alone."""

from dataclasses import dataclass
from typing import Any

from recsys_core.readers.builtin import moods


@dataclass(frozen=True)
class Preset:
    title: str
    about: str
    options: dict[str, Any]  # what both sides share, as `rc.compare` takes it
    before: dict[str, Any]  # the one knob
    now: dict[str, Any]
    data: str | None = None  # None for the default built-in


PRESETS = {
    "few-factors": Preset(
        title="too few factors",
        about="One number for each user and item is too few to describe their tastes.",
        options={"models": "mf,nfm", "task": "rating"},
        before={"factors": 64},
        now={"factors": 1},
    ),
    "hot-rate": Preset(
        title="too hot a rate",
        about="Steps ten times as large overshoot, and the models end up with a larger error.",
        options={"models": "mf,nfm", "task": "rating"},
        before={"learning_rate": 0.003},
        now={"learning_rate": 0.03},
    ),
    "crowded-buckets": Preset(
        title="crowded buckets",
        about="With 100 buckets many users and items share one, and cannot be told apart.",
        options={"models": "mf,nfm", "task": "rating"},
        before={"bucket_size": "off"},
        now={"bucket_size": 100},
    ),
    "layers": Preset(
        title="layers that help",
        about="In this generated data a mood reverses tastes, which a layer can learn and pairs "
        "alone cannot.",
        data=moods.NAME,
        # Pre-training slows the layers to 2% of the rate, and the default L2 stops them learning.
        options={
            "models": "nfm",
            "task": "rating",
            "features": "all",
            "pretrain": False,
            "l2": 0.01,
        },
        before={"layers": "none"},
        now={"layers": "64"},
    ),
}
