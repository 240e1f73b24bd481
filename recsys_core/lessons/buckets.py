"""The MovieLens-20M experiment on hashed ids, scaled to the data at hand."""

from statistics import fmean

from recsys_core.data.dataset import Summary
from recsys_core.files import readable_size
from recsys_core.lessons.lesson import Lesson, Results, Steps
from recsys_core.splits.hashing import collision_share, fingerprints
from recsys_core.store.datasets import DatasetStore
from recsys_core.text.phrases import with_and

ML20M_USERS, ML20M_ROWS = 138_493, 20_000_263
FACTORS, BUCKETS = (128, 256), (10_000, 20_000)
PUBLISHED_ACCURACY = (0.7054, 0.7191, 0.7057, 0.7246)  # in the order of the steps
NETWORK = {"layers": (128, 64, 32), "dropout": 0.3, "patience": 2}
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
        from_buckets = fmean(accuracy[1::2]) - fmean(accuracy[0::2])
        from_factors = fmean(accuracy[2:]) - fmean(accuracy[:2])
        sizes = bucket_sizes(data)
        prints = fingerprints(unhashed.store.datasets.catalogue(data.key).user_ids)
        shares = [f"{collision_share(prints, size):.0%}" for size in sizes]
        memory = [readable_size(4 * r.run.result["parameters"]) for r in (cells[1], unhashed)]
        standing = unhashed.against(cells[1], metric="accuracy")
        cost = {1: "clearly above", 0: "about the same as", -1: "clearly below"}[standing]
        # The step in buckets at each size of model, and in factors at each number of buckets.
        helps = {
            name: any(cells[more].against(cells[fewer], 4, "accuracy") > 0 for fewer, more in pairs)
            for name, pairs in (("Buckets", [(0, 1), (2, 3)]), ("Factors", [(0, 2), (1, 3)]))
        }
        larger = "Buckets" if from_buckets > from_factors else "Factors"
        answer = f"{larger}." if helps[larger] else "Neither clearly helps here."
        return (
            f"{answer} Doubling the buckets moves accuracy by {100 * from_buckets:+.1f} points, "
            f"and doubling the factors by {100 * from_factors:+.1f}. With {sizes[0]:,} and "
            f"{sizes[1]:,} buckets, {with_and(shares)} of users share theirs. With no hashing, "
            f"accuracy is {unhashed.run.result['test']['accuracy']:.1%}, {cost} "
            f"{accuracy[1]:.1%} with {sizes[1]:,} buckets, and the model takes {memory[1]} "
            f"instead of {memory[0]}. {_beside_published(accuracy, data)}"
        )


def _beside_published(accuracy: list[float], data: Summary) -> str:
    if (data.users, data.rows) != (ML20M_USERS, ML20M_ROWS):
        return (
            f"The buckets were scaled from MovieLens-20M's to this data's {data.users:,} users, "
            "so the published accuracies do not apply."
        )
    pairs = zip(accuracy, PUBLISHED_ACCURACY, strict=True)
    both = [f"{ours:.4f} ({theirs})" for ours, theirs in pairs]
    return f"Ours, with the published: {with_and(both)}."
