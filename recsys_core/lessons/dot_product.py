"""A learned similarity against a fixed one."""

from recsys_core.data.dataset import Summary
from recsys_core.lessons.lesson import Lesson, Results, Steps
from recsys_core.store.datasets import DatasetStore

MODELS = {"MF": "mf", "MLP": "mlp", "NeuMF": "neumf"}


class DotProduct(Lesson):
    question = "Does a learned similarity beat a dot product?"
    explanation = (
        "Matrix factorization matches a user and an item by multiplying their vectors. Neural "
        "collaborative filtering hands both vectors to **hidden layers**, which could learn any "
        "way of matching them, but must learn even the dot product from the data. NeuMF does "
        "both at once. All three get 32 factors and their own tuned defaults."
    )

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        request = self.request(data, factors=32)
        return {title: request.plan(model) for title, model in MODELS.items()}

    def conclusion(self, results: Results, data: Summary) -> str:
        mf, rivals = results["MF"], {name: results[name] for name in ("MLP", "NeuMF")}
        wins = any(rival.against(mf, len(rivals)) > 0 for rival in rivals.values())
        details = [
            f"{name} ({rival.figure}) is {rival.versus(mf, len(rivals))} it, and takes "
            f"{rival.seconds / mf.seconds:.1f} times as long to train."
            for name, rival in rivals.items()
        ]
        answer = "Here it does." if wins else "Not here."
        return " ".join([answer, f"The dot product reaches {mf.figure} on test.", *details])
