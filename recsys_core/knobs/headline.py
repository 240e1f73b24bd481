"""The question that a race answers, and who is ahead, in plain words.

The verdict decides what is said. The figures are from validation rows, as the charts' are.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from recsys_core.data.dataset import Summary
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.metrics import direction
from recsys_core.registry.models import model_class
from recsys_core.splits.protocol import ORDERED_SPLITS, Protocol
from recsys_core.text.finding import Finding
from recsys_core.text.headline import Headline as Say
from recsys_core.text.nouns import nouns_for
from recsys_core.text.verdict import Quality, Verdict


class Headline(NamedTuple):
    lead: Finding | None = None  # in bold
    findings: Sequence[Finding] = ()
    small_print: Sequence[Finding] = ()


def question(data: Summary, protocol: Protocol) -> str:
    later = " next" if protocol.split in ORDERED_SPLITS else ""
    return protocol.task.words.question.format(**nouns_for(data.name)._asdict(), next=later)


def hit_words(data: Summary, protocol: Protocol) -> str:
    """What a user did with a held-out item."""
    chose = nouns_for(data.name).chose if protocol.task.ranks else "liked"
    is_later = protocol.task.ranks and protocol.split in ORDERED_SPLITS
    return f"{chose} next" if is_later else f"really {chose}"


def plain_title(data: Summary, metric: str) -> str:
    """For the chart of the figure that the headline quotes. Empty for any other metric."""
    name, _, k = metric.partition("@")
    user = nouns_for(data.name).user.capitalize()
    return f"{user}s with a hit in their top {k}" if name == "hit" else ""


def who_is_ahead(board: Leaderboard) -> Headline:
    """Unless a leader beats the rule on both validation and test, in the verdict's own words."""
    (first, *others), task, rule = board.verdict.findings, board.protocol.task, board.baseline
    if first.kind is not Verdict.LEADS or not rule or not board.has_baseline:
        return Headline(findings=board.findings)
    leader = board.verdict.standings[0]
    valid, test = rule.result["valid"], rule.result["test"]
    clear = [
        name
        for name, gain in leader.gains_on_baseline.items()
        if gain == 1 and direction(name) * (leader.valid[name] - valid[name]) > 0
    ]
    if task.metric not in clear:
        return Headline(findings=board.findings)
    about = model_class(rule.plan.model)
    rival = Say.RULE(title=about.title, plainly=about.page_card.plainly)
    quality = task.quality(leader.valid, (rival, {name: valid[name] for name in clear}))
    if (own := quality.figures["quality"]).kind is Quality.HITS:
        did, nouns = hit_words(board.data, board.protocol), nouns_for(board.data.name)
        own = Say.HITS(**own.figures, **nouns._asdict(), did=did)
        quality = replace(quality, figures={**quality.figures, "quality": own})
        # The lead is in NDCG, which the chart of hits does not show.
        others = [
            Say.HIGHER(item=nouns.item) if f.kind is Verdict.AHEAD_OF_ALL else f for f in others
        ]
    tested = {name: interval.value for name, interval in leader.test.items()}
    final = task.quality(tested, (rival, {name: test[name] for name in clear})).figures
    ties = Verdict.TIED, Verdict.TIED_AND_FASTER
    others = [Say.TOO_CLOSE(**each.figures) if each.kind in ties else each for each in others]
    return Headline(
        Say.AHEAD(leader=leader.label),
        [Say.BY(quality=quality), *others],
        [Say.ON_TEST(own=final["quality"].figures["own"], theirs=final["theirs"])],
    )
