"""Why this item: the parts of a score where it has parts, else the nearest items the user had."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import torch

from recsys_core.contract.abilities import GivesReasons, Reasons, ScoreParts, SumsParts, SumsTerms
from recsys_core.contract.fast_paths import offers
from recsys_core.errors import InputError
from recsys_core.scoring.scorers import ItemToItem, score
from recsys_core.serving import lookup
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.serving.vectors import relates_items, similarities
from recsys_core.splits.split import ITEM, UNKNOWN

NEIGHBOURS = 5
MOST_TERMS = 12


@dataclass(frozen=True, eq=False)
class Explanation:
    kind: str  # terms: the table has term, kind, value; neighbours: item, title, similarity
    text: str  # the reasons in plain words, or what the table is. It may hold titles
    table: pd.DataFrame
    score: float  # as `predict` gives it


def explain(
    trained: TrainedModel, user: Any, item: Any, context: lookup.Context = None
) -> Explanation:
    user_id, user_code = lookup.find_one(user, trained.catalogue.user_codes, "user")
    item_id, item_code = lookup.find_one(item, trained.catalogue.item_codes, "item")
    if item_code == UNKNOWN:
        raise InputError(f"The data has no item {item_id!r}.")
    keys = trained.keys(np.array([user_code]), item_code, context)
    logit = score(trained.model, keys)
    shown = float(trained.scale.predictions(logit)[0])
    model, names = trained.model, partial(_field_names, trained, keys[0], user_id)
    if isinstance(model, GivesReasons):
        return _in_words(model.reasons(keys[0], trained.catalogue.titles), shown)
    if isinstance(model, SumsParts) and offers(type(model), "parts_of_score"):
        terms = _terms(model, model.parts_of_score(), keys, names(), float(logit[0]))
        if np.isclose(terms["value"].sum(), logit[0], 1e-4, 1e-4):  # or `forward` has moved on
            return _in_users_units(trained, terms, shown)
    if isinstance(model, SumsTerms):
        terms = _largest_terms(model.terms_of_score(keys[0]), names())
        return _in_users_units(trained, terms, shown)
    return _neighbours(trained, user_code, item_code, shown)


def _in_words(reasons: Reasons, shown: float) -> Explanation:
    terms = [(str(name), "bias", value) for name, value in reasons.parts.items()]
    start = [("Starting point", "start", reasons.start)] if terms else []
    table = pd.DataFrame([*start, *terms], columns=["term", "kind", "value"])
    return Explanation("terms", " ".join(map(str, reasons.sentences)), table, shown)


def _field_names(trained: TrainedModel, key: np.ndarray, user_id: str) -> list[str]:
    features = {feature.name: feature for feature in trained.catalogue.features}
    names = [f"User {user_id}", trained.titles[key[ITEM]]]
    for field in trained.model.encoding.fields[ITEM + 1 :]:
        feature = features[field.name]
        value = feature.values[key[field.key_column]]
        text = f"{value:g}" if isinstance(value, float) else str(value).replace("|", ", ")
        names.append(f"{feature.column}: {text}")
    return names


def _terms(
    model: Any, parts: ScoreParts, keys: np.ndarray, names: list[str], logit: float
) -> pd.DataFrame:
    """On the model's own scale. Fields unknown for this row add nothing, and are left out."""
    index, weight = model.slots(torch.from_numpy(keys))
    vectors = model.gather(index, weight).vectors[0].double().numpy()
    field_of_slot = model.encoding.field_of_slot
    biases = np.bincount(field_of_slot, (model.biases[index] * weight)[0].numpy())
    active = np.bincount(field_of_slot, weight[0].abs().numpy()).nonzero()[0]
    terms = [("Starting point", "start", float(model.offset))]
    terms += [(names[field], "bias", biases[field]) for field in active]
    if parts.pairs:
        pairs = [
            (f"{names[a]} × {names[b]}", "pair", vectors[a] @ vectors[b])
            for a, b in combinations(active, 2)
        ]
        terms += sorted(pairs, key=lambda term: -abs(term[2]))
    if parts.rest:
        terms.append((parts.rest, "layers", logit - sum(value for *_, value in terms)))
    return pd.DataFrame(terms, columns=["term", "kind", "value"])


def _largest_terms(by_fields: dict[tuple[int, ...], float], names: list[str]) -> pd.DataFrame:
    terms = [
        (" × ".join(names[n] for n in fields), "pair" if len(fields) > 1 else "bias", value)
        for fields, value in sorted(by_fields.items(), key=lambda term: -abs(term[1]))
        if fields and value
    ]
    if len(rest := terms[MOST_TERMS:]) > 1:
        terms[MOST_TERMS:] = [(f"{len(rest)} smaller terms", "rest", sum(t[2] for t in rest))]
    start = ("Starting point", "start", by_fields[()])
    return pd.DataFrame([start, *terms], columns=["term", "kind", "value"])


def _in_users_units(trained: TrainedModel, terms: pd.DataFrame, shown: float) -> Explanation:
    scale = trained.scale
    whole = "the predicted rating" if scale.is_linear else scale.task.words.logit
    if scale.is_linear:
        terms["value"] *= scale.unit
        terms.loc[0, "value"] += scale.origin
        if not scale.low < shown < scale.high:
            terms.loc[len(terms)] = ["Kept within the scale", "limit", shown - terms["value"].sum()]
    return Explanation("terms", f"These terms add up to {whole}.", terms, shown)


def _neighbours(trained: TrainedModel, user: int, item: int, shown: float) -> Explanation:
    had, likeness, model = np.zeros(0, int), np.zeros(0), trained.model
    if (note := model.page_card.score_note) or not relates_items(trained):
        text = note.format(shown) or "This model does not say why it gives a score."
    elif not trained.knows_users(np.array(user)):
        text = "This user has no training rows, so there is no history to compare it with."
    elif not trained.can_score_items(np.array(item)):
        text = "This item has no training rows, so there is nothing to compare."
    else:
        had = model.history.matrix[[user]].indices
        if isinstance(trained.scorer, ItemToItem):
            counts = trained.scorer.had[[user]].data
            added = counts * trained.scorer.weights(had, np.array([item]))[:, 0]
            had, likeness = had[added != 0], added[added != 0]
            text = "The items in this user's history that add most to the score."
            if not len(had):
                text = "The model links no item in this user's history to this one."
        else:
            had = had[had != item]
            likeness = similarities(trained, item, had)
            text = (
                "The nearest items in this user's history, by the model's embeddings. They "
                "show a likeness, and are not parts of the score."
            )
    nearest = np.argsort(-likeness, kind="stable")[:NEIGHBOURS]
    items = had[nearest]
    table = pd.DataFrame(
        {"item": trained.item_ids[items], "title": trained.titles[items]}, dtype="str"
    ).assign(similarity=likeness[nearest].astype(float))
    return Explanation("neighbours", text, table, shown)
