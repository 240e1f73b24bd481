"""What the run is worth, and how its lists look."""

import math
from collections.abc import Iterator

from recsys_core.evaluation.looks import LOOKS, NON_PRODUCTS
from recsys_core.evaluation.standings import measurement
from recsys_core.evaluation.worth import Seeds, Worth, why_unclear
from recsys_core.experiments.brief.cast import Cast
from recsys_core.metrics import direction
from recsys_core.text.brief import Counted, Look, Score
from recsys_core.text.finding import Finding

Findings = Iterator[Finding]
SHARES = {
    "look_alikes": Look.LOOK_ALIKES,
    "best_sellers": Look.BEST_SELLERS,
    "coverage": Look.COVERAGE,
}


def worth(cast: Cast) -> Findings:
    if cast.worth:
        yield Counted.HOW(k=cast.task.k, **cast.nouns)
        if cast.worth.is_money and not cast.board.data.currency:
            columns = cast.board.data.notes.columns  # which may be in cents
            yield Counted.OWN_UNIT(column=columns.get("amount") or columns["price"])
        if kinds := cast.board.data.purchase_kinds:
            yield Counted.KINDS(kinds=kinds)
        yield from cast.worth.account(cast.name)
        yield from _against_brought(cast, cast.worth)
    elif cast.own:
        yield from _scores(cast)


def _against_brought(cast: Cast, found: Worth) -> Findings:
    """The best of the predictions that were brought in, which may well be today's system."""
    brought = cast.seeds(cast.brought[0]) if cast.brought else []
    if brought and brought[0].id not in (seeds[0].id for seeds in (cast.own, cast.other) if seeds):
        yield from found.against(cast.own, brought, cast.name(brought))


def counts(cast: Cast) -> Findings:
    """What stands behind the worth."""
    if not (found := cast.worth):
        return
    own, theirs = (found.total(run, "anticipated") for run in (cast.own, cast.other))
    if found.is_money and own and theirs:
        yield Counted.ITEMS(own=own.value, theirs=theirs.value, **cast.nouns)
    yield from found.first_time(cast.own)
    if (orders := found.total(cast.own, "orders")) and found.totals.orders:
        yield Counted.ORDERS(own=orders.value, total=found.totals.orders, **cast.nouns)


def score(cast: Cast, seeds: Seeds) -> float:
    return measurement(seeds, cast.task.metric).value


def _scores(cast: Cast) -> Findings:
    """Where no purchases were counted, the first metric takes their place."""
    (title, form), metric = cast.task.words.metric, cast.task.metric
    said = {"score": title, "run": cast.name(cast.own), "own": form.format(score(cast, cast.own))}
    if not cast.other:
        yield Score.ALONE(**said)
        return
    theirs = form.format(score(cast, cast.other))
    yield Score.AGAINST(**said, theirs=theirs, other=cast.name(cast.other))
    model = next(
        run for run in cast.challengers if run.ids[0] in (cast.own[0].id, cast.other[0].id)
    )
    if model.from_baseline and math.isfinite(model.from_baseline.high):
        gains = sorted(direction(metric) * each for each in model.from_baseline)
        low, gap, high = (form.format(gain).replace("-", "−") for gain in gains)
        yield Score.RANGE(run=cast.name(model), gap=gap, low=low, high=high)
    if model.from_baseline and not model.gains_on_baseline.get(metric):
        yield why_unclear(model.from_baseline)


def looks(cast: Cast) -> Findings:
    if not cast.own:
        return
    run = cast.run(cast.own)
    if not (about := run.result.get(LOOKS)):
        yield Look.NO_LISTS() if cast.board.data.schema.ids else Look.NO_ITEMS()
        return
    for name, kind in SHARES.items():
        if own := _share(cast, cast.own, name):
            theirs = _share(cast, cast.other, name)
            against = Look.AGAINST(other=cast.name(cast.other), theirs=theirs) if theirs else ""
            yield kind(own=own, against=against, **about, **cast.nouns)
    if not about["column"]:
        yield Look.UNDESCRIBED(**cast.nouns)
    if odd := run.result.get(NON_PRODUCTS):
        value, titles = sum(each.get("value", 0) for each in odd), [each["title"] for each in odd]
        counted = (
            Look.COUNTED(titles=titles, value=cast.worth.text(value))
            if value and cast.worth
            else ""
        )
        yield Look.NON_PRODUCTS(titles=titles, counted=counted)


def _share(cast: Cast, seeds: Seeds, name: str) -> str:
    metric = f"{name}@{cast.task.k}"
    is_measured = seeds and all(metric in seed.test for seed in seeds)
    return f"{measurement(seeds, metric).value:.0%}" if is_measured else ""
