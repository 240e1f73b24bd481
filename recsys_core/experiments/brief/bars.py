"""The brief's one chart: a bar for the best run of each model, and the baseline's last."""

from typing import NamedTuple

from recsys_core.evaluation.intervals import Interval
from recsys_core.evaluation.standings import Standing
from recsys_core.evaluation.worth import Seeds
from recsys_core.experiments.brief.cast import Cast
from recsys_core.experiments.brief.figures import score
from recsys_core.text.brief import Chart
from recsys_core.text.finding import Finding

MOST_MODELS = 5


class Bar(NamedTuple):
    name: str
    model: str
    value: float
    text: str
    gap: Interval | None  # from the baseline
    first_time: float | None = None  # the part of `value` that was new to the user


class Bars(NamedTuple):
    title: Finding | str
    bars: list[Bar]
    notes: list[Finding]


def bars(cast: Cast) -> Bars:
    runs, best = cast.challengers, dict[str, Standing]()
    for run in runs:
        best.setdefault(cast.name(run), run)
    # Whatever the text names has a bar, and so have predictions, which may be today's system.
    named = {seeds[0].id for seeds in (cast.own, cast.other) if seeds}
    best |= {cast.name(run): run for run in runs if run.ids[0] in named}
    by_claim = sorted(
        best.values(),
        key=lambda run: (run.ids[0] not in named, run not in cast.brought),
    )
    shown = [run for run in best.values() if run in by_claim[:MOST_MODELS]]
    drawn = [_bar(cast, cast.seeds(run), run.from_baseline) for run in shown]
    drawn += [_bar(cast, [cast.baseline], None)] if cast.baseline else []
    found = list(filter(None, drawn))
    notes = {
        Chart.RANGE(): any(bar.gap for bar in found),
        Chart.FIRST_TIME(**cast.nouns): any(bar.first_time for bar in found),
        Chart.BEST_OF_EACH(): len(best) < len(runs),
        Chart.MORE(runs=len(best) - MOST_MODELS): len(best) > MOST_MODELS,
    }
    title: Finding | str = cast.task.words.metric[0]
    if cast.worth:
        title = (Chart.VALUE if cast.worth.is_money else Chart.ITEMS)(**cast.nouns)
    return Bars(title, found, [note for note, holds in notes.items() if holds])


def _bar(cast: Cast, seeds: Seeds, gap: Interval | None) -> Bar | None:
    names = cast.name(seeds), cast.run(seeds).plan.model
    if not (worth := cast.worth):
        value = score(cast, seeds)
        return Bar(*names, value, cast.task.words.metric[1].format(value), gap)
    if not (total := worth.total(seeds)):
        return None
    first = worth.total(seeds, "first_time_value" if worth.is_money else "first_time")
    lead, text = worth.lead_on_baseline(seeds), worth.text(total.value)
    return Bar(*names, total.value, text, lead and lead.total, first and first.value)
