"""Predictions that were made elsewhere, looked up where a model would compute its scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from recsys_core.data.dataset import Catalogue
from recsys_core.readers.predictions import Predictions, context_codes
from recsys_core.scoring.scorers import Scorer
from recsys_core.splits.split import ITEM, PARTS, USER


class ScoreTable:
    """The rows that serve one part. Whatever they leave out scores NaN.

    A context column that the predictions lack makes no difference to a score.
    """

    def __init__(self, predictions: Predictions, catalogue: Catalogue, part: str) -> None:
        keys = predictions.keys
        self._scores = np.r_[np.nan, predictions.scores]
        # Lists are cut in single precision, which would make ties of scores that differ.
        by_user = pd.Series(predictions.scores).groupby(keys["user"].to_numpy())
        self._ranks = np.r_[np.nan, by_user.rank(method="dense")].astype(np.float32)
        if "part" in keys:
            keys = keys[keys["part"] == PARTS.index(part)]
        contexts = [f for f in catalogue.features if f.side == "context" and f.name in keys]
        self._contexts = [(catalogue.key_column(f), context_codes(f)) for f in contexts]
        asking = keys[["user", *(feature.name for feature in contexts)]]
        self._queries = pd.MultiIndex.from_frame(asking.drop_duplicates())
        query = self._queries.get_indexer(pd.MultiIndex.from_frame(asking))
        # Row numbers count from 1, so that 0 means none. The last query is for those not here.
        shape = (len(self._queries) + 1, len(catalogue.item_ids))
        self._rows = sparse.csr_array((keys.index + 1, (query, keys["item"])), shape)

    def rows(self, keys: np.ndarray) -> np.ndarray:
        """For each key, the number of its row in the predictions, from 1. 0 if there is none."""
        return self._rows[self._query_numbers(keys), keys[:, ITEM]]

    def score(self, keys: np.ndarray) -> np.ndarray:
        return self._scores[self.rows(keys)]

    def rank(self, keys: np.ndarray) -> np.ndarray:
        """Numbers in the order of one user's scores."""
        return self._ranks[self.rows(keys)]

    def candidates(self, queries: np.ndarray) -> sparse.csr_array:
        """[queries, items], with the numbers of `rank`."""
        own = self._rows[self._query_numbers(queries)]
        return sparse.csr_array((self._ranks[own.data], own.indices, own.indptr), own.shape)

    def list_lengths(self, queries: np.ndarray) -> np.ndarray:
        return np.diff(self._rows.indptr)[self._query_numbers(queries)]

    def _query_numbers(self, keys: np.ndarray) -> np.ndarray:
        columns = [keys[:, USER], *(codes[keys[:, column]] for column, codes in self._contexts)]
        numbers = self._queries.get_indexer(pd.MultiIndex.from_arrays(columns))
        return np.where(numbers < 0, len(self._queries), numbers)


@dataclass(frozen=True, eq=False)
class TableScorer(Scorer):
    is_thread_safe = False
    table: ScoreTable

    def scores(self, queries: np.ndarray) -> sparse.csr_array:
        return self.table.candidates(queries)

    def sizes(self, queries: np.ndarray) -> np.ndarray:
        return self.table.list_lengths(queries)
