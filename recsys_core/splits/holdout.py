"""Which part each event falls in, and which of the held-out ones are scored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue, Dataset, Summary
from recsys_core.errors import InputError
from recsys_core.splits.dislikes import find_dislikes
from recsys_core.splits.hashing import fingerprints
from recsys_core.splits.periods import Periods, find_periods, known_times, tenth_of
from recsys_core.splits.protocol import ORDERED_SPLITS, SEEDED_SPLITS, Protocol
from recsys_core.splits.usual_split import without_users
from recsys_core.tasks import Ranking, Task
from recsys_core.text.runs import Unscored

PART_NAMES = ("training", "validation", "test")
TRAIN, VALID, TEST = range(3)
MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Holdout:
    events: pd.DataFrame  # those that the task uses. With repeats, `pair` numbers them
    part: np.ndarray
    counts: np.ndarray  # bool: every training event, and the held-out ones that are scored
    others: pd.DataFrame  # items that users had, in rows that neither train nor are scored
    dislikes: pd.DataFrame  # with `period`, the part in whose time each falls
    left_out: dict[str, int]
    periods: Periods | None

    def of(self, part: int) -> np.ndarray:
        return (self.part == part) & self.counts

    def validates_before_test(self) -> bool:
        """For every user. Files that were given may have been drawn at random."""
        if "time" not in self.events:
            return True
        users, times = self.events["user"].to_numpy(), known_times(self.events)
        first_test = np.full(users.max() + 1, np.inf)
        np.minimum.at(first_test, users[self.part == TEST], times[self.part == TEST])
        return bool((times <= first_test[users])[self.part == VALID].all())


def usable(coded: pd.DataFrame, data: Summary, task: Task) -> np.ndarray:
    weights = _weights(coded, data)
    values = coded["rating"].to_numpy() if "rating" in coded else weights
    if values is None:
        return np.ones(len(coded), bool)
    return task.uses_rows(values, data.value_kind) & (True if weights is None else weights > 0)


def hold_out(data: Dataset, protocol: Protocol) -> Holdout:
    task, summary, events = protocol.task, data.summary, data.coded
    used = usable(events, summary, task)
    unused = Unscored.NOT_POSITIVE if task.ranks else Unscored.UNRATED
    left_out: dict[str, int] = {unused: int((~used).sum())}
    if summary.untimed_rows and protocol.split in ORDERED_SPLITS and protocol.revision:
        untimed = used & events["time"].isna().to_numpy()  # which may lie in the future
        left_out[Unscored.NO_TIME], used = int(untimed.sum()), used & ~untimed
    disliked = find_dislikes(events, summary, task)
    others = events[disliked | (~used & usable(events, summary, Ranking()))]
    dislikes = events[disliked]
    events = events if used.all() else events[used]
    events = _in_order(events, summary) if summary.is_log or summary.is_sorted else events
    events = _in_own_order(events, data.catalogue) if task.resampled else events
    periods = None
    if protocol.split == "time":
        usual = without_users(events, summary.outsized_users if protocol.revision else ())
        cutoffs = protocol.cutoff, protocol.test_cutoff
        periods = find_periods(known_times(usual), *cutoffs, protocol.fold)
        part = periods.part_of(known_times(events))
    elif protocol.split == "given":
        part = events["part"].to_numpy()
    elif not protocol.holds_out or events.empty:
        part = np.full(len(events), TRAIN, np.int8)
    elif protocol.split == "latest":
        part = _latest_parts(events, data.catalogue)
    else:
        part = _drawn_parts(events, protocol)
    dislikes = dislikes.assign(period=_period_of(dislikes, events, part, periods, protocol.split))
    counts = part <= TEST
    for reason, unscored in _unscored(events, part, summary, task).items():
        left_out[reason] = int((unscored & counts).sum())
        counts &= ~unscored
    others = pd.concat([others, events[~counts]]) if len(others) else events[~counts]
    left_out = {reason: count for reason, count in left_out.items() if count}
    found = Holdout(events, part, counts, others, dislikes, left_out, periods)
    for number, name in enumerate(PART_NAMES[: None if protocol.holds_out else 1]):
        if not found.of(number).any():
            why = "".join(f" Left out: {count:,} ({why})." for why, count in left_out.items())
            raise InputError(
                f"There are no {name} rows with this protocol ({protocol.description}): the data "
                f"has {len(data.coded):,} rows.{why} Use more data or another split."
            )
    return found


def _weights(coded: pd.DataFrame, data: Summary) -> np.ndarray | None:
    if "event" not in coded:
        return None
    return np.array(list(data.event_weights.values()), np.float32)[coded["event"]]


def _in_order(events: pd.DataFrame, data: Summary) -> pd.DataFrame:
    """By user, item and time, so that the order of the file changes nothing."""
    pairs = events["user"].to_numpy().astype(np.int64) * data.items + events["item"].to_numpy()
    keys = [known_times(events) if name == "time" else events[name] for name in _ties(events, data)]
    order = np.lexsort([*keys[::-1], pairs])
    events = events.iloc[order].reset_index(drop=True)
    if data.repeated_rows:
        events["pair"] = (np.diff(pairs[order], prepend=-1) != 0).cumsum() - 1
    if (weights := _weights(events, data)) is not None:
        events["weight"] = weights
    return events


def _ties(events: pd.DataFrame, data: Summary) -> list[str]:
    """What orders a pair's rows. Of two ratings at one time, the later in the file stands."""
    names = ["part", "time", "order"]
    if data.value_kind != "stars":
        names += ["event", "rating", *(name for name in events if name.startswith("context."))]
        names += data.purchase_columns
    return [name for name in names if name in events and data.repeated_rows]


