"""A new export, seen from the live model: which of its rows and ids the model has."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue, Dataset
from recsys_core.experiments.unseen_period import true_origin
from recsys_core.serving.other_codes import OtherCodes
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.holdout import usable
from recsys_core.splits.split import UNKNOWN


class Export:
    def __init__(self, live: TrainedModel, data: Dataset) -> None:
        self.live, self.data, self.ids = live, data, live.catalogue.schema.ids
        self.is_dated = data.summary.has_time and live.origin.ends is not None
        # Those that a model of this task learns from. If they are dated, the oldest come first.
        self.rows = data.coded[usable(data.coded, data.summary, live.scale.task)]
        self.is_later = np.zeros(len(self.rows), bool)
        if self.is_dated:
            origin = true_origin(data, OtherCodes(live, data.catalogue))
            self.live = replace(live, origin=origin)
            self.rows = self.rows.sort_values("time", kind="stable", na_position="first")
            self.is_later = origin.is_later(self.rows["time"].to_numpy())
        self.has_new_pair = self._has_new_pair()
        is_new = self._is_new()
        self.old_rows, self.new_rows = self.rows[~is_new], self.rows[is_new]

    @property
    def features(self) -> tuple[str, ...]:
        """Those that the model uses."""
        return self.live.model.settings.features

    @property
    def ends(self) -> float:
        return float(np.floor(self.data.coded["time"].max()))

    def codes_in_model(self, name: str) -> np.ndarray:
        """For each of the export's codes of an id or a category, the live model's."""
        own, new = (values_of(each.catalogue, name) for each in (self.live, self.data))
        return own.get_indexer(new)

    def _is_new(self) -> np.ndarray:
        """A new row need not be later: it may have no time, or the old may include pre-orders."""
        is_new = self.is_later | self.has_new_pair | (not self.is_dated and not self.ids)
        if self.is_dated and (marks := self.live.origin.marks):
            is_new &= ~(self.rows["time"].to_numpy() < marks[0])  # which is an older past
        return is_new

    def _has_new_pair(self) -> np.ndarray:
        """bool [rows]: the model lacks that user with that item. A click table has no pairs."""
        if not self.ids:
            return np.zeros(len(self.rows), bool)
        users, items = (self.codes_in_model(side)[self.rows[side]] for side in self.ids)
        if (known := (users != UNKNOWN) & (items != UNKNOWN)).any():
            known[known] = self.live.exclusions.matrix("seen")[users[known], items[known]]
        return ~known


def values_of(catalogue: Catalogue, name: str) -> pd.Index:
    features: dict[str, list[Any]] = {each.name: each.values for each in catalogue.features}
    return pd.Index((features | catalogue.ids)[name], object)
