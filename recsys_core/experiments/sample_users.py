"""One user's history beside what several runs would recommend to them."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from recsys_core.data.dataset import Summary
from recsys_core.data.schema import FieldType
from recsys_core.serving.filters import Filter
from recsys_core.serving.lists import ListRules, user_lists
from recsys_core.serving.recommender import Recommender
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import ITEM, USER, Rows, Split
from recsys_core.text.finding import Finding

LIST_LENGTH = 10
FEWEST_FOR_A_SAMPLE, FEWEST_TO_DRAW_FROM = 5, 20


@dataclass(frozen=True)
class Line:
    item: str
    title: str
    figure: str = ""
    mark: str = ""  # what the user really did with it, in the held-out rows
    hit: bool = False


@dataclass(frozen=True)
class ListOptions:
    exclude: str
    wanted: Filter = field(default_factory=Filter)

    def rules(self, model: Recommender) -> ListRules:
        return ListRules(model._trained, LIST_LENGTH, self.exclude, None, self.wanted)


@dataclass(frozen=True)
class Sample:
    user: str
    history: list[Line]  # the best-rated first
    held_out_rows: int
    lists: dict[str, list[Line]]  # by the run's label
    notes: dict[str, list[Finding]] = field(default_factory=dict)  # on each of the lists

    def overlaps(self) -> list[tuple[str, str, int]]:
        items = {label: {line.item for line in lines} for label, lines in self.lists.items()}
        return [(a, b, len(items[a] & items[b])) for a, b in itertools.combinations(items, 2)]


def draw_users(split: Split, count: int, seed: int | None = None) -> list[str]:
    """By lot, never by how well a model did. Users with more rows to show come first."""
    if not split.catalogue.schema.has(FieldType.ID):
        return []
    tested, test_rows = np.unique(split.test.keys[:, USER], return_counts=True)
    is_known = split.user_counts[tested] >= FEWEST_FOR_A_SAMPLE
    pools = tested[is_known & (test_rows >= LIST_LENGTH)], tested[is_known]
    pool = next((each for each in pools if len(each) >= FEWEST_TO_DRAW_FROM), tested)
    drawn = np.random.default_rng(seed).permutation(pool)[:count]
    return [split.catalogue.user_ids[code] for code in drawn]


def exclusion_on_test(protocol: Protocol) -> str:
    """What `recommend` must exclude for a list to be able to hold the test items."""
    return "judged" if protocol.task.ranks else "training"


def moves(now: Sequence[Line], before: Sequence[Line]) -> list[str]:
    """For each line of the list now, how far it moved."""
    places = {line.item: place for place, line in enumerate(before)}

    def mark(place: int, item: str) -> str:
        if item not in places:
            return "new"
        rise = places[item] - place
        return f"{'up' if rise > 0 else 'down'} {abs(rise)}" if rise else ""

    return [mark(place, line.item) for place, line in enumerate(now)]


def sample(
    user: str,
    models: Mapping[str, Recommender],
    split: Split,
    data: Summary,
    protocol: Protocol,
    options: ListOptions | None = None,
) -> Sample:
    options = options or ListOptions(exclusion_on_test(protocol))
    catalogue, split, task = split.catalogue, split.final, protocol.task
    liked = data.like_threshold if task.threshold is None else task.threshold
    code, rated = catalogue.user_codes.get(user, -1), data.value_kind != "none"

    def values_in(rows: Rows) -> dict[int, float]:
        own = rows.take(np.flatnonzero(rows.keys[:, USER] == code))
        return dict(zip(own.keys[:, ITEM].tolist(), own.ratings.tolist(), strict=True))

    history, held_out = values_in(split.train), values_in(split.valid) | values_in(split.test)

    def shown(value: float) -> str:
        return f"{value:g}" if rated and not np.isnan(value) else ""

    def line(item: str, title: str, score: float) -> Line:
        value = held_out.get(catalogue.item_codes.get(item, -1))
        figure = task.words.score_format.format(score)
        if value is None:
            return Line(item, title, figure, "" if item in catalogue.item_codes else "new item")
        mark = ": ".join(filter(None, ["held out", shown(value)]))
        return Line(item, title, figure, mark, bool(task.ranks or value >= np.float32(liked or 0)))

    lists, notes = {}, {}
    for label, model in models.items():
        top = user_lists(rules := options.rules(model), user)
        notes[label] = rules.warnings
        lists[label] = [line(*row) for row in top[["item", "title", "score"]].to_numpy()]
    best = sorted(
        history, key=lambda item: (-np.nan_to_num(history[item]), -split.item_counts[item])
    )
    lines = [Line(catalogue.item_ids[i], catalogue.titles[i], shown(history[i])) for i in best]
    return Sample(user, lines, len(held_out), lists, notes)
