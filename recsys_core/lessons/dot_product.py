"""A learned similarity against a fixed one."""

from recsys_core.data.dataset import Summary
from recsys_core.lessons.lesson import Lesson, Steps
from recsys_core.lessons.results import Results
from recsys_core.store.datasets import DatasetStore

MODELS = {"MF": "mf", "MLP": "mlp", "NeuMF": "neumf"}


class DotProduct(Lesson):
    question = "Does a learned similarity beat a dot product?"
    explanation = (
        "Matrix factorization matches a user and an item by multiplying their vectors. Neural "
        "collaborative filtering hands both vectors to **hidden layers**, which could learn any "
        "way of matching them, but must learn even the dot product from the data. NeuMF does "
        "both at once. All three get 32 factors and the same loss, and otherwise "
        "their own tuned defaults."
    )

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        request = self.request(data, factors=32)
        # On a large catalogue MF would rank by another loss, which could be why it wins.
        loss = request.plan("mlp").settings["loss"]
        return {title: request.plan(model, loss=loss) for title, model in MODELS.items()}

    def conclusion(self, results: Results, data: Summary) -> str:
        mf = results["MF"]
        gaps = {name: results[name].against(mf, 2) for name in ("MLP", "NeuMF")}
        if gaps["MLP"].sign > 0:
            answer = "Here it does."
        elif gaps["NeuMF"].sign > 0:  # which holds a dot product too
            answer = "Not by itself, but here the two together do."
        else:
            answer = "Not here." if gaps["MLP"].sign else "Not clearly."
        details = [
            f"{name} reaches {results[name].score:.3f} in {results[name].seconds:.2f} s, which is "
            f"{gap.to('MF')}."
            for name, gap in gaps.items()
        ]
        dot = f"MF's dot product reaches {mf.figure} on test, after {mf.seconds:.2f} s of training."
        return f"{answer}\n{dot} {' '.join(details)}"
