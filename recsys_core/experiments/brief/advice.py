"""The recommendation. A model is advised only where the verdict names a clear leader."""

from collections.abc import Iterator

from recsys_core.evaluation.standings import Standing
from recsys_core.evaluation.worth import Seeds
from recsys_core.experiments.brief.cast import Cast
from recsys_core.registry.models import MODELS
from recsys_core.text.brief import About, Advice
from recsys_core.text.finding import Finding
from recsys_core.text.runs import RunNote
from recsys_core.text.verdict import Doubt, Verdict


def advice(cast: Cast) -> Iterator[Finding]:
    """The first is the headline."""
    said = {finding.kind: finding for finding in cast.board.findings}
    if said.keys() & {Verdict.TOO_FEW, Verdict.FIRST_OF_TOO_FEW}:
        yield from (Advice.NONE(), Advice.TOO_FEW())
    else:
        yield from _outcome(cast)
    if doubted := {cast.name(run): 0 for run in cast.board.verdict.standings if run.doubt}:
        yield Advice.DOUBTED(names=list(doubted))
    if any(s.doubt and s.doubt.kind is Doubt.FAR_ABOVE for s in cast.board.verdict.standings):
        yield Advice.BRING_THE_MODEL()
    if unfinished := [entry for entry in cast.board.entries if not entry.finished]:
        yield Advice.UNFINISHED(runs=len(unfinished))
    if few := said.get(Verdict.RESTS_ON_FEW):
        yield Advice.FEW(**few.figures)


def _outcome(cast: Cast) -> Iterator[Finding]:
    winners = [run for run in cast.trusted if run.beats_baseline]
    has_model = winners or any(not run.is_rule for run in cast.trusted)
    if not (cast.baseline and has_model and cast.board.protocol.holds_out):
        yield from (Advice.NONE(), Advice.NOT_COMPARED())
        return
    if winners and not cast.board.has_baseline:
        yield from (Advice.NONE(), Advice.RULE_UNTRAINED())
        return
    first, simple = cast.trusted[0], _about(cast, [cast.baseline], About.DOES)
    better = [run for run in cast.trusted if run.beats_leader]
    if not winners:
        yield from (Advice.RULE(rule=cast.name(cast.own)), Advice.RULE_BECAUSE(simple=simple))
    elif better or not first.beats_baseline:
        names = _told_apart(cast, first, (better or winners)[0])
        yield from (Advice.NO_WINNER(), Advice.NO_WINNER_BECAUSE(**names, simple=simple))
    else:
        yield (Advice.BROUGHT if first in cast.brought else Advice.MODEL)(run=cast.name(first))
        yield Advice.MODEL_BECAUSE(model=_about(cast, cast.own, About.DOES_WITHIN), simple=simple)
        yield from _money_disagrees(cast)
        tied = {cast.name(run): 0 for run in winners if run.tied_with_leader}
        if others := [name for name in tied if name != cast.name(first)]:
            yield Advice.TIED(names=others)
        if RunNote.TRAILS_POPULARITY() in cast.run(cast.own).warnings:
            yield Advice.NOT_FOR_LISTS(**cast.nouns)


def _money_disagrees(cast: Cast) -> Iterator[Finding]:
    lead = cast.worth.lead(cast.own, cast.other) if cast.worth and cast.worth.is_money else None
    if lead and lead.gain != 1:
        yield Advice.LESS_MONEY() if lead.total.value < 0 else Advice.NOT_IN_MONEY()


def _told_apart(cast: Cast, first: Standing, better: Standing) -> dict[str, str | Finding]:
    one, other = cast.name(first), cast.name(better)
    return {"first": one, "run": About.OTHER_SETTINGS(name=one) if one == other else other}


def _about(cast: Cast, seeds: Seeds, kind: About) -> Finding:
    model, name = MODELS.get(cast.run(seeds).plan.model), cast.name(seeds)
    plainly = model and model.page_card.plainly
    return kind(name=name, plainly=plainly) if plainly else About.NAME(name=name)
