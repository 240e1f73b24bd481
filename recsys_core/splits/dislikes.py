"""Rows that say that a user does not want an item. No list offers it to them again by default."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from recsys_core.cells.column_names import plain
from recsys_core.cells.event_kinds import is_dislike
from recsys_core.data.dataset import Summary
from recsys_core.tasks import Task

OPINION = r".*(rat(e|ing)|like|thumb|vote|score|star|review|recommend|いいね|評価|评分).*"
ACTION = r".*(click|purchase|bought|buy|order|conver|watch|view|play|label|target|クリック|点击).*"


def holds_showings(data: Summary) -> bool:
    """Whether a no is a showing that led to nothing, and not a thumb down."""
    name = plain(data.notes.columns.get("rating", ""))
    if data.value_kind != "binary" or re.fullmatch(OPINION, name):
        return False
    return bool(re.fullmatch(ACTION, name) or data.repeated_rows)


def with_dislikes(task: Task, data: Summary) -> Task:
    """A task that predicts ratings trains on the low ones, which are then had like any other."""
    is_thumbs = data.value_kind == "binary" and not holds_showings(data)
    has_low_stars = data.value_kind == "stars" and task.threshold is not None
    found = {"rating": task.ranks and (is_thumbs or has_low_stars), "event": _kinds(data).any()}
    return replace(task, dislikes=tuple(column for column, holds in found.items() if holds))


def find_dislikes(coded: pd.DataFrame, data: Summary, task: Task) -> np.ndarray:
    """bool [rows]."""
    found = np.zeros(len(coded), bool)
    if "rating" in task.dislikes:
        ratings = coded["rating"].to_numpy()
        found |= ~task.uses_rows(ratings, data.value_kind) & ~np.isnan(ratings)
    if "event" in task.dislikes:
        found |= _kinds(data)[coded["event"]]
    return found


def _kinds(data: Summary) -> np.ndarray:
    """bool [kinds of event]."""
    weights = data.event_weights.items()
    return np.array([is_dislike(kind) and not weight for kind, weight in weights], bool)
