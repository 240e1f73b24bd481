"""The work that is timed, and how each side is set up for it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

SHAPE: dict[str, Any] = {"factors": 64, "layers": (128, 64, 32), "dropout": 0.3}
HASHED = SHAPE | {"factors": 256, "bucket_size": 20_000, "batch_size": 256}
BATCHES = (256, 4096)


class Setup(NamedTuple):
    side: str
    model: str
    options: dict[str, Any]


class Goal(NamedTuple):
    """A validation figure, a little short of where the peer's curve levels off."""

    metric: str
    value: float
    most_epochs: int = 60
    patience: int = 4


class Contest(NamedTuple):
    """Rows per second, or with a goal the time to it. `target` is how many times as fast."""

    work: str
    ours: Setup
    peer: Setup
    target: float | None
    differs: str  # all that our settings cannot match
    goal: Goal | None = None
    alike: bool = True  # the same network, loss and batch, with parameter counts that must agree
    peer_extra: int = 0  # parameters of the peer's that `differs` accounts for
    threaded: bool = True
    headline: bool = False  # measured on one thread and on all cores
    most_repeats: int | None = None  # of our side, where a run is long


def ours(task: str, model: str, **options: Any) -> Setup:
    return Setup("ours", model, {"task": task} | options)


def plain(model: str, **options: Any) -> Setup:
    """With no penalty and no pre-training, which the peers are not given either."""
    return ours("like", model, l2=0, pretrain=False, **options)


DENSE_ADAM = "Its Adam moves every table row at each step, and ours the rows of the batch."
RECBOLE_DROPOUT = "Its dropout comes before each hidden layer, and ours after each"
DEFAULTS = "Not alike: we use our defaults, and it the quickest set-up of a short search."


def _in_recbole(model: str, batch: int) -> Setup:
    options = {"embedding_size": SHAPE["factors"], "mlp_hidden_size": SHAPE["layers"]}
    options |= {"dropout_prob": SHAPE["dropout"], "train_batch_size": batch}
    return Setup("recbole", model, options)


def _in_deepctr(model: str, batch: int, **more: Any) -> Setup:
    options = {"factors": SHAPE["factors"], "dnn_hidden_units": SHAPE["layers"]}
    options |= {"dnn_dropout": SHAPE["dropout"], "l2_reg_embedding": 0, "l2_reg_linear": 0}
    return Setup("deepctr", model, options | {"batch_size": batch} | more)


def _normalised_nfm(batch: int) -> Setup:
    """RecBole's NFM always has batch normalisation and sigmoids."""
    return plain("nfm", batch_size=batch, batch_norm=True, activation="sigmoid", **SHAPE)


# fmt: off
def _rates() -> Iterator[Contest]:
    for batch, nfm_target, wide_target in zip(BATCHES, (5.0, 3.0), (4.0, 2.5), strict=True):
        nfm, wide = (plain(model, batch_size=batch, **SHAPE) for model in ("nfm", "wide-deep"))
        yield Contest(
            f"NFM with batch normalisation and sigmoids, batch {batch}", _normalised_nfm(batch),
            _in_recbole("NFM", batch), nfm_target,
            f"{RECBOLE_DROPOUT} and after the pooling, which is once more. {DENSE_ADAM}",
            headline=True)
        yield Contest(
            f"NFM with ReLU and no normalisation, batch {batch}", nfm,
            _in_deepctr("NFM", batch, bi_dropout=SHAPE["dropout"]), nfm_target, DENSE_ADAM)
        yield Contest(
            f"Wide & Deep, batch {batch}", wide, _in_recbole("WideDeep", batch), wide_target,
            f"{RECBOLE_DROPOUT}. It has two output biases, where we have one. {DENSE_ADAM}",
            peer_extra=1)
        yield Contest(
            f"Wide & Deep, batch {batch}", wide, _in_deepctr("WDL", batch), wide_target, DENSE_ADAM)


RATES = list(_rates())

HASHED_WORK = "NFM, 256 factors, 20,000 buckets, batch 256"
MODULO = "It takes ids modulo the buckets, and we hash them; both do so before the timed epochs."
HASHED_RATES = [
    Contest(f"{HASHED_WORK}, against {name}", plain("nfm", **HASHED), Setup("torch", kind, HASHED),
            target, MODULO if kind == "sparse" else f"{MODULO} {DENSE_ADAM}",
            headline=kind == "sparse")
    for kind, name, target in [
        ("sparse", "SparseAdam", 5.0), ("dense", "Adam", 30.0), ("fused", "fused Adam", 30.0)]
]

