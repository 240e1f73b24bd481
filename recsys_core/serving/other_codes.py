"""A trained model, asked in the codes of another data set than its own."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from recsys_core.data.dataset import Catalogue, Feature
from recsys_core.scoring.lists import Entries, Lister
from recsys_core.scoring.scorers import Scorer, score
from recsys_core.serving import lookup
from recsys_core.serving.filters import Filter
from recsys_core.serving.lists import ListRules
from recsys_core.serving.tables import score_table
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.splits.split import ITEM, UNKNOWN, USER
from recsys_core.text.finding import Finding


@dataclass(frozen=True, eq=False)
class OtherCodes(Scorer):
    """Keys, queries and answers are in the codes of `catalogue`. Ids are found as in serving."""

    is_thread_safe = False
    trained: TrainedModel
    catalogue: Catalogue

    @cached_property
    def users(self) -> np.ndarray:
        """The model's code for each of the data's, or UNKNOWN."""
        return lookup.find(self.catalogue.user_ids, self.trained.catalogue.user_codes)[1]

    @cached_property
    def items(self) -> np.ndarray:
        return lookup.find(self.catalogue.item_ids, self.trained.catalogue.item_codes)[1]

    @cached_property
    def contexts(self) -> dict[str, Feature | None]:
        """By each context column that the model uses, the data's own."""
        theirs = [feature for feature in self.catalogue.features if feature.side == "context"]
        own, used = self.trained.catalogue.features, self.trained.model.settings.features
        columns = (f.column for f in own if f.side == "context" and f.name in used)
        return {column: lookup.feature_called(column, theirs) for column in columns}

    def predictions(self, keys: np.ndarray) -> tuple[np.ndarray, list[Finding]]:
        """What `predict` gives, and its warnings."""
        trained = self.trained
        if not trained.scale.task.resampled:
            return trained.scale.predictions(score(trained.model, self._keys(keys))), []
        columns = {
            each.column: pd.Series(each.values).array.take(keys[:, self.catalogue.key_column(each)])
            for each in self.catalogue.features
        }
        rows, scores = score_table(trained, pd.DataFrame(columns))
        return scores["score"].to_numpy(np.float32), rows.warnings

    def lists(self, queries: np.ndarray, k: int, excluded: sparse.csr_array) -> Entries:
        """What `recommend` gives, if these pairs are left out too before a list is cut.

        An item that the data lacks has no entry, and its place stays empty.
        """
        trained, asked = self.trained, self._keys(queries)
        known, count = trained.can_score_users(asked[:, USER]), len(trained.catalogue.user_ids)
        # Users whom it lacks get codes after its own, as they have exclusions too.
        codes = np.where(self.users == UNKNOWN, count + np.arange(len(self.users)), self.users)
        asked[:, USER] = codes[queries[:, USER]]
        users, items = excluded.nonzero()
        users, items = codes[users], self.items[items]
        pairs, own = (users[items != UNKNOWN], items[items != UNKNOWN]), self._own_exclusions()
        own.resize(count + len(self.users), own.shape[1])
        both = own + sparse.csr_array((np.ones(len(pairs[0]), bool), pairs), own.shape)
        rules = ListRules(trained, k, None, None, Filter())
        found = Lister(trained.scorer, rules.cut, both, rules.logits_for_anyone).lists(asked, known)
        theirs = np.full(own.shape[1], UNKNOWN)
        theirs[self.items[self.items != UNKNOWN]] = np.flatnonzero(self.items != UNKNOWN)
        return found._replace(item=theirs[found.item]).take(theirs[found.item] != UNKNOWN)

    def pair_scores(self, keys: np.ndarray) -> np.ndarray:
        """Those by which its lists are ordered. An item that it cannot list has -inf."""
        trained, own = self.trained, self._keys(keys)
        fallback = trained.logits_for_anyone[own[:, ITEM]]
        known = trained.can_score_users(own[:, USER])
        scores = np.where(known, score(trained.model, own), fallback)
        return np.where(np.append(trained.listable(), False)[own[:, ITEM]], scores, -np.inf)

    def scores_among(self, queries: np.ndarray, items: np.ndarray) -> np.ndarray:
        trained, asked, own = self.trained, self._keys(queries), self.items[items]
        known, has = trained.can_score_users(asked[:, USER]), own != UNKNOWN
        scores = np.full((len(queries), len(items)), -np.inf, np.float32)
        if known.any() and has.any():
            scores[np.ix_(known, has)] = trained.scorer.scores_among(asked[known], own[has])
        return scores

    def _own_exclusions(self) -> sparse.csr_array:
        own = self.trained.exclusions
        if own.before_test is own.held_out:  # an older file, whose test rows are among these
            own = replace(own, before_test=own.disliked, _sums={})
        return own.matrix("judged").copy()

    def _keys(self, keys: np.ndarray) -> np.ndarray:
        own = self.trained.keys(self.users[keys[:, USER]], self.items[keys[:, ITEM]])
        for column, by_value in self._context_keys:
            own[:, ITEM + 1 :] = np.maximum(own[:, ITEM + 1 :], by_value[keys[:, column]])
        return own

    @cached_property
    def _context_keys(self) -> list[tuple[int, np.ndarray]]:
        """For each of the data's columns: its place, and the model's contexts for each value."""
        trained, found = self.trained, []
        for column, feature in self.contexts.items():
            if feature:
                keys = trained.keys(np.zeros(len(feature.values), int))
                given = {column: feature.values}
                lookup.fill_context(keys, given, trained.catalogue, trained.read_as, strict=False)
                found.append((self.catalogue.key_column(feature), keys[:, ITEM + 1 :]))
        return found
