"""What each user has had: how often, how lately, and at what intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from recsys_core.scoring.shortlists import sort_keys, spread
from recsys_core.splits.repeats import SAME_VISIT_SECONDS

HALF_LIVES = {"lately": 0.5, "this_season": 2, "long_run": 6}  # in horizons
LONGEST_HISTORY = 400  # that the cheap models read, so that a busy user's list comes as soon
OF_PAIR = (
    *("times", "last", "first", "interval", "due", "visits_since", "weight", "events_per_time"),
    *("share", "share_since_first", "share_of_last_few", "share_of_last_many", *HALF_LIVES),
)
OF_USER = ("visits", "items", "last", "first", "interval", "repeat_share", "visits_lately")


class Events(NamedTuple):
    users: np.ndarray
    items: np.ndarray
    ages: np.ndarray  # seconds before the moment
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Habits:
    """An item counts once in each visit. Ages are in seconds, and NaN stands for none."""

    starts: np.ndarray  # [users + 1]: where each user's pairs start
    items: np.ndarray  # [pairs]
    of_pair: np.ndarray  # float32 [pairs, OF_PAIR]
    of_user: np.ndarray  # float32 [users, OF_USER]

    @classmethod
    def of(cls, events: Events, user_count: int, horizon: float) -> Self:
        order = np.lexsort((events.ages, events.users))
        users, items, ages, weights = (each[order] for each in events)
        # Visits are counted back from each user's latest, which is 0.
        is_first = np.diff(users, prepend=-1) != 0
        opens = is_first | (np.diff(ages, prepend=0) >= min(SAME_VISIT_SECONDS, horizon / 24))
        visits = np.bincount(users[opens], minlength=user_count)
        back = opens.cumsum() - 1 - (visits.cumsum() - visits)[users]
        visits_lately = np.bincount(users[opens], 0.5 ** (ages[opens] / horizon), user_count)
        latest, earliest = np.full((2, user_count), np.nan)
        latest[users[is_first]], earliest[users[opens]] = ages[is_first], ages[opens]

        order = np.lexsort((items, users))
        users, items, ages, weights, back = (e[order] for e in (users, items, ages, weights, back))
        is_new = (np.diff(users, prepend=-1) != 0) | (np.diff(items, prepend=-1) != 0)
        event_counts = np.bincount(is_new.cumsum() - 1)
        kept = np.flatnonzero(is_new | (np.diff(back, prepend=-1) != 0))
        weights = np.maximum.reduceat(weights, kept)
        users, items, ages, back, is_new = (e[kept] for e in (users, items, ages, back, is_new))

        pair, newest = is_new.cumsum() - 1, np.flatnonzero(is_new)
        times, user = np.bincount(pair), users[newest]
        oldest = newest + times - 1
        interval = _ratio(ages[oldest] - ages[newest], times - 1)

        def share(keep: float) -> np.ndarray:
            """Of the user's visits, each counting `keep` times as much as the one after it."""
            return np.bincount(pair, keep**back) * (1 - keep) / (1 - keep ** visits[user])

        of_pair = [
            *(times, ages[newest], ages[oldest], interval, _ratio(ages[newest], interval)),
            *(back[newest], np.maximum.reduceat(weights, newest), event_counts / times),
            *(times / visits[user], times / (back[oldest] + 1), share(0.6), share(0.88)),
            *(
                np.bincount(pair, weights * 0.5 ** (ages / horizon / n))
                for n in HALF_LIVES.values()
            ),
        ]
        had = np.bincount(user, minlength=user_count)
        of_user = [
            *(visits, had, latest, earliest, _ratio(earliest - latest, visits - 1)),
            *(1 - _ratio(had, np.bincount(users, minlength=user_count)), visits_lately),
        ]
        starts = np.append(0, had.cumsum()).astype(np.int32)
        tables = (np.array(each, np.float32).T.copy() for each in (of_pair, of_user))
        habits = cls(starts, items[newest].astype(np.int32), *tables)
        habits.of_user[had == 0] = np.nan
        return habits

    def take(self, users: np.ndarray) -> "Habits":
        """A code of -1, or one that was added since, is of a user who has had nothing."""
        is_here = (users >= 0) & (users < len(self.of_user))
        users = np.where(is_here, users, 0)
        lengths = (self.starts[users + 1] - self.starts[users]) * is_here
        row, place = spread(lengths)
        pairs, starts = self.starts[users][row] + place, np.append(0, lengths.cumsum())
        of_user = np.where(is_here[:, None], self.of_user[users], np.nan)
        return Habits(starts.astype(np.int32), self.items[pairs], self.of_pair[pairs], of_user)

    @cached_property
    def users(self) -> np.ndarray:
        """[pairs]."""
        return np.arange(len(self.of_user)).repeat(np.diff(self.starts))

    def column(self, name: str) -> np.ndarray:
        return self.of_pair[:, OF_PAIR.index(name)]

    def of_pairs(self, users: np.ndarray, items: np.ndarray, item_count: int) -> np.ndarray:
        """[rows, OF_PAIR], with NaN where the user has not had the item."""
        own, wanted = self.users * item_count + self.items, users * item_count + items
        places = np.searchsorted(own, wanted)
        found = np.append(own, -1)[places] == wanted
        rows = np.full((len(wanted), len(OF_PAIR)), np.nan, np.float32)
        rows[found] = self.of_pair[places[found]]
        return rows

    def weights(self, half_life: str) -> np.ndarray:
        """[pairs]: each item's say in a user's history. The largest is 1, however old it is."""
        weights, most = (
            np.sqrt(self.column(half_life)).clip(1e-15),
            np.zeros(len(self.of_user), np.float32),
        )
        np.maximum.at(most, self.users, weights)
        return weights / most[self.users]

    def history(self, half_life: str, item_count: int) -> sparse.csr_array:
        """[users, items]: the weights of each user's weightiest items."""
        weights, lengths = self.weights(half_life), np.diff(self.starts)
        if lengths.max() <= LONGEST_HISTORY:
            return self.matrix(weights, item_count)
        order = sort_keys(self.users, weights).argsort(kind="stable")
        kept = np.sort(order[spread(lengths)[1] < LONGEST_HISTORY])
        starts = np.append(0, lengths.clip(max=LONGEST_HISTORY).cumsum()).astype(np.int32)
        return sparse.csr_array(
            (weights[kept], self.items[kept], starts), (len(lengths), item_count)
        )

    def matrix(self, values: np.ndarray, item_count: int) -> sparse.csr_array:
        """[users, items], from a value for each pair."""
        return sparse.csr_array((values, self.items, self.starts), (len(self.of_user), item_count))


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)
