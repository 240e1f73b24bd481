"""What was not measured, and the test that would settle it."""

from collections.abc import Iterator
from contextlib import suppress

from recsys_core.errors import ArenaError
from recsys_core.evaluation.ab_size import size_ab_test
from recsys_core.evaluation.worth import has_two_questions
from recsys_core.experiments.brief.cast import Cast
from recsys_core.splits.protocol import SEEDED_SPLITS
from recsys_core.text.brief import NextTest, Unmeasured
from recsys_core.text.finding import Finding, Stored
from recsys_core.text.phrases import amount, percent


def unmeasured(cast: Cast) -> Iterator[Finding]:
    data, protocol = cast.board.data, cast.board.protocol
    yield Unmeasured.CAUSE()
    has_brought = any(cast.run(cast.seeds(run)).plan.is_imported for run in cast.trusted)
    yield Unmeasured.TODAY_UNLESS() if has_brought else Unmeasured.TODAY()
    if cast.worth and cast.worth.is_money:
        yield Unmeasured.MARGIN() if data.currency else Unmeasured.MARGIN_IN_OWN_CURRENCY()
    else:
        yield Unmeasured.MONEY() if data.has_prices else Unmeasured.NO_PRICES()
    if has_two_questions(data, protocol):
        yield (Unmeasured.DISCOVERY if cast.task.lists_repeats else Unmeasured.REPEATS)(
            **cast.nouns
        )
    if protocol.split == "time":
        yield Unmeasured.SEASONS()
    elif protocol.split in SEEDED_SPLITS:
        yield Unmeasured.FUTURE()
    if cast.task.sampled:
        yield Unmeasured.WHOLE_CATALOGUE()


def next_test(cast: Cast) -> Iterator[Finding]:
    """A rule that holds has only what is in use today left to beat."""
    if cast.own:
        is_model = cast.other and cast.own[0] is not cast.baseline
        other = cast.name(cast.other) if is_model else NextTest.TODAY()
        unit = cast.nouns["user"] if cast.board.data.schema.ids else "visitor"
        yield NextTest.SPLIT(unit=unit, run=cast.name(cast.own), other=other)


def size_of_test(cast: Cast) -> Iterator[Finding]:
    try:
        data = cast.board.store.datasets.dataset(cast.board.data.key)
        yield from size_ab_test(data).findings
    except ArenaError as error:
        yield Stored.SENTENCE(text=str(error))
        return
    with suppress(ArenaError):  # it has no prices, or too few of them
        size = size_ab_test(data, measure="value")
        if size.smallest_lift:
            kind = NextTest.IN_VALUE if size.cap is None else NextTest.IN_CAPPED_VALUE
            cap = amount(size.cap or 0, data.summary.currency)
            yield kind(lift=percent(size.smallest_lift), cap=cap, **cast.nouns)
