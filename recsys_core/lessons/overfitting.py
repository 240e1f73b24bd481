"""Capacity against regularisation, on matrix factorization."""

from recsys_core.data.dataset import Summary
from recsys_core.lessons.lesson import SLIGHT_SHARE, Lesson, Results, Steps
from recsys_core.store.datasets import DatasetStore
from recsys_core.text.phrases import with_and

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

    def conclusion(self, results: Results, data: Summary) -> str:
        *plain, penalised = curves = [result.whole_epochs for result in results.values()]
        best = [min(curve, key=lambda point: point["rmse"]) for curve in curves]
        lowest = [point["rmse"] for point in best]
        n = max(range(len(plain)), key=lambda n: plain[n][-1]["rmse"] - lowest[n])
        turn, end = best[n], plain[n][-1]
        if min(lowest[1:-1]) < lowest[0] * (1 - SLIGHT_SHARE):
            answer = "Yes, if training stops in time."
        elif lowest[-1] < lowest[0] * (1 - SLIGHT_SHARE):
            answer = "Only with a penalty."
        else:
            answer = "Not here."
        course = "No model gets clearly worse on unseen ratings as it trains."
        if end["rmse"] > turn["rmse"] * (1 + SLIGHT_SHARE):
            course = (
                f"With {FACTORS[n]} factors, validation RMSE falls to {turn['rmse']:.3f} at epoch "
                f"{turn['epoch']:g} and then rises to {end['rmse']:.3f}, while the training error "
                f"goes from {turn['train_loss']:.3f} to {end['train_loss']:.3f}. That turn from "
                "better to worse is overfitting."
            )
        sizes = with_and([str(size) for size in FACTORS])
        bests, ends = (
            with_and([f"{value:.3f}" for value in values])
            for values in (lowest[:-1], [curve[-1]["rmse"] for curve in plain])
        )
        return (
            f"{answer} {course} With {sizes} factors the best validation RMSE is {bests}, and "
            f"after {EPOCHS} epochs it is {ends}. With L2, {FACTORS[-1]} factors reach "
            f"{lowest[-1]:.3f} and end at {penalised[-1]['rmse']:.3f}."
        )
