"""Ke et al. 2017, LightGBM, on counts and out-of-fold target means."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from recsys_core.contract.abilities import OwnEmbeddings, SumsTerms
from recsys_core.contract.costs import Cost
from recsys_core.contract.model import Card, Size
from recsys_core.contract.training_data import TrainingContext
from recsys_core.evaluation.evaluator import LIVE_ROWS
from recsys_core.model_parts.boosted_trees import ONE_THREAD, BoostedTrees, import_lightgbm
from recsys_core.model_parts.target_means import FOLDS, Group, TargetMeans
from recsys_core.scoring.scorers import EveryItem, Picks, Scorer, keys_of
from recsys_core.settings import Setting, Settings
from recsys_core.training.learner import Learner

ROUNDS_PER_EPOCH = 10


class LightGBM(BoostedTrees, OwnEmbeddings, SumsTerms):
    title = "LightGBM"
    summary = "Boosted trees on counts and target means, of fields and of pairs of fields."
    equation = (
        r"\hat y = b + \sum_t \mathrm{tree}_t(\mathrm{counts}(x),\ \mathrm{target\ means}(x))"
    )
    page_card = Card(
        family="Features and context",
        plainly="asks a long series of yes-or-no questions",
        worth_trying="First, for a click table or any data with many fields.",
        diagram=(("target means", "trees"),),
        memory_advice="Use fewer features, or fewer field pairs.",
    )
    id_settings = frozenset({"factors"})  # idle on a click table
    search = {"learning_rate": (0.02, 0.2), "factors": (4, 64)}
    tasks = ("rating", "like")
    uses = frozenset(
        {"factors", "learning_rate", "bucket_size", "features", "epochs", "patience", "seed"}
    )
    defaults = {"factors": 16, "learning_rate": 0.1, "patience": 8}
    field_pairs = Setting(45, "The most pairs of fields that LightGBM is given.", 0, 5000)
    offset: Tensor

    def build(self) -> None:
        self.means = TargetMeans(self.encoding)
        self.register_buffer("offset", torch.zeros((), dtype=torch.float64))
        self._last: tuple[Tensor, np.ndarray, np.ndarray | float, int] | None = None

    def learner(self, context: TrainingContext) -> Learner:
        return BoostingLearner(self, context)

    def get_state(self) -> dict[str, Tensor]:
        return dict(self.named_buffers())  # themselves, which a checkpoint resizes

    def set_state(self, state: Mapping[str, Tensor]) -> None:
        for name in self.get_state():  # only training settles their sizes
            owner, _, own = name.rpartition(".")
            setattr(self.get_submodule(owner), own, state[name])
        self.set_trees(state["trees"])
        self._last = None

    def parameter_count(self) -> int:
        tables = self.means.means, self.means.item_vectors, self.means.tastes
        return self.leaf_count() + sum(map(torch.numel, tables))

    @classmethod
    def time_to_train(cls, size: Size, used: Mapping[str, Any]) -> Cost:
        usual = super().time_to_train(size, used)
        return usual._replace(fit=3 * usual.fit)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        most_pairs = settings.own.get("field_pairs", cls.field_pairs.default)
        pairs = min(most_pairs, math.comb(size.fields, 2))
        # For each row: its columns twice, an entry in each pair's table thrice, and the folds.
        row = 16 * size.fields + 16 * (2 + 3) * pairs + 32 * FOLDS
        return size.rows * row + 24 * size.table_rows * settings.factors

    def score(self, keys: Tensor) -> Tensor:
        """Validation asks for the same rows every epoch, and then only the new trees are run."""
        last = self._last
        if not (last and torch.equal(keys, last[0])):
            last = keys.clone(), self.means.columns(keys.numpy()), float(self.offset), 0
        keys, columns, start, done = last
        logits = start + self.logits(columns, done)
        self._last = (keys, columns, logits, self.tree_count()) if len(keys) <= LIVE_ROWS else None
        return torch.from_numpy(logits).float()

    def scorer(self) -> Scorer:
        return EveryItem(self, new_user=self._new_user)

    def _new_user(self, picks: Picks) -> np.ndarray:
        items = np.arange(self.item_count)
        targets, offset = picks.scale.targets(picks.ratings), float(self.offset)
        centred = targets - (expit(offset) if picks.scale.squashed else offset)
        keys, picked = (picks.keys(self, codes).numpy() for codes in (items, picks.items))
        return offset + self.logits(self.means.columns(keys, (picked, centred)))

    def terms_of_score(self, key: np.ndarray) -> dict[Group, float]:
        """LightGBM's SHAP values, summed over the columns of each field or pair."""
        start, values = self.contributions(self.means.columns(key[None])[0])
        terms: dict[Group, float] = {(): float(self.offset) + start}
        for group, value in zip(self.means.sources, values, strict=False):
            terms[group] = terms.get(group, 0) + value
        return terms

    @property
    def has_embeddings(self) -> bool:
        return self.means.tastes.numel() > 0

    def embed(self, side: int, codes: np.ndarray) -> np.ndarray:
        return self.means.vectors_of(side, keys_of(self, side, codes).numpy())


class BoostingLearner(Learner):
    model: LightGBM

    def __init__(self, model: LightGBM, context: TrainingContext) -> None:
        super().__init__(model, context)
        self.lightgbm, self.rows = import_lightgbm(), context.split.train
        model.offset.fill_(context.scale.neutral_logit(self.rows.ratings))
        self.logits = model.offset.repeat(len(self.rows))
        self.dataset: Any = None

    def epoch(self, number: int) -> Iterator[float]:
        model, settings, scale, done = self.model, self.model.settings, self.context.scale, 0.0
        options = model.options(objective="cross_entropy" if scale.squashed else "regression")
        if self.dataset is None:  # also on resuming, when it comes out the same again
            targets, done = scale.targets(self.rows.ratings), 0.5
            self.columns = yield from model.means.fit(
                self.rows.keys,
                targets - targets.mean(),
                settings.factors,
                model.field_pairs,
                settings.seed,
            )
            binning = options | {"seed": settings.seed}
            self.dataset = self.lightgbm.Dataset(self.columns, targets, params=binning).construct()
        self.dataset.set_init_score(self.logits.numpy())
        booster = self.lightgbm.Booster(options, self.dataset)
        for n in range(ROUNDS_PER_EPOCH):
            yield done + (1 - done) * n / ROUNDS_PER_EPOCH
            booster.update()
        model.add_trees(booster)
        self.logits += torch.from_numpy(booster.predict(self.columns, raw_score=True, **ONE_THREAD))

    def train_loss(self) -> float:
        return self.mean_loss(self.rows, self.logits.float().numpy())

    def state(self) -> dict[str, Tensor]:
        return {"logits": self.logits}