def _in_own_order(rows: pd.DataFrame, catalogue: Catalogue) -> pd.DataFrame:
    """A click table's rows by a hash of their values, so that their order changes nothing.

    They gain `row`, their number in the data, and `unit`, which intervals resample.
    """
    hashes = np.zeros(len(rows), np.uint64)
    for feature in catalogue.features:
        values = np.array(feature.values, float if feature.is_number else object)
        hashes = hashes * MIXER + pd.util.hash_array(values)[rows[feature.name]]
    ties = [rows[name] for name in ("rating", "time", "group") if name in rows]
    order = np.lexsort([*ties, hashes])
    numbers, rows = rows.index[order] + 1, rows.iloc[order].reset_index(drop=True)
    return rows.assign(row=numbers, unit=rows.get("group", np.arange(len(rows))))


def _unscored(
    events: pd.DataFrame, part: np.ndarray, data: Summary, task: Task
) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    if task.hit_events:
        is_hit = np.isin(list(data.event_weights), task.hit_events)[events["event"]]
        found[Unscored.NOT_A_HIT] = (part != TRAIN) & ~is_hit
    if "pair" in events and task.repeat_items == "exclude":
        earliest = pd.Series(part).groupby(events["pair"]).transform("min").to_numpy()
        found[Unscored.HAD_ALREADY] = part > earliest
    return found


def _period_of(
    rows: pd.DataFrame, events: pd.DataFrame, part: np.ndarray, periods: Periods | None, split: str
) -> np.ndarray:
    """For rows that the split did not deal. Where it has no order, all are known from the start."""
    if periods:
        return periods.part_of(known_times(rows))
    if split == "given":
        return rows["part"].to_numpy()
    found = np.full(len(rows), TRAIN)
    if split in ("latest", "leave-last-out") and len(rows):
        for later in VALID, TEST:
            held_out = events[part == later]
            starts = pd.Series(_moments(held_out)).groupby(held_out["user"].to_numpy()).min()
            found[_moments(rows) >= starts.reindex(rows["user"]).to_numpy()] = later
    return found


def _moments(events: pd.DataFrame) -> np.ndarray:
    return known_times(events) if "time" in events else events["order"].to_numpy()


def _latest_parts(events: pd.DataFrame, catalogue: Catalogue) -> np.ndarray:
    """Ties go by a hash of the ids, so that the order of the file changes nothing."""
    users, times = events["user"].to_numpy(), _moments(events)
    of_user, of_item = map(fingerprints, (catalogue.user_ids, catalogue.item_ids))
    lots = pd.util.hash_array(of_user[users] ^ pd.util.hash_array(of_item)[events["item"]])
    part = _last_of_each(users, np.lexsort((lots, times)), tenth_of(np.bincount(users)))
    part[np.isinf(times)] = TRAIN
    return part


def _drawn_parts(events: pd.DataFrame, protocol: Protocol) -> np.ndarray:
    """A pair's events go together, where its first falls, unless a repeat is to be predicted."""
    by_pair = protocol.split in SEEDED_SPLITS or protocol.task.repeat_items == "exclude"
    if by_pair and "pair" in events:
        firsts = events.drop_duplicates("pair").drop(columns="pair")
        return _drawn_parts(firsts, protocol)[events["pair"]]
    if "group" in events:
        return _parts_by_group(events["group"].to_numpy(), protocol.split_seed)
    random = np.random.default_rng(protocol.split_seed)
    if protocol.split == "random":
        held = round(len(events) / 10)
        drawn = random.choice(len(events), 2 * held, replace=False)
        part = np.full(len(events), TRAIN, np.int8)
        part[drawn[:held]], part[drawn[held:]] = VALID, TEST
        return part
    users = events["user"].to_numpy()
    sizes, order = np.bincount(users), np.arange(len(users), dtype=np.int32)
    random.shuffle(order)
    if protocol.split == "per-user":
        return _last_of_each(users, order, tenth_of(sizes))
    # Ties go by lot: files are often sorted by item, which would bias "last".
    times = _moments(events)
    order = order[times[order].argsort(kind="stable")]
    part = _last_of_each(users, order, tenth_of(sizes).clip(max=1))  # none if too few rows
    part[np.isinf(times)] = TRAIN
    return part


def _parts_by_group(groups: np.ndarray, seed: int) -> np.ndarray:
    """Whole groups are drawn for validation and for the test, each up to a tenth of the rows."""
    sizes = np.bincount(groups)
    if len(sizes) < 3:
        raise InputError(
            f"A split by group needs three groups or more, and there are {len(sizes)}.",
            "group_column",
        )
    order = np.random.default_rng(seed).permutation(len(sizes))
    part, start = np.zeros(len(sizes), np.int8), 0
    for number in (1, 2):
        rows = sizes[order[start : len(sizes) - 3 + number]].cumsum()
        end = start + 1 + int(np.abs(rows - len(groups) / 10).argmin())
        part[order[start:end]], start = number, end
    return part[groups]


def _last_of_each(users: np.ndarray, order: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Each user's last `held` rows in this order are for the test, and as many before validate."""
    # User and place in one number, since sorting numbers is many times faster than argsort.
    places = users[order].astype(np.int64)
    places <<= 32
    places += np.arange(len(order), dtype=np.int32)
    places.sort()
    places &= 2**32 - 1
    counts = np.column_stack([np.bincount(users) - 2 * held, held, held])
    part = np.empty(len(users), np.int8)
    part[order[places]] = np.tile(np.arange(3, dtype=np.int8), len(held)).repeat(counts.ravel())
    return part
