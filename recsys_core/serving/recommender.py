"""A trained model that speaks in the user's own ids."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue
from recsys_core.errors import InputError, StoreError
from recsys_core.readers.sources import Source
from recsys_core.scoring.scorers import score
from recsys_core.serving import lookup
from recsys_core.serving.added_items import add_items, read_items_for
from recsys_core.serving.explanations import Explanation, explain
from recsys_core.serving.filters import Filter
from recsys_core.serving.lists import ListRules, similar_list, user_lists
from recsys_core.serving.model_file import read_model, write_model
from recsys_core.serving.new_user import basket_list, new_user_lists
from recsys_core.serving.onnx_export import is_onnx, write_onnx
from recsys_core.serving.tables import score_table
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.serving.vectors import embedding_table, vector_table
from recsys_core.serving.weights import WEIGHTS_FILE, read_weights
from recsys_core.splits.protocol import Protocol, refit_text
from recsys_core.splits.split import ITEM, Split
from recsys_core.text.finding import Finding, warn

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

        >>> top = model.refit().recommend("C1")
        """
        if self.refit_of:
            return self
        if self._refit is None:
            raise InputError(NO_ROWS)
        return self._refit()

    def with_items(self, table: Source) -> "Recommender":
        """A model that also has these items, scored by their text and features. Nothing is trained.

        This one stays as it is, and no other item's score changes. An id that the model has already
        is kept as it was, with a warning. One that only held-out rows had is listed from now on.

        Args:
            table: A DataFrame or a file, with the ids and each item column that the model uses.

        >>> import pandas as pd
        >>> model = rc.compare("shop:2000", ["fm"], features="category")["fm"]
        >>> launched = pd.DataFrame({"item": ["N1"], "category": ["Kitchen"]})
        >>> nearest = model.with_items(launched).similar_items("N1")
        """
        items, notes = read_items_for(self._trained, table)
        model, more = self._with_items(items)
        warn([*notes, *more])
        return model

    def _with_items(self, items: Catalogue) -> tuple["Recommender", list[Finding]]:
        def refit() -> Recommender:
            return self.refit()._with_items(items)[0]

        trained, notes = add_items(self._trained, items)
        return Recommender(trained, refit if self._refit else None), notes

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
        at_most: Mapping[str, int] | None = None,
    ) -> pd.DataFrame:
        """The best items, by default as they were judged: user, rank, item, title, score, fallback.

        A user with no training rows gets what most people liked, with `fallback` true. Users and
        items that only a feature table has are scored by their features, and marked `new_item`.

        Args:
            users: One id, or many.
            k: The length of each list. Every filter applies before it is cut, so it stays full.
            context: A value for each context column.
            exclude: In place of what the test left out, a user's items anywhere in the data
                ("seen"), those in the training rows and the dislikes ("training"), or "nothing".
            min_count: The training users that an item needs: by default 1 for ranking, and up to 20
                for ratings and likes, which would otherwise favour items with a few lucky ratings.
            only, without: Item ids.
            where: By item column: a value, a list of values, or a range such as "5..10".
            at_most: By item column, the most items of a list that may share a value, as in
                {"category": 2}. For "title" or another text, the most that may look alike.

        >>> model.recommend("C1", k=3, without=["P1"])["rank"].tolist()
        [1, 2, 3]
        """
        wanted = Filter(only, without, where, at_most)
        rules = ListRules(self._trained, k, exclude, min_count, wanted)
        lists = user_lists(rules, users, context)
        warn(rules.warnings)
        return lists

    def recommend_for(
        self,
        history: Any = None,
        k: int = 10,
        context: lookup.Context = None,
        *,
        basket: Any = None,
        exclude: str | None = None,
        min_count: int | None = None,
        only: Any = None,
        without: Any = None,
        where: Mapping[str, Any] | None = None,
        at_most: Mapping[str, int] | None = None,
    ) -> pd.DataFrame:
        """The best items for someone new: rank, item, title, score, fallback. No weight changes.

        Give a history or a basket. A history's own items are left out, unless the model was judged
        with repeat items. A basket's own items are never listed.
        `fallback` is true where the model could tell nothing from them. If it cannot tell which
        items go together, item kNN answers a basket, and the column `answered_by` says so.

        Args:
            history: Item ids, oldest first, or a dict of item ids and ratings. A batch is a list or
                a dict of those, or a table of user, item and any of rating, event and time.
            basket: A flat list of item ids, for the other items that go with them.
            k, context, exclude, min_count, only, without, where, at_most: As in `recommend`.

        >>> top = model.recommend_for({"P1": 5, "P2": 1})
        >>> more = model.recommend_for(basket=["P1", "P2"])
        """
        if history is not None and basket is not None:
            raise InputError("Give a history or a basket, not both.")
        wanted = Filter(only, without, where, at_most)
        rules = ListRules(self._trained, k, exclude, min_count, wanted)
        if basket is None:
            lists, notes = new_user_lists(rules, history, context)
        else:
            lists, notes = basket_list(rules, basket, context)
        warn([*rules.warnings, *notes])
        return lists

    def predict(
        self, users: Any, items: Any = None, context: lookup.Context = None
    ) -> pd.DataFrame:
        """The score of each pair: user, item, score, known_user, known_item.

        What training never saw is scored as neutral and marked.

        Args:
            users, items: As many of each, or just one of either. A model of a click table takes a
                DataFrame or a file alone. Each row gets a `score` and its count of `unseen` values.
            context: By context column, one value or one for each row. It adds `known_context`.

        >>> len(model.predict("C1", ["P1", "P2"]))
        2
        """
        if items is None and context is None:
            rows, scores = score_table(self._trained, users)
            warn(rows.warnings)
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
        keys = trained.keys(user_codes, item_codes)
        known_context = lookup.fill_context(keys, context, catalogue, trained.read_as, strict=False)
        logits = score(trained.model, keys) if len(keys) else np.zeros(0)
        frame = pd.DataFrame({"user": user_ids, "item": item_ids}, dtype="str").assign(
            score=trained.scale.predictions(logits).astype(float),
            known_user=trained.knows_users(user_codes),
            known_item=trained.knows_items(item_codes),
        )
        return frame if context is None else frame.assign(known_context=known_context)

    def similar_items(
        self,
        item: Any,
        k: int = 10,
        *,
        min_count: int | None = None,
        only: Any = None,
        without: Any = None,
        where: Mapping[str, Any] | None = None,
        at_most: Mapping[str, int] | None = None,
    ) -> pd.DataFrame:
        """The nearest items: rank, item, title, score. Rare ones, being mostly noise, are left out.

        The score is the cosine of their embeddings, or a model's weight from one to the other. An
        item that is known by its features alone can be asked about, and is marked `new_item`.
        If the model has neither, item kNN answers, and the column `answered_by` says so.

        Args:
            item: An id.
            k: The length of the list.
            min_count: The training users that an item needs: by default up to 20.
            only, without, where, at_most: As in `recommend`. `item` itself counts towards no cap.

        >>> nearest = model.similar_items("P1", k=5, without=["P2"])
        """
        wanted = Filter(only, without, where, at_most)
        nearest, notes = similar_list(self._trained, item, k, min_count, wanted)
        warn(notes)
        return nearest

    def explain(self, user: Any, item: Any, context: lookup.Context = None) -> Explanation:
        """Why an item scores as it does for a user: a `text`, and a `table` of the score's parts.

        The reranker's text gives its reasons in plain words. A model whose score has no parts
        gives the nearest items in the user's history.

        Args:
            user, item: An id of each.
            context: A value for each context column.

        >>> why = model.explain("C1", "P1").text
        """
        return explain(self._trained.for_ids(), user, item, context)

    def embeddings(self, side: str = "item") -> pd.DataFrame:
        """One row for each trained or new id, with a column for each factor. It has no biases.

        The vectors of a side's own features are added in. Two-tower gives its towers' outputs.

        Args:
            side: "item" or "user".

        >>> users = model.embeddings("user")
        """
        return embedding_table(self._trained.for_ids(), side)

    def vectors(
        self, side: str = "item", context: lookup.Context = None, *, min_count: int | None = None
    ) -> pd.DataFrame:
        """For a nearest-neighbour index: a user's inner product with an item is the score.

        That is the score before a rating is clipped or a chance is squashed.

        Args:
            side: "item" or "user".
            context: A value for each context column, which becomes part of a user's vector.
            min_count: As in `recommend`, whose items these are.

        >>> scores = model.vectors("item") @ model.vectors("user").loc["C1"]
        """
        return vector_table(self._trained.for_ids(), side, context, min_count)

    def save(self, path: str | os.PathLike[str]) -> list[Path]:
        """Write the model, with its ids, its features and who had which items. Returns the files.

        Args:
            path: A file for `load_model`, or ONNX if it ends in .onnx. Only an export is replaced.

        >>> files = model.save("model.safetensors")
        """
        if is_onnx(path := Path(path).expanduser()):
            return write_onnx(self._trained, path)
        write_model(self._trained, path)
        return [path]

    def to_onnx(self, path: str | os.PathLike[str]) -> list[Path]:
        """Write the model for `onnxruntime`, with its id tables beside it. Returns the files.

        Args:
            path: The model's own file.

        >>> files = model.to_onnx("model.onnx")
        """
        return write_onnx(self._trained, Path(path).expanduser())

    def __repr__(self) -> str:
        refit = f"; {refit_text(self.refit_of)}" if self.refit_of else ""
        return f"<Recommender {self._trained.description}{refit}>"


def load_model(
    path: str | os.PathLike[str], *, trained_until: str | date | None = None
) -> Recommender:
    """Open an exported model. It needs no store.

    Args:
        path: A file that `save` or `recsys export` wrote.
        trained_until: When its training data ended, if the file does not say: `compare` asks for
            it. A date alone means through the end of that day.

    >>> (path,) = model.save("model.safetensors")
    >>> top = rc.load_model(path).recommend("C1")
    """
    trained = read_model(Path(path).expanduser())
    if trained_until is not None:
        trained = replace(trained, origin=trained.origin.until(trained_until))
    return Recommender(trained)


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
