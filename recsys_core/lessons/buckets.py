"""The MovieLens-20M experiment on hashed ids, scaled to the data at hand."""

from recsys_core.data.dataset import Summary
from recsys_core.evaluation.intervals import Measurement
from recsys_core.files import readable_size
from recsys_core.lessons.lesson import Lesson, Steps
from recsys_core.lessons.results import Gap, Result, Results
from recsys_core.splits.hashing import collision_share, fingerprints
from recsys_core.store.datasets import DatasetStore
from recsys_core.text.phrases import with_and

ML20M_USERS, ML20M_ROWS = 138_493, 20_000_263
FACTORS, BUCKETS = (128, 256), (10_000, 20_000)
PUBLISHED_ACCURACY = (0.7054, 0.7191, 0.7057, 0.7246)  # in the order of the steps
NETWORK = {"layers": (128, 64, 32), "dropout": 0.3, "patience": 2}
COMPARISONS = 4
UNHASHED = f"{FACTORS[0]} factors, no hashing"


def bucket_sizes(data: Summary) -> list[int]:
    """As many users to a bucket as in the original."""
    few, many = (round(size * data.users / ML20M_USERS) for size in BUCKETS)
    return [max(1, few), max(2, few + 1, many)]


class Buckets(Lesson):
    question = "Which matters more, factors or hash buckets?"
    explanation = (
        "Hashing maps ids into a fixed number of **buckets**, so the embedding table cannot grow "
        "without bound. The price is that ids in one bucket share a vector: the model takes "
        "several people for one. A published experiment trained NFM on MovieLens-20M with 128 or "
        "256 factors and 10,000 or 20,000 buckets. On smaller data we scale the buckets to the "
        "same number of users per bucket."
    )
    task = "like"
    metric = "accuracy"
    drawn = 0

    def steps(self, data: Summary, datasets: DatasetStore) -> Steps:
        request = self.request(data, **NETWORK)
        hashed = {
            f"{n} factors, {size:,} buckets": request.plan("nfm", factors=n, bucket_size=size)
            for n in FACTORS
            for size in bucket_sizes(data)
        }
        return hashed | {UNHASHED: request.plan("nfm", factors=FACTORS[0])}

    def conclusion(self, results: Results, data: Summary) -> str:
        *cells, unhashed = results.values()
        accuracy = [cell.run.result["test"]["accuracy"] for cell in cells]
        # In the order of the steps: few and many buckets at the fewer factors, then at the more.
        by_buckets, by_factors = _step(cells[1::2], cells[::2]), _step(cells[2:], cells[:2])
        # The difference between those two gains is the one between these two runs.
        lead = cells[1].against(cells[2], COMPARISONS, "accuracy").sign
        if lead and (by_buckets if lead > 0 else by_factors).sign > 0:
            answer = "Buckets." if lead > 0 else "Factors."
        elif max(by_buckets.sign, by_factors.sign) > 0:
            answer = "Neither clearly matters more."
        else:
            answer = "Neither clearly helps here."
        few, many = bucket_sizes(data)
        catalogue = unhashed.store.datasets.catalogue(data.key)
        users, items = (
            collision_share(fingerprints(ids), many)
            for ids in (catalogue.user_ids, catalogue.item_ids)
        )
        memory = [readable_size(4 * r.run.result["parameters"]) for r in (cells[1], unhashed)]
        cost = unhashed.against(cells[1], COMPARISONS, "accuracy")
        return (
            f"{answer}\nIn test accuracy, {many:,} buckets are {by_buckets.to(f'{few:,}')}, and "
            f"{FACTORS[1]} factors are {by_factors.to(str(FACTORS[0]))}. With {many:,} buckets, "
            f"{users:.0%} of users and {items:.0%} of items share theirs, and accuracy is "
            f"{accuracy[1]:.3f}. With no hashing it is {unhashed.measured('accuracy').value:.3f}, "
            f"{cost.to('that')}, and the model takes {memory[1]} instead of {memory[0]}. "
            f"{_beside_published(accuracy, data)}"
        )


def _step(more: list[Result], fewer: list[Result]) -> Gap:
    """What one setting does, on average over the values of the other."""

    def mean(results: list[Result]) -> Measurement:
        one, other = (result.measured("accuracy") for result in results)
        return Measurement((one.value + other.value) / 2, (one.influence + other.influence) / 2)

    return Gap.between(mean(more), mean(fewer), more[0].task, COMPARISONS, "accuracy")


def _beside_published(accuracy: list[float], data: Summary) -> str:
    if (data.users, data.rows) != (ML20M_USERS, ML20M_ROWS):
        return (
            f"The buckets were scaled from MovieLens-20M's to this data's {data.users:,} users, "
            "so the published accuracies do not apply."
        )
    pairs = zip(accuracy, PUBLISHED_ACCURACY, strict=True)
    both = [f"{ours:.4f} ({theirs})" for ours, theirs in pairs]
    return f"Ours, with the published: {with_and(both)}."