# RecBole's and Cornac's are those that reached a goal soonest in a short search.
NEUMF = {
    "mf_embedding_size": 32,
    "mlp_embedding_size": 32,
    "mlp_hidden_size": [32, 16, 8],
    "dropout_prob": 0.0,
    "train_neg_sample_args": {"distribution": "uniform", "sample_num": 4},
    "train_batch_size": 4096,
    "learning_rate": 0.005,
}
FM = {"embedding_size": 64, "train_batch_size": 2048, "learning_rate": 0.005, "weight_decay": 3e-5}
MF = {"k": 100, "lambda_reg": 0.1, "learning_rate": 0.015}
NDCG, AUC, RMSE = Goal("ndcg@10", 0.23), Goal("auc", 0.795), Goal("rmse", 0.915, patience=10)
SAMPLED_RMSE = Goal("rmse", 0.897, most_epochs=300, patience=40)
OWN_PENALTY = "Each side has its own start and its own kind of L2 penalty."
GOALS = [
    Contest(
        "NeuMF, 32 factors, batch 4096",
        ours("ranking", "neumf", factors=32, layers=(32, 16, 8), batch_size=4096, negatives=4,
             learning_rate=0.005),
        Setup("recbole", "NeuMF", NEUMF), 5.0,
        f"We add a fixed vector to each side of the product. {OWN_PENALTY} {DENSE_ADAM}", NDCG),
    Contest(
        "FM, 64 factors, batch 2048",
        ours("like", "fm", factors=64, batch_size=2048, learning_rate=0.005),
        Setup("recbole", "FM", FM), 10.0, f"{OWN_PENALTY} {DENSE_ADAM}", AUC),
    Contest(
        "MF, 100 factors, SGD on single rows",
        ours("rating", "mf", factors=100, optimizer="sgd", batch_size=1, learning_rate=0.0075),
        Setup("cornac", "MF", MF), None,
        "Its global mean is fixed, and ours is learned. We fit standardised ratings, at half its "
        f"rate since our gradient is twice its own. {OWN_PENALTY}", RMSE, most_repeats=1),
    Contest(
        "Bayesian FM, 10 factors", ours("rating", "bayes-fm", factors=10),
        Setup("myfm", "MyFMRegressor", {"rank": 10}), 2.0,
        "The counts are of one sample. Our sampler over-relaxes, and we keep the samples' mean at "
        "rank 40.", SAMPLED_RMSE, threaded=False),
    Contest("NeuMF", ours("ranking", "neumf"), Setup("recbole", "NeuMF", NEUMF), 5.0, DEFAULTS,
            NDCG, alike=False),
    Contest("FM", ours("like", "fm"), Setup("recbole", "FM", FM), 10.0, DEFAULTS, AUC, alike=False),
    Contest("MF", ours("rating", "mf"), Setup("cornac", "MF", MF), 1.0, DEFAULTS, RMSE,
            alike=False),
]

# In both, an observed pair weighs 60 times an unobserved one, and the penalty about 40 times.
ALS_PEERS = [
    Setup("implicit", "ALS", {"factors": 64, "regularization": 40, "alpha": 60}),
    Setup("irspack", "iALS", {"n_components": 64, "alpha0": 0.017, "reg": 0.7, "nu": 0}),
]
RECALL = Goal("recall@20", 0.15)
GROWING_PENALTY = "Its penalty is the same for every row, and half of ours grows with a row's uses."
UNTUNED = "Not alike: we use our defaults, and it has 64 factors and a confidence of 60."
GOWALLA_GOALS = [
    *(Contest("iALS, 64 factors, confidence 60",
              ours("ranking", "ials", factors=64, confidence=59, l2=0.02), peer, 1 / 1.1,
              GROWING_PENALTY, RECALL) for peer in ALS_PEERS),
    *(Contest("iALS", ours("ranking", "ials"), peer, 1 / 1.1, UNTUNED, RECALL, alike=False)
      for peer in ALS_PEERS),
    *(Contest("MF, against iALS", ours("ranking", "mf"), peer, 1 / 4, UNTUNED, RECALL, alike=False)
      for peer in ALS_PEERS),
]

STARTS = [
    Contest("FM, batch 256", plain("fm", factors=SHAPE["factors"], batch_size=256),
            _in_recbole("FM", 256), None, DENSE_ADAM),
]
# fmt: on
