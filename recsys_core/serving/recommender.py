"""A trained model that speaks in the user's own ids."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.protocol import Protocol
from recsys_core.data.splits import ITEM, USER, Split
from recsys_core.errors import InputError, StoreError
from recsys_core.evaluation.evaluator import score
from recsys_core.serving import lookup
from recsys_core.serving.model_file import write_model
from recsys_core.serving.similarity import similarities
from recsys_core.serving.table_scores import score_table
from recsys_core.serving.top_k import EXCLUSIONS, Entries, best_of, top_lists
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.serving.weights import read_weights

WITHOUT_REPEATS = "This model was judged on lists that hold repeat items, and these leave them out."
NO_IDS = (
    "This model learned from a click table, which has no users or items. It scores rows: use "
    "predict(table) in Python, or `recsys predict`."
)


class Recommender:
    """A trained model. Ids are text, though 196 and 196.0 both find "196".

    A score is a rating on the data's own scale, the chance of a like, or for ranking a number
    that only orders one user's items. `context` maps context columns to a value, or to one value
    for each row. A column that is left out, or that the model was not trained with, has no effect.
    """

    def __init__(self, trained: TrainedModel) -> None:
        self._trained = trained

    def _with_ids(self) -> TrainedModel:
        if self._trained.catalogue.is_table:
            raise InputError(NO_IDS)
        return self._trained

    def recommend(
        self,
        users: Any,
        k: int = 10,
        context: lookup.Context = None,
        *,
        exclude: str | None = None,
        min_count: int | None = None,
    ) -> pd.DataFrame:
        """The best `k` items for one user or for many: user, rank, item, title, score, fallback.

        `exclude` removes the items that the user has anywhere in the data ("seen", the default for
        all but buy-again), only those in the training rows ("training"), or "nothing". An item
        needs `min_count` training users: by default 1 for ranking, and up to 20 for ratings and
        likes, which would otherwise favour items with a few lucky ratings. A user with no training
        rows gets what most people liked, with `fallback` true. Users and items that only a feature
        table has are scored by their features, and such items are marked as `new_item`.
        """
        trained, k = self._with_ids(), lookup.whole_number("k", k)
        if exclude is None:
            exclude = "nothing" if trained.model.lists_repeats else "seen"
            if exclude == "seen" and trained.scale.task.lists_repeats:
                warnings.warn(f'{WITHOUT_REPEATS} Set exclude="nothing" or "seen".', stacklevel=2)
        if exclude not in EXCLUSIONS:
            raise InputError(f"exclude must be one of {', '.join(EXCLUSIONS)}; got {exclude!r}.")
        if min_count is not None:
            min_count = lookup.whole_number("min_count", min_count)
        ids, codes = lookup.find(users, trained.catalogue.user_codes)
        queries = trained.keys(USER, codes)
        lookup.fill_context(queries, context, trained.catalogue, strict=True)
        nothing = Entries(*np.zeros((4, 0), int))
        blocks = [nothing, *top_lists(trained, queries, k, exclude, min_count)]
        entries = Entries(*map(np.concatenate, zip(*blocks, strict=True)))
        frame = as_frame(trained, entries)
        frame.insert(0, "user", pd.array(ids[entries.query], "str"))
        frame["fallback"] = ~trained.can_score_users(codes)[entries.query]
        return frame.assign(new_item=trained.is_new[entries.item]) if trained.new_items else frame

    def predict(
        self, users: Any, items: Any = None, context: lookup.Context = None
    ) -> pd.DataFrame:
        """The score of each pair: user, item, score, known_user, known_item.

        One user goes with many items, and one item with many users. What training never saw is
        scored as neutral and marked; with `context`, there is a `known_context` column too.

        A model of a click table takes one argument, a DataFrame or a file. Each row gets its
        `score`, and in `unseen` the number of its values that training never saw.
        """
        if items is None and context is None:
            rows, scores = score_table(self._trained, users)
            for warning in rows.warnings:
                warnings.warn(warning, stacklevel=2)
            return scores.set_axis(users.index) if isinstance(users, pd.DataFrame) else scores
        trained, catalogue = self._with_ids(), self._trained.catalogue
        user_ids, user_codes = lookup.find(users, catalogue.user_codes)
        item_ids, item_codes = lookup.find(items, catalogue.item_codes)
        if len(user_ids) != len(item_ids) and 1 not in (len(user_ids), len(item_ids)):
            raise InputError(
                f"There are {len(user_ids):,} users for {len(item_ids):,} items. Give as many of "
                "each, or just one of either."
            )
        user_ids, user_codes, item_ids, item_codes = np.broadcast_arrays(
            user_ids, user_codes, item_ids, item_codes
        )
        keys = trained.keys(USER, user_codes)
        keys[:, ITEM] = item_codes
        known_context = lookup.fill_context(keys, context, catalogue, strict=False)
        logits = score(trained.model, keys) if len(keys) else np.zeros(0)
        frame = pd.DataFrame({"user": user_ids, "item": item_ids}, dtype="str").assign(
            score=trained.scale.predictions(logits).astype(float),
            known_user=trained.knows_users(user_codes),
            known_item=trained.knows_items(item_codes),
        )
        return frame if context is None else frame.assign(known_context=known_context)

    def similar_items(self, item: Any, k: int = 10) -> pd.DataFrame:
        """The `k` items nearest to this one: rank, item, title, score.

        The score is the cosine of their embeddings, or a model's weight from one to the other.
        Rare items, whose embeddings are mostly noise, are not listed.
        """
        trained, k = self._with_ids(), lookup.whole_number("k", k)
        text, code = lookup.find_one(item, trained.catalogue.item_codes, "item")
        if not trained.knows_items(np.array(code)):
            raise InputError(f"The training rows have no item {text!r}.")
        others = trained.candidates(k, trained.trusted_count(k)).nonzero()[0]
        scores = np.full((1, len(trained.item_counts)), -np.inf, np.float32)
        scores[0, others] = similarities(trained.model, code, others)
        scores[0, code] = -np.inf
        return as_frame(trained, best_of(scores, k, trained.item_counts))

    def embeddings(self, side: str = "item") -> pd.DataFrame:
        """One row for each trained "item" or "user", indexed by id, with a column for each factor.

        The vectors of a side's own features are added in. Two-tower gives its towers' outputs.
        """
        if side not in ("user", "item"):
            raise InputError(f"side must be item or user; got {side!r}.")
        trained = self._with_ids()
        if side == "item":
            column, ids, knows = ITEM, trained.catalogue.item_ids, trained.knows_items
        else:
            column, ids, knows = USER, trained.catalogue.user_ids, trained.knows_users
        codes = knows(np.arange(len(ids))).nonzero()[0]
        vectors = trained.model.embed(column, codes)
        names = [f"factor_{n + 1}" for n in range(vectors.shape[1])]
        return pd.DataFrame(vectors, pd.Index(ids, name=side).take(codes), names)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file for `load_model`. It holds ids, features and who had which items."""
        write_model(self._trained, Path(path).expanduser())

    def __repr__(self) -> str:
        trained = self._trained
        if trained.catalogue.is_table:
            fields = len(trained.model.settings.features)
            return f"<Recommender {trained.key} for a click table: {fields} fields>"
        users, items = trained.history.seen.shape
        task = trained.scale.task.key
        return f"<Recommender {trained.key} for {task}: {users:,} users, {items:,} items>"


def as_frame(trained: TrainedModel, entries: Entries) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "rank": entries.rank,
            "item": pd.array(trained.item_ids[entries.item], "str"),
            "title": pd.array(trained.titles[entries.item], "str"),
            "score": entries.score.astype(float),
        }
    )


def restore(
    weights_path: Path,
    model_key: str,
    settings: Mapping[str, Any],
    protocol: Protocol,
    split: Split,
) -> Recommender:
    """The model of a finished run."""
    fitted = read_weights(weights_path)
    sizes = [len(field.index) - 1 for field in fitted.encoding.fields[: ITEM + 1]]
    expected = [len(split.catalogue.user_ids), len(split.catalogue.item_ids)]
    mismatch = StoreError(f"The weights in {weights_path} do not fit this run. Train it again.")
    if fitted.scale.task.key != protocol.task.key or sizes != expected:
        raise mismatch
    try:
        return Recommender(TrainedModel.of(model_key, settings, fitted, split))
    except RuntimeError as error:
        raise mismatch from error
