"""Capacity against regularisation, on matrix factorization."""

from recsys_core.data.dataset import Summary
from recsys_core.lessons.lesson import Lesson, Steps
from recsys_core.lessons.results import Results
from recsys_core.store.datasets import DatasetStore
from recsys_core.text.phrases import with_and

FACTORS = (2, 16, 128)
EPOCHS = 25
NOTABLE_RISE = 0.005  # of the lowest point of a curve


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
        smallest, *larger, with_l2 = results.values()
        *plain, penalised = (result.whole_epochs for result in results.values())
        best = [min(curve, key=lambda point: point["rmse"]) for curve in plain]
        lowest = [point["rmse"] for point in best]
        *gaps, l2_gap = (each.against(smallest, 4) for each in (*larger, with_l2))
        if winners := [curve for curve, gap in zip(plain[1:], gaps, strict=True) if gap.sign > 0]:
            lasts = all(curve[-1]["rmse"] < lowest[0] for curve in winners)
            answer = "Yes." if lasts else "Yes, if training stops in time."
        elif l2_gap.sign > 0:
            answer = "Not by themselves, but with a penalty the largest model beats the smallest."
        else:
            answer = "Not here." if any(gap.sign for gap in gaps) else "Not clearly."
        n = max(range(len(plain)), key=lambda n: plain[n][-1]["rmse"] - lowest[n])
        turn, end = best[n], plain[n][-1]
        course = f"Without L2, every model ends within {NOTABLE_RISE:.1%} of its best."
        if end["rmse"] > turn["rmse"] * (1 + NOTABLE_RISE):
            course = (
                f"With {FACTORS[n]} factors, validation RMSE is lowest at epoch {turn['epoch']:g}, "
                f"at {turn['rmse']:.3f}, and then rises to {end['rmse']:.3f}, while the training "
                f"loss goes from {turn['train_loss']:.3f} to {end['train_loss']:.3f}."
            )
            if end["train_loss"] < turn["train_loss"]:
                course += " That turn from better to worse is overfitting."
        standings = with_and(
            [
                f"{size} factors are {gap.to(str(FACTORS[0]))}"
                for size, gap in zip(FACTORS[1:], gaps, strict=True)
            ]
        )
        return (
            f"{answer}\n{course} On test, each at its best epoch, {standings}. The largest "
            f"with L2 is {with_l2.against(larger[-1], 4).to('the same model without')}, and after "
            f"{EPOCHS} epochs its validation RMSE is {penalised[-1]['rmse']:.3f} instead of "
            f"{plain[-1][-1]['rmse']:.3f}."
        )
