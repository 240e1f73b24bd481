"""The question that a race answers, and who is ahead, in plain words.

The verdict decides what is said. The figures are from validation rows, as the charts' are.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from recsys_core.data.dataset import Summary
from recsys_core.evaluation.worth import has_two_questions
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

    def renamed(self, names: Mapping[str, str]) -> "Headline":
        rest = ([each.renamed(names) for each in own] for own in (self.findings, self.small_print))
        return Headline(self.lead and self.lead.renamed(names), *rest)


def short_names(board: Leaderboard, on_knobs: Collection[str]) -> dict[str, str]:
    """By label, for sentences. Beside a pinned run, a label lists every setting.

    A run goes by its model, and by its role too if it could be taken for another of that model.
    """
    if all(entry.role != "pinned" for entry in board.entries):
        return {}
    entries = [entry for entry in board.entries if not entry.runs[0].plan.is_imported]
    runs, names = Counter((entry.model, entry.role) for entry in entries), {}
    roles = Counter(model for model, _ in {*runs, *((model, "now") for model in on_knobs)})
    for entry in entries:
        if runs[entry.model, entry.role] == 1 and not any(run.name for run in entry.runs):
            title = entry.runs[0].plan.label_parts[0]
            names[entry.label] = f"{title} ({entry.role})" if roles[entry.model] > 1 else title
    return names


def question(data: Summary, protocol: Protocol) -> str:
    later = " next" if protocol.split in ORDERED_SPLITS else ""
    nouns = nouns_for(data.name)
    if has_two_questions(data, protocol) and not protocol.task.lists_repeats:
        nouns = nouns._replace(chooses="discovers")
    return protocol.task.words.question.format(**nouns._asdict(), next=later)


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
    """Unless one side is ahead on both validation and test, in the verdict's own words."""
    (first, *others), task, rule = board.verdict.findings, board.protocol.task, board.baseline
    is_behind = any(each.kind is Verdict.LEADER_WORSE for each in others)
    if not (first.kind is Verdict.LEADS or is_behind) or not rule or not board.has_baseline:
        return Headline(findings=board.findings)
    leader, about = board.verdict.standings[0], model_class(rule.plan.model)
    tested = {name: interval.value for name, interval in leader.test.items()}
    model, simple = {"valid": leader.valid, "test": tested}, rule.result
    ahead, behind = (simple, model) if is_behind else (model, simple)
    clear = [
        name
        for name, gain in leader.gains_on_baseline.items()
        if gain == (-1 if is_behind else 1)
        and direction(name) * (ahead["valid"][name] - behind["valid"][name]) > 0
    ]
    if task.metric not in clear:
        return Headline(findings=board.findings)
    if is_behind:
        lead, rival = Say.RULE_AHEAD(rule=about.title), Say.BEST_MODEL(run=leader.label)
        implied = Verdict.LEADER_WORSE, Verdict.USE_BASELINE, Verdict.WORSE_THAN_BASELINE
        others = [each for each in others if each.kind not in implied]
    else:
        lead = Say.AHEAD(leader=leader.label)
        rival = Say.RULE(title=about.title, plainly=about.page_card.plainly)
    quality, final = (
        task.quality(ahead[part], (rival, {name: behind[part][name] for name in clear}))
        for part in ("valid", "test")
    )
    if (own := quality.figures["quality"]).kind is Quality.HITS:
        did, nouns = hit_words(board.data, board.protocol), nouns_for(board.data.name)
        own = Say.HITS(**own.figures, **nouns._asdict(), did=did)
        quality = replace(quality, figures={**quality.figures, "quality": own})
        # The lead is in NDCG, which the chart of hits does not show.
        others = [
            Say.HIGHER(item=nouns.item) if f.kind is Verdict.AHEAD_OF_ALL else f for f in others
        ]
    ties = Verdict.TIED, Verdict.TIED_AND_FASTER
    others = [Say.TOO_CLOSE(**each.figures) if each.kind in ties else each for each in others]
    on_test = Say.ON_TEST(
        own=final.figures["quality"].figures["own"], theirs=final.figures["theirs"]
    )
    return Headline(lead, [Say.BY(quality=quality), *others], [on_test])
