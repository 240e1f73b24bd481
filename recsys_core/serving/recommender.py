"""A trained model that speaks in the user's own ids."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.errors import InputError, StoreError
from recsys_core.scoring.lists import Cut
from recsys_core.scoring.scorers import score
from recsys_core.serving import lookup
from recsys_core.serving.filters import Filter
from recsys_core.serving.lists import ListRules, as_frame, user_lists
from recsys_core.serving.new_user import new_user_lists
from recsys_core.serving.onnx_export import write_onnx
from recsys_core.serving.saving import save_model
from recsys_core.serving.table_scores import score_table
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.serving.vectors import embedding_table, similarities, vector_table
from recsys_core.serving.weights import WEIGHTS_FILE, read_weights
from recsys_core.splits.protocol import Protocol, refit_text
from recsys_core.splits.split import ITEM, USER, Split

NO_ROWS = (
    "A model file does not hold the rows that a refit trains on. Refit the run that it came from: "
    "result[model].refit() in Python, or `recsys export RUN`."
)


class Recommender:
    """A trained model. Ids are text, though 196 and 196.0 both find "196".

    A score is a rating on the data's own scale, the chance of a like, or for ranking a number
    that only orders one user's items. `context` maps context columns to a value, or to one value
    for each row. A column that is left out, or that the model was not trained with, has no effect.
    """

    def __init__(
        self, trained: TrainedModel, refit: Callable[[], "Recommender"] | None = None
    ) -> None:
        self._trained, self._refit = trained, refit

    @property
    def refit_of(self) -> str | None:
        """For a refitted model, which has no test figures: the id of the run that earned them."""
        return self._trained.refit_of

    def refit(self) -> "Recommender":
        """The same configuration, trained on every row for the epochs that validation chose.

        It is stored as a run of its own, so asking again trains nothing.
        """
        if self.refit_of:
            return self
        if self._refit is None:
            raise InputError(NO_ROWS)
        return self._refit()

    def recommend(
        self,
        users: Any,
        k: int = 10,
        context: lookup.Context = None,
        *,
        exclude: str | None = None,
        min_count: int | None = None,
        only: Any = None,
        without: Any = None,
        where: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """The best `k` items for one user or for many: user, rank, item, title, score, fallback.

        By default these are the lists that were judged. They hold repeat items if those counted,
        and otherwise leave out what the model has seen of the user. They hold no dislike. `exclude`
        removes instead the items that the user has anywhere in the data ("seen"), only those in
        the training rows and the dislikes ("training"), or "nothing".

        `only` and `without` take item ids. `where` maps item columns to a value, a list of values
        or a range such as "5..10". All apply before the list is cut, so it stays full.

        An item needs `min_count` training users: by default 1 for ranking, and up to 20 for
        ratings and likes, which would otherwise favour items with a few lucky ratings. A user with
        no training rows gets what most people liked, with `fallback` true. Users and items that
        only a feature table has are scored by their features; such items are marked `new_item`.
        """
        rules = ListRules(
            self._trained.for_ids(), k, exclude, min_count, Filter(only, without, where)
        )
        _warn(rules.warnings)
        return user_lists(rules, users, context)

    def recommend_for(
        self,
        history: Any,
        k: int = 10,
        context: lookup.Context = None,
        *,
        exclude: str | None = None,
        min_count: int | None = None,
        only: Any = None,
        without: Any = None,
        where: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """The best `k` items for someone new: rank, item, title, score, fallback.

        `history` is a list of item ids, oldest first, or a dict of item ids and ratings. A batch is
        a list or a dict of those, or a table of user, item and any of rating, event and time; its
        lists have a `user` column. No weight of the model changes.

        The other arguments are those of `recommend`. The history's own items are left out, unless
        the model was judged with repeat items. `fallback` is true where the model could tell
        nothing from a history, and the list is what most people liked.
        """
        rules = ListRules(
            self._trained.for_ids(), k, exclude, min_count, Filter(only, without, where)
        )
        lists, notes = new_user_lists(rules, history, context)
        _warn([*rules.warnings, *notes])
        return lists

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
            _warn(rows.warnings)
            return scores.set_axis(users.index) if isinstance(users, pd.DataFrame) else scores
        trained, catalogue = self._trained.for_ids(), self._trained.catalogue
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
        known_context = lookup.fill_context(keys, context, catalogue, trained.read_as, strict=False)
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
        trained, k = self._trained.for_ids(), lookup.whole_number("k", k)
        text, code = lookup.find_one(item, trained.catalogue.item_codes, "item")
        if not trained.knows_items(np.array(code)):
            raise InputError(f"The training rows have no item {text!r}.")
        scores = similarities(trained, code, np.arange(trained.model.item_count))
        scores[code] = -np.inf
        cut = Cut(k, trained.candidates(k, trained.trusted_count(k)), trained.ties)
        return as_frame(trained, cut(scores[None]))

    def embeddings(self, side: str = "item") -> pd.DataFrame:
        """One row for each trained "item" or "user", indexed by id, with a column for each factor.

        The vectors of a side's own features are added in. Two-tower gives its towers' outputs.
        Biases are left out: see `vectors`.
        """
        return embedding_table(self._trained.for_ids(), side)

    def vectors(
        self, side: str = "item", context: lookup.Context = None, *, min_count: int | None = None
    ) -> pd.DataFrame:
        """For a nearest-neighbour index: a user's inner product with an item is the score.

        That is the score before a rating is clipped or a chance is squashed. The items are those
        that `recommend` may list with this `min_count`. `context` is part of a user's vector.
        """
        return vector_table(self._trained.for_ids(), side, context, min_count)

    def save(self, path: str | os.PathLike[str]) -> list[Path]:
        """Write one file for `load_model`, or ONNX if the name ends in .onnx. Returns the files.

        They hold ids, features and who had which items. Only an earlier export is replaced.
        """
        return save_model(self._trained, Path(path).expanduser())

    def to_onnx(self, path: str | os.PathLike[str]) -> list[Path]:
        """Write the model for `onnxruntime`, with its id tables beside it. Returns the files."""
        return write_onnx(self._trained, Path(path).expanduser())

    def __repr__(self) -> str:
        refit = f"; {refit_text(self.refit_of)}" if self.refit_of else ""
        return f"<Recommender {self._trained.description}{refit}>"


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


def restore(
    weights_path: Path,
    model_key: str,
    settings: Mapping[str, Any],
    protocol: Protocol,
    split: Split,
    refit: Callable[[], Recommender] | None = None,
    **about: Any,
) -> Recommender:
    """The model of a finished run. `about` has what its split does not tell."""
    fitted = read_weights(weights_path)
    sizes = [len(field.index) - 1 for field in fitted.encoding.fields[: ITEM + 1]]
    expected = [len(split.catalogue.user_ids), len(split.catalogue.item_ids)]
    advice = WEIGHTS_FILE.advice(Path(weights_path))
    mismatch = StoreError(f"The weights in {weights_path} do not fit this run. {advice}")
    if fitted.scale.task.key != protocol.task.key or sizes != expected:
        raise mismatch
    try:
        trained = TrainedModel.of(model_key, settings, fitted, split)
    except RuntimeError as error:
        raise mismatch from error
    return Recommender(replace(trained, **about), refit)
