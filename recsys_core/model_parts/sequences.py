"""Users' events in order, cut into windows for a model that predicts the next item."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from recsys_core.splits.split import UNKNOWN, USER, Rows


class Windows(NamedTuple):
    """Each is [windows, places], oldest first. Short windows end in UNKNOWN."""

    items: Tensor
    following: Tensor  # the item that came next
    weights: Tensor  # of that next event


class Sequences:
    """Ties go by lot. Left in the order of their codes, they would teach a model that order."""

    def __init__(self, events: Rows) -> None:
        clocks = events.times, events.order, np.zeros(len(events))  # all tie if there is no order
        when = np.nan_to_num(next(each for each in clocks if each is not None), nan=-np.inf)
        users = events.keys[:, USER]
        order = np.lexsort((torch.rand(len(events)).numpy(), when, users))
        self.users, self.items, when = users[order], events.items[order], when[order]
        weights = np.ones(len(order)) if events.weights is None else events.weights[order]
        self.weights = weights.astype(np.float32)
        self.ends = np.bincount(users).cumsum()[self.users]  # of each event's user
        self.has_next = np.arange(len(order)) + 1 < self.ends
        self.has_order = bool((self.has_next[:-1] & (when[1:] > when[:-1])).any())

    def latest(self, user_count: int, length: int) -> Tensor:
        """[users, length]: each user's last items, oldest first, then UNKNOWN."""
        counts = np.bincount(self.users, minlength=user_count)
        kept = counts.clip(max=length)
        return torch.from_numpy(_padded(self.items, counts.cumsum() - kept, kept, length))

    def batches(self, length: int, size: int, device: torch.device) -> list[Windows]:
        """Every step from one event to the next, once. A batch has about `size` of them."""
        steps_left = self.ends - np.arange(len(self.ends)) - 1
        is_first = np.diff(self.users, prepend=UNKNOWN) != 0
        starts = np.flatnonzero(self.has_next & (is_first | (steps_left % length == 0)))
        lengths = (steps_left[starts] - 1) % length + 1
        # Windows of like length share a batch, so that next to nothing is padding.
        order = np.argsort(lengths + torch.rand(len(starts)).double().numpy())
        edges = np.flatnonzero(np.diff((lengths[order].cumsum() - 1) // size)) + 1
        groups, found = np.split(order, edges), []
        for number in torch.randperm(len(groups) if len(order) else 0).tolist():
            first, own = starts[groups[number]], lengths[groups[number]]
            columns = (self.items, first), (self.items, first + 1), (self.weights, first + 1)
            arrays = (_padded(values, at, own, own.max()) for values, at in columns)
            found.append(Windows(*(torch.from_numpy(array).to(device) for array in arrays)))
        return found


def _padded(values: np.ndarray, starts: np.ndarray, lengths: np.ndarray, width: int) -> np.ndarray:
    places = np.arange(width)
    taken = values.take(starts[:, None] + places, mode="clip")
    return np.where(places < lengths[:, None], taken, UNKNOWN)
