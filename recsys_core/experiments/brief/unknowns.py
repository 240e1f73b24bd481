"""What was not measured, and the test that would settle it."""

from collections.abc import Iterator
from contextlib import suppress

from recsys_core.errors import ArenaError
from recsys_core.evaluation.ab_size import Lift, check_can_be_sized, size_ab_test
from recsys_core.evaluation.worth import has_two_questions
from recsys_core.experiments.brief.cast import Cast
from recsys_core.splits.protocol import SEEDED_SPLITS
from recsys_core.text.brief import NextTest, Unmeasured
from recsys_core.text.finding import Finding, Stored
from recsys_core.text.phrases import amount, percent


def unmeasured(cast: Cast) -> Iterator[Finding]:
    data, protocol = cast.board.data, cast.board.protocol
    yield Unmeasured.CAUSE()
    yield Unmeasured.TODAY_UNLESS() if cast.brought else Unmeasured.TODAY()
    if cast.worth and cast.worth.is_money:
        yield Unmeasured.MARGIN()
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
    """Nobody has said what is in use today, and it may be the very run that is advised."""
    unit = cast.nouns["user"] if cast.board.data.schema.ids else "visitor"
    yield NextTest.SPLIT(unit=unit, run=cast.name(cast.own))
    if not (cast.own[0] is cast.baseline or cast.run(cast.own).plan.is_imported):
        return
    others = (run for run in cast.challengers if run.ids[0] != cast.own[0].id and not run.is_rule)
    if runner_up := next((run for run in others if not run.trails_baseline), None):
        yield NextTest.IF_IN_USE(run=cast.name(cast.own), other=cast.name(runner_up))
    else:
        yield NextTest.NOTHING_TO_TEST(run=cast.name(cast.own))


def size_of_test(cast: Cast, lift: Lift) -> Iterator[Finding]:
    try:
        check_can_be_sized(cast.board.data)
        data = cast.board.store.datasets.dataset(cast.board.data.key)
        yield from size_ab_test(data, *lift).findings
    except ArenaError as error:
        yield Stored.SENTENCE(text=str(error))
        return
    if lift.measure == "value":
        return
    with suppress(ArenaError):  # it has no prices, or too few of them
        size = size_ab_test(data, measure="value")
        if size.smallest_lift:
            kind = NextTest.IN_VALUE if size.cap is None else NextTest.IN_CAPPED_VALUE
            cap = amount(size.cap or 0, data.summary.currency)
            yield kind(lift=percent(size.smallest_lift), cap=cap, **cast.nouns)
