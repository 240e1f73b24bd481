"""NFM as a generalisation of FM."""

from recsys_core.data.dataset import Summary
from recsys_core.lessons.lesson import Lesson, Steps
from recsys_core.lessons.results import Results
from recsys_core.store.datasets import DatasetStore

SAME_CURVE = 0.002


class NFMIsFM(Lesson):
    question = "What do NFM's layers add to a factorization machine?"
    explanation = (
        "FM multiplies every pair of vectors and adds up the result. NFM stops one step short: it "
        "keeps **one number per factor** and passes them through hidden layers. With no layers "
        "the numbers are simply added, so NFM *is* FM, and their curves should lie on each other. "
        "Then we add layers, first from scratch and then on top of a trained FM."
    )

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        request = self.request(data)
        fm = request.plan("fm")
        alike = fm.settings | {"pretrain": False, "dropout": 0.0, "batch_norm": False}
        layered = alike | {"layers": (64,)}
        return {
            "FM": fm,
            "NFM, no layers": request.plan("nfm", **alike | {"layers": ()}),
            "NFM, layers from scratch": request.plan("nfm", **layered),
            "NFM, layers on a trained FM": request.plan("nfm", **layered | {"pretrain": True}),
        }

    def conclusion(self, results: Results, data: Summary) -> str:
        fm, bare, scratch, pretrained = results.values()
        fm_curve, bare_curve = (
            {p["epoch"]: p.get(fm.metric, 0) for p in r.whole_epochs} for r in (fm, bare)
        )
        epochs = fm_curve.keys() & bare_curve
        gap = max(abs(fm_curve[epoch] - bare_curve[epoch]) for epoch in epochs)
        traces = "traces FM's curve" if gap < SAME_CURVE else "strays from FM's curve"
        fresh, started = (layered.against(fm, 2) for layered in (scratch, pretrained))
        if fresh.sign > 0:
            answer = "Here they add some accuracy."
        elif started.sign > 0:
            answer = "Some accuracy, but only on top of a trained FM."
        elif min(fresh.sign, started.sign) < 0:
            answer = "No clear gain here, and they can do harm."
        else:
            answer = "Nothing clear here."
        return (
            f"{answer}\nWith no layers NFM {traces}: the largest gap in {len(epochs)} epochs is "
            f"{gap:.5f}. FM reaches {fm.figure} on test. With layers trained from scratch NFM "
            f"reaches {scratch.score:.3f}, {fresh.to('FM')}. Started from a trained FM it reaches "
            f"{pretrained.score:.3f}, {started.to('FM')}."
        )
