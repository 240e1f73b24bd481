"""A published NFM that did not beat FM, mended one fault at a time."""

import itertools
from collections.abc import Iterator

from recsys_core.data.dataset import Summary
from recsys_core.data.feature_choice import safe_features
from recsys_core.lessons.lesson import Lesson, Steps
from recsys_core.lessons.results import Gap, Results
from recsys_core.models.lesson_models import LISTINGS
from recsys_core.store.datasets import DatasetStore
from recsys_core.text.phrases import with_and

LINE_TO_BEAT = "FM, the line to beat"
TUNED, PRETRAINED, FEATURES = "Tuned settings", "Pre-trained from FM", "With features"
ADDITIONS = {TUNED: "tuned settings", PRETRAINED: "pre-training", FEATURES: "features"}


class WhyNFMLost(Lesson):
    question = "Why did a published NFM lose to a plain FM?"
    explanation = (
        "Its listing departs from the paper in four ways:\n"
        "1. The pooling sums over everything, so the layers see one number, not one per factor.\n"
        "2. Every layer reads the pooled input, so only the last one counts.\n"
        "3. The linear term is built and never added.\n"
        "4. Dropout stays on during evaluation.\n\n"
        "We mend them one at a time. Then we swap the listing's settings for tuned ones, as FM "
        "has, and add what the paper also relies on: pre-training from FM, and features beyond "
        "the two ids."
    )
    task = "like"
    drawn = 5

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        request = self.request(data)
        steps = {v.title: request.plan(f"nfm-listing-{v.mended}") for v in LISTINGS}
        steps[TUNED] = request.plan("nfm", pretrain=False)
        steps[PRETRAINED] = request.plan("nfm", pretrain=True)
        if features := safe_features(data):
            steps[FEATURES] = request.plan("nfm", pretrain=True, features=features)
        return steps | {LINE_TO_BEAT: request.plan("fm")}

    def conclusion(self, results: Results, data: Summary) -> str:
        fm, (*names, _) = results[LINE_TO_BEAT], results
        comparisons, mended = 2 * len(names), names[len(LISTINGS) - 1]
        to_fm = {name: results[name].against(fm, comparisons) for name in names}
        moves = {
            after: results[after].against(results[before], comparisons)
            for before, after in itertools.pairwise(names)
        }
        mending = results[mended].against(results[names[0]], comparisons)
        subjects = {names[0]: "The listing", mended: "With all four faults mended it"}
        subjects |= {name: f"Adding {ADDITIONS[name]}, it" for name in names[len(LISTINGS) :]}
        subjects[FEATURES] = "With features, which this FM lacks, it"
        standings = [
            f"{subjects[name]} reaches {results[name].score:.3f}, {to_fm[name].to('FM')}."
            for name in names
            if name in subjects
        ]
        answer = _answer(to_fm, moves, mending)
        line = f"FM reaches {fm.figure} on test."
        return "\n".join([answer, " ".join([line, *standings]), *_each_step(moves)])


def _answer(to_fm: dict[str, Gap], moves: dict[str, Gap], mending: Gap) -> str:
    """A step is named as a cause only if it clearly helps, and comes before NFM has caught up."""
    listing, *later = to_fm
    mended, *additions = later[len(LISTINGS) - 2 :]
    if to_fm[listing].sign >= 0:
        return "On this data it does not clearly lose."
    if to_fm[mended].sign >= 0 and mending.sign > 0:
        return "Because of the faults in its listing."
    faults = "Not for its four faults alone" if mending.sign > 0 else "Not clearly for its faults"
    helped = []
    for name in mended, *additions:
        helped += [ADDITIONS[name]] if name in ADDITIONS and moves[name].sign > 0 else []
        if to_fm[name].sign >= 0 and helped:
            return f"{faults}: it catches up with FM thanks to {with_and(helped)}."
        if to_fm[name].sign >= 0:
            return "These runs cannot say: it catches up with FM, but by no one clear step."
    return f"{faults}: here FM stays ahead whatever is mended."


def _each_step(moves: dict[str, Gap]) -> Iterator[str]:
    leads = {
        -1: "Clearly worse than the step before",
        1: "Clearly better than the step before",
        0: "Not clearly different from the step before",
    }
    for sign, lead in leads.items():
        if own := [f"“{name}” ({gap.size})" for name, gap in moves.items() if gap.sign == sign]:
            yield f"{lead}: {with_and(own)}."
