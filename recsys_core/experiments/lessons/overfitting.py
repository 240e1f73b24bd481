"""Capacity against regularisation, on matrix factorization."""

from collections.abc import Mapping

from recsys_core.data.dataset import Summary
from recsys_core.experiments.lessons.lesson import Lesson, Result, Steps
from recsys_core.store.datasets import DatasetStore

FACTORS = (2, 16, 128)
EPOCHS = 25


class Overfitting(Lesson):
    question = "Do more factors make a better model?"
    explanation = (
        "Each factor gives every user and every item one more number to fit. With enough of them "
        "a model can memorise its training ratings, noise included, and memory is no help with a "
        "rating it has not seen. An **L2 penalty** charges the model for large numbers, so it "
        "keeps only the patterns that many ratings support. Early stopping is off here, so that "
        "the whole curve shows."
    )
    task = "rating"

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        request = self.request(data, epochs=EPOCHS, patience=0)
        steps = {f"{n} factors": request.plan("mf", factors=n, l2=0.0) for n in FACTORS}
        return steps | {f"{FACTORS[-1]} factors with L2": request.plan("mf", factors=FACTORS[-1])}

    def conclusion(self, results: Mapping[str, Result], data: Summary) -> str:
        small, *_, large, penalised = (result.curve[-1] for result in results.values())
        fits = "better" if large["train_loss"] < small["train_loss"] else "no better"
        unseen = "worse" if large["rmse"] > small["rmse"] else "no worse"
        if penalised["rmse"] < min(small["rmse"], large["rmse"]):
            cure = "better than either: the factors help once they are held in check"
        elif penalised["rmse"] < large["rmse"]:
            cure = f"better than without it, but no better than {FACTORS[0]} factors"
        else:
            cure = "so the penalty did not help here"
        return (
            f"After {EPOCHS} epochs, {FACTORS[-1]} factors fit the training ratings {fits} than "
            f"{FACTORS[0]} (squared error {large['train_loss']:.3f} against "
            f"{small['train_loss']:.3f}) and unseen ones {unseen} (validation RMSE "
            f"{large['rmse']:.3f} against {small['rmse']:.3f}). With L2 the large model ends at "
            f"{penalised['rmse']:.3f}, {cure}."
        )
