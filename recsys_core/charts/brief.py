"""The report's first page. Its chart is plain HTML, which prints as it is shown."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from recsys_core.charts.markup import render
from recsys_core.evaluation.ab_size import Lift
from recsys_core.experiments.brief import figures, unknowns
from recsys_core.experiments.brief.advice import advice
from recsys_core.experiments.brief.bars import Bar, bars
from recsys_core.experiments.brief.cast import Cast
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.text.brief import Advice
from recsys_core.text.finding import Finding

CHARACTERS_PER_SHEET = 2050  # beside the chart. With more, the type shrinks to fit


class Places(NamedTuple):
    """Of one bar, in hundredths of the chart's width."""

    end: float
    first_time: float
    low: float
    span: float
    rule: float


def render_brief(board: Leaderboard, today: str, lift: Lift | None = None) -> str:
    cast = Cast(board)
    chart, (headline, *advised) = bars(cast), advice(cast)
    has_advice = headline.kind is not Advice.NONE
    parts: dict[str, Iterable[Iterable[Finding]]] = {  # a paragraph or a bullet for each
        "advice": [advised],
        "worth": [figures.worth(cast), figures.counts(cast)],
        "looks": ([each] for each in figures.looks(cast)),
        "unmeasured": ([each] for each in unknowns.unmeasured(cast)),
        "next_test": [
            unknowns.next_test(cast) if has_advice else (),
            unknowns.size_of_test(cast, lift or Lift()),
        ],
    }
    said = {name: [" ".join(map(str, each)) for each in own] for name, own in parts.items()}
    characters = len(board.data.name) + sum(len(text) for own in said.values() for text in own)
    return render(
        "brief.html",
        name=board.data.name,
        today=today,
        headline=headline,
        chart=chart,
        bars=list(zip(chart.bars, _places(chart.bars), strict=True)),
        has_rule=any(bar.gap for bar in chart.bars),
        scale=round(min(1, math.sqrt(CHARACTERS_PER_SHEET / characters)), 2),
        **said,
    )


def _places(drawn: Sequence[Bar]) -> list[Places]:
    """From zero. The range around a bar's end is that of its difference from the last bar."""
    margins = (bar.gap.high - bar.gap.value if bar.gap else 0 for bar in drawn)
    both = [(bar, m if math.isfinite(m) else 0) for bar, m in zip(drawn, margins, strict=True)]
    most = max((bar.value + margin for bar, margin in both), default=0) or 1

    def places(bar: Bar, margin: float) -> Places:
        low = max(bar.value - margin, 0)
        sizes = bar.value, bar.first_time or 0, low, bar.value + margin - low, drawn[-1].value
        return Places(*(round(100 * size / most, 2) for size in sizes))

    return [places(*each) for each in both]
