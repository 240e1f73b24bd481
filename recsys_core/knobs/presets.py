"""The opening race, and contrasts that show what one knob does. All were chosen on validation."""

from dataclasses import dataclass
from typing import Any

from recsys_core.readers.builtin import moods
from recsys_core.readers.builtin.names import available_built_ins

# As `rc.compare` takes them. They suit the opening's data, and are no defaults for other data.
OPENING: dict[str, Any] = {
    "task": "ranking",
    "models": "mf,mlp,nfm",
    "factors": 16,
    "layers": "32",
    "learning_rate": 0.01,
    "negatives": 2,  # nearly as good as the usual four, and quicker
    "pretrain": False,  # or NFM would draw MF's curve first
    "epochs": 10,  # for every model, so that all reach the finish together
    "patience": 0,
}


def opening_data() -> str:
    return "movielens-core" if "movielens-core" in available_built_ins() else "shop"


@dataclass(frozen=True)
class Preset:
    title: str
    about: str
    before: dict[str, Any]  # as `rc.compare` takes them
    move: dict[str, Any]  # the one knob
    own_data: str | None = None

    @property
    def data(self) -> str:
        return self.own_data or opening_data()

    @property
    def now(self) -> dict[str, Any]:
        return self.before | self.move


PRESETS = {
    "few-factors": Preset(
        title="too few factors",
        about="One number for each user and item is too few to describe their tastes.",
        before=OPENING,
        move={"factors": 1},
    ),
    "hot-rate": Preset(
        title="too hot a rate",
        about="Steps thirty times as large overshoot, and the models never settle.",
        before=OPENING,
        move={"learning_rate": 0.3},
    ),
    "crowded-buckets": Preset(
        title="crowded buckets",
        about="With 100 buckets many users and items share one, and cannot be told apart.",
        before=OPENING,
        move={"bucket_size": 100},
    ),
    "layers": Preset(
        title="layers that help",
        about="In this generated data a mood reverses tastes, which a layer can learn and pairs "
        "alone cannot.",
        own_data=moods.NAME,
        # Pre-training slows the layers to 2% of the rate, and the default L2 stops them learning.
        before={
            "models": "nfm",
            "task": "rating",
            "features": "all",
            "pretrain": False,
            "l2": 0.01,
            "layers": "none",
        },
        move={"layers": "64"},
    ),
}
