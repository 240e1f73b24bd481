"""A published NFM that did not beat FM, mended one fault at a time."""

import itertools

from recsys_core.data.dataset import Summary
from recsys_core.data.feature_choice import safe_features
from recsys_core.lessons.lesson import Lesson, Results, Steps
from recsys_core.metrics import direction
from recsys_core.models.lesson_models import LISTINGS
from recsys_core.store.datasets import DatasetStore

LINE_TO_BEAT = "FM, the line to beat"


class WhyNFMLost(Lesson):
    question = "Why did a published NFM lose to a plain FM?"
    explanation = (
        "Its listing departs from the paper in four ways:\n"
        "1. The pooling sums over everything, so the layers see one number, not one per factor.\n"
        "2. Every layer reads the pooled input, so only the last one counts.\n"
        "3. The linear term is built and never added.\n"
        "4. Dropout stays on during evaluation.\n\n"
        "We mend them one at a time, then add what the paper also relies on: pre-training from "
        "FM, and features beyond the two ids."
    )
    task = "like"
    drawn = 5

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        request = self.request(data)
        steps = {v.title: request.plan(f"nfm-listing-{v.mended}") for v in LISTINGS}
        steps["Pre-trained from FM"] = request.plan("nfm", pretrain=True)
        if features := safe_features(data):
            steps["With features"] = request.plan("nfm", pretrain=True, features=features)
        return steps | {LINE_TO_BEAT: request.plan("fm")}

    def conclusion(self, results: Results, data: Summary) -> str:
        fm, (*names, _) = results[LINE_TO_BEAT], results
        gains = {
            after: direction(fm.metric) * (results[after].score - results[before].score)
            for before, after in itertools.pairwise(names)
        }
        largest = max(gains, key=lambda name: gains[name])
        listing, mended, last = (results[names[n]] for n in (0, len(LISTINGS) - 1, -1))
        additions = "pre-training and features" if safe_features(data) else "pre-training"
        if listing.against(fm, 3) >= 0:
            answer = "On this data it does not clearly lose."
        elif mended.against(fm, 3) >= 0:
            answer = "Because of the faults in its listing."
        elif last.against(fm, 3) >= 0:
            answer = f"Not for its four faults alone: it also needs {additions}."
        else:
            answer = "Not for its faults alone: here FM stays ahead whatever is mended."
        return (
            f"{answer} The listing ({listing.figure} on test) is {listing.versus(fm, 3)} FM "
            f"({fm.score:.3f}). With all four faults mended it reaches {mended.score:.3f}, "
            f"{mended.versus(fm, 3)} FM. With {additions} it reaches {last.score:.3f}, "
            f"{last.versus(fm, 3)} FM. The largest single step was “{largest}” "
            f"({gains[largest]:+.3f})."
        )
