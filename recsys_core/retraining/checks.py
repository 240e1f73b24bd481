"""Whether a new export looks broken, beside what the live model knows of the old one."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue, Dataset
from recsys_core.data.feature_choice import column_of
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.holdout import usable
from recsys_core.splits.periods import date_text, seconds
from recsys_core.splits.split import UNKNOWN
from recsys_core.text.finding import Finding
from recsys_core.text.retraining import Fault, Retrained

# Of the old rows, and of the old pairs. A rolling window and deleted accounts stay above it.
LEAST_SHARE_KEPT = 0.9
# New rows are in doubt if their ids are known to the model this many times less often than usual.
COLLAPSE = 5
FEWEST_TO_DOUBT = 10


class Export:
    """A new export, seen from the live model."""

    def __init__(self, live: TrainedModel, data: Dataset) -> None:
        self.live, self.data = live, data
        rows = data.coded[usable(data.coded, data.summary, live.scale.task)]
        self.is_dated = data.summary.has_time and live.origin.ends is not None
        # Those that a model of this task learns from, oldest first.
        self.rows = (
            rows.sort_values("time", kind="stable", na_position="first") if self.is_dated else rows
        )
        self.is_later = np.zeros(len(rows), bool)
        if self.is_dated and (start := live.origin.first_unseen):
            self.is_later = (self.rows["time"] >= seconds(start)).to_numpy()

    def faults(self) -> list[Finding]:
        changed_ids = [*self._other_pairs()] or [*self._strangers()]
        return [*self._fewer_rows(), *changed_ids, *self._nothing_new(), *self._lost_titles()]

    def _fewer_rows(self) -> Iterator[Finding]:
        # A file that lacks the count had at least a row for each pair.
        before = self.live.origin.rows or self.live.exclusions.matrix("seen").nnz
        if self.data.summary.rows < LEAST_SHARE_KEPT * before:
            yield Fault.FEWER_ROWS(rows=self.data.summary.rows, before=before)

    def _nothing_new(self) -> Iterator[Finding]:
        origin, summary = self.live.origin, self.data.summary
        if self._ids:  # rows that are written twice are not new
            has_more = not self._old_pairs["is_known"].all()
        else:
            has_more = summary.rows > (origin.rows or 0) or not (
                self.is_dated or summary.key == origin.data
            )
        if has_more or self.is_later.any():
            return
        if self.is_dated:
            ends = date_text(np.floor(self.data.coded["time"].max()))
            yield Fault.NO_LATER_ROWS(ends=ends, trained_until=origin.trained_until)
        else:
            yield Fault.NO_NEW_ROWS()

    def _other_pairs(self) -> Iterator[Finding]:
        """The past does not change. This also finds ids that were handed out anew."""
        if not self._ids:
            return
        pairs = self._old_pairs
        # The export may start earlier or later than the old one did.
        most = min(len(pairs), self.live.exclusions.matrix("seen").nnz)
        if most < FEWEST_TO_DOUBT or (known := pairs["is_known"].sum()) >= LEAST_SHARE_KEPT * most:
            return
        lost = pairs[~pairs["is_known"]]
        strange = {side: lost[side][self._known(side)[lost[side]] == UNKNOWN] for side in self._ids}
        side = max(strange, key=lambda each: len(strange[each]))
        if len(strange[side]) < len(lost) / 2:
            yield Fault.OTHER_PAIRS(share=known / most)
        else:
            yield Fault.OTHER_IDS(share=known / most, ids=self._examples(side, strange[side]))

    def _strangers(self) -> Iterator[Finding]:
        """Ids that changed with the new rows. How many newcomers are usual depends on the data."""
        is_new = self.is_later if self.is_dated else np.full(len(self.rows), not self._ids)
        old, new = self.rows[~is_new], self.rows[is_new]
        usual = old if len(old) >= 2 * len(new) else self.rows
        if not (count := min(len(new), len(usual) // 2)):
            return
        used = {*self._ids, *self.live.model.settings.features}
        for name in (each for each in self.data.catalogue.schema.identifiers if each in used):
            codes, lately = usual[name].to_numpy(), new[name][-count:]
            usual_share = np.isin(pd.unique(codes[-count:]), codes[:-count]).mean()
            is_known = self._known(name)[pd.unique(lately)] != UNKNOWN
            expected = usual_share * len(is_known)
            if expected >= FEWEST_TO_DOUBT and is_known.sum() < expected / COLLAPSE:
                ids = self._examples(name, lately[self._known(name)[lately] == UNKNOWN])
                yield Fault.STRANGERS(share=is_known.mean(), usual=usual_share, ids=ids)

    def _lost_titles(self) -> Iterator[Finding]:
        """As when the item table is cut short. An item with no title is shown by its id."""
        before, now = (_titled(each.catalogue) for each in (self.live, self.data))
        still_here = before & self.data.catalogue.item_codes.keys()
        if (lost := len(still_here - now)) > len(still_here) / 2:
            yield Fault.LOST_TITLES(lost=lost, of=len(still_here))

    @cached_property
    def _ids(self) -> list[str]:
        return self.live.catalogue.schema.ids

    @cached_property
    def _old_pairs(self) -> pd.DataFrame:
        """Each user and item of the rows that are not later, and whether the model has the pair."""
        pairs = self.rows.loc[~self.is_later, self._ids].drop_duplicates()
        users, items = (self._known(side)[pairs[side]] for side in self._ids)
        if (is_known := (users != UNKNOWN) & (items != UNKNOWN)).any():
            is_known[is_known] = self.live.exclusions.matrix("seen")[
                users[is_known], items[is_known]
            ]
        return pairs.assign(is_known=is_known)

    def _known(self, name: str) -> np.ndarray:
        """For each of the export's codes, the live model's."""
        return _values(self.live.catalogue, name).get_indexer(_values(self.data.catalogue, name))

    def _examples(self, name: str, strange: pd.Series) -> Finding:
        """The commonest id that the model lacks, beside one of its own that the rows now lack."""
        own, new = _values(self.live.catalogue, name), _values(self.data.catalogue, name)
        gone = own.difference(new, sort=False)
        before = (gone if len(gone) else own).dropna()[0]
        return Retrained.EXAMPLES(
            name=column_of(name) or name, now=new[strange.mode()[0]], before=before
        )


def _values(catalogue: Catalogue, name: str) -> pd.Index:
    features: dict[str, list[Any]] = {each.name: each.values for each in catalogue.features}
    return pd.Index((features | catalogue.ids)[name], object)


def _titled(catalogue: Catalogue) -> set[str]:
    pairs = zip(catalogue.item_ids, catalogue.titles, strict=True)
    return {item for item, title in pairs if title != item}
