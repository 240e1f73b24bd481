"""Whether an export's answers, numbers and item table still mean what they did.

The live model is judged by them, and so would seem to be the one at fault.
"""

from collections.abc import Iterator

import numpy as np

from recsys_core.data.dataset import Catalogue, Feature
from recsys_core.retraining.checks.margins import COLLAPSE, FAR, FEWEST_TO_DOUBT, has_collapsed
from recsys_core.retraining.export import Export
from recsys_core.serving.lookup import feature_called
from recsys_core.serving.other_codes import OtherCodes
from recsys_core.text.finding import Finding
from recsys_core.text.retraining import Fault

SAMPLE_ROWS = 20_000
SPREADS = 2  # standard deviations of the old ratings
BEYOND_CHANCE = 4  # standard errors


def faults(export: Export) -> Iterator[Finding]:
    if "rating" in export.rows:
        yield from [*_other_scale(export)] or [*_reversed(export)] or _other_answers(export)
    yield from _other_units(export)
    yield from _other_items(export.live.catalogue, export.data.catalogue)


def _other_scale(export: Export) -> Iterator[Finding]:
    summary, top = export.data.summary, export.live.ratings.high
    is_rated = summary.value_kind == "stars" and top > 0
    if is_rated and not top / FAR <= summary.rating_range[1] <= top * FAR:
        yield Fault.OTHER_SCALE(top=summary.rating_range[1], before=top)


def _reversed(export: Export) -> Iterator[Finding]:
    """A model agrees with the rows that it learned from."""
    live, rows = export.live, export.rows[~export.is_later]
    rows = rows[:: 1 + len(rows) // SAMPLE_ROWS]
    if live.scale.task.ranks or len(rows) < FEWEST_TO_DOUBT:
        return
    keys = rows[export.data.catalogue.key_columns].to_numpy(np.int32)
    scores = OtherCodes(live, export.data.catalogue).predictions(keys)[0]
    answers = live.scale.task.targets(rows["rating"].to_numpy())
    varies = np.ptp(scores) and np.ptp(answers)
    if varies and np.corrcoef(scores, answers)[0, 1] < -BEYOND_CHANCE / np.sqrt(len(rows)):
        yield Fault.REVERSED()


def _other_answers(export: Export) -> Iterator[Finding]:
    task, rows = export.live.scale.task, (export.old_rows, export.new_rows)
    old, new = (task.targets(each["rating"].to_numpy()) for each in rows)
    # One user may well dislike a hundred things in an evening.
    count = export.new_rows["user"].nunique() if export.ids else len(new)
    if task.ranks or not len(old) or count < FEWEST_TO_DOUBT:
        return
    mean, usual = new.mean(), old.mean()
    if not task.has_classes:
        if abs(mean - usual) > SPREADS * old.std():
            yield Fault.OTHER_MEAN(mean=mean, usual=usual)
    elif has_collapsed(mean, usual, count) or has_collapsed(1 - mean, 1 - usual, count):
        yield Fault.ONE_SIDED(share=mean, usual=usual, yes=task.words.yes)


def _other_units(export: Export) -> Iterator[Finding]:
    """As for a price in cents. Callers would go on sending the old unit."""
    for own in (each for each in export.live.catalogue.features if each.is_number):
        new = next((f for f in export.data.catalogue.features if f.name == own.name), None)
        if new and new.is_number and (own.side == "item" or own.name in export.features):
            size, before = _usual_size(new), _usual_size(own)
            if min(size, before) > 0 and not before / COLLAPSE <= size <= before * COLLAPSE:
                yield Fault.OTHER_UNIT(column=own.column, size=size, before=before)


def _usual_size(feature: Feature) -> float:
    sizes = np.abs(np.array(feature.values, float))
    return float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 0.0


def _other_items(before: Catalogue, now: Catalogue) -> Iterator[Finding]:
    """Callers filter on the columns and show the titles, whether or not the model uses them."""
    own, new = ([f for f in each.features if f.side == "item"] for each in (before, now))
    if lost := [f.column for f in own if not f.is_text and not feature_called(f.column, new)]:
        yield Fault.LOST_COLUMNS(columns=lost)
    # An item with no title is shown by its id.
    titles = {
        i: title for i, title in zip(before.item_ids, before.titles, strict=True) if i != title
    }
    others = set(titles.values())
    pairs = [(i, t) for i, t in zip(now.item_ids, now.titles, strict=True) if i in titles]
    wrong = sum(
        title != titles[item] and (title == item or title in others) for item, title in pairs
    )
    if wrong > len(pairs) / 2:
        yield Fault.LOST_TITLES(lost=wrong, of=len(pairs))
