"""Models that are a sum of LightGBM's trees."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from recsys_core.contract.model import Model
from recsys_core.errors import InputError
from recsys_core.settings import Setting
from recsys_core.training.learner import OwnLearner

ONE_THREAD = {"num_threads": 1, "verbosity": -1}
USUAL_OPTIONS = ONE_THREAD | {
    "feature_fraction": 0.4,
    "extra_trees": True,  # exact cuts learn which fold, or which snapshot, a row comes from
    "max_bin": 63,
    "lambda_l2": 10,
    "deterministic": True,
    "force_col_wise": True,
}
END_OF_BOOSTER = "\0"


class BoostedTrees(Model, OwnLearner):
    """Each epoch is a new booster that starts from the scores so far, so a run can resume."""

    leaves = Setting(31, "The most leaves in each of LightGBM's trees.", 2, 4096, search=(7, 127))
    trees: Tensor  # each epoch's booster, as the bytes of LightGBM's text format

    def prepare(self) -> None:
        self.register_buffer("trees", torch.zeros(0, dtype=torch.uint8))
        self._joined: Any = None

    def options(self, **own: Any) -> dict[str, Any]:
        """LightGBM's, for the next booster."""
        chosen = {"learning_rate": self.settings.learning_rate, "num_leaves": self.leaves}
        return USUAL_OPTIONS | chosen | {"seed": int(torch.randint(2**30, ()))} | own

    def add_trees(self, booster: Any) -> None:
        text = bytearray(booster.model_to_string() + END_OF_BOOSTER, "ascii")
        self.set_trees(torch.cat([self.trees, torch.frombuffer(text, dtype=torch.uint8)]))

    def set_trees(self, trees: Tensor) -> None:
        self.trees, self._joined = trees, None

    def forest(self) -> Any:
        """All the trees as one booster, since reading a row costs as much as ten trees do."""
        if self._joined is None and len(self.trees):
            texts = self.trees.numpy().tobytes().decode().split(END_OF_BOOSTER)[:-1]
            head = texts[0].partition("tree_sizes=")[0]
            trees = (text[text.index("\nTree=") : text.index("\nend of trees")] for text in texts)
            text = f"{head}{''.join(trees)}\nend of trees\n"
            self._joined = import_lightgbm().Booster(model_str=text)
        return self._joined

    def tree_count(self) -> int:
        return self.forest().num_trees() if len(self.trees) else 0

    def logits(self, columns: np.ndarray, first_tree: int = 0) -> np.ndarray:
        """The sum of the trees from this one on."""
        if not len(columns) or first_tree == self.tree_count():
            return np.zeros(len(columns))
        return self.forest().predict(columns, first_tree, raw_score=True, **ONE_THREAD)

    def leaf_count(self) -> int:
        leaves = self.trees.numpy().tobytes().split(b"\nnum_leaves=")[1:]
        return sum(int(each.partition(b"\n")[0]) for each in leaves)

    def contributions(self, row: np.ndarray) -> tuple[float, list[float]]:
        """The starting point, and each column's SHAP value."""
        *values, start = self.forest().predict(row[None], pred_contrib=True, **ONE_THREAD)[0]
        return float(start), [*map(float, values)]


def import_lightgbm() -> Any:
    """Late, so that a machine without OpenMP can still run the other models."""
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            "LightGBM is installed but cannot be loaded. It needs the OpenMP library: on macOS "
            f"run brew install libomp, and on Debian apt install libgomp1. The cause: {error}"
        ) from None
    return lightgbm
