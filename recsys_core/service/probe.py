"""Trial requests, which a model must answer before it serves. They also fill its caches."""

import numpy as np

from recsys_core.data.feature_choice import column_of
from recsys_core.errors import InputError, PluginError
from recsys_core.service import answers
from recsys_core.service.answers import Json, Steps, advance
from recsys_core.service.edition import Edition
from recsys_core.splits.protocol import EXCLUSIONS

FEW = 3


class NoScoreError(Exception):
    """Every score is NaN or infinite."""


def probe(edition: Edition) -> None:
    """Raises whatever the model does."""
    if not edition.trained.lists_items:
        (row,) = _finished(answers.predict(edition, {"rows": [blank_row(edition)]}))["rows"]
        if row["score"] is None:
            raise NoScoreError
        return
    trained = edition.trained
    busiest = np.argsort(-np.diff(trained.history.seen.indptr), kind="stable")[:FEW]
    user, *_ = users = [trained.catalogue.user_ids[code] for code in busiest]
    items = [trained.catalogue.item_ids[code] for code in trained.ties.items[:FEW]]
    everything = {"users": users, "exclude": "nothing", "min_count": 1}
    lists = _finished(answers.recommend(edition, everything))["lists"]
    if all(item["score"] is None for each in lists for item in each["items"]):
        raise NoScoreError
    caps = {feature.column: 1 for feature in trained.cap_columns.usable}
    trials = [{"user": user, "exclude": exclude} for exclude in EXCLUSIONS]
    trials += [{"user": user, "at_most": caps}, {"history": items}, {"basket": items}]
    steps = [answers.recommend(edition, trial) for trial in trials]
    for each in *steps, answers.similar(edition, {"item": items[0]}):
        try:
            _finished(each)
        except InputError as error:  # an older file of a simple rule has no similar items
            if isinstance(error, PluginError):
                raise
    _ = trained.item_columns  # for `where`


def blank_row(edition: Edition) -> Json:
    return {column_of(field.name): None for field in edition.trained.model.encoding.inputs}


def _finished(steps: Steps) -> Json:
    while (answer := advance(steps)) is None:
        pass
    return answer
