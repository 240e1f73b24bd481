"""The work that is timed, and how each peer is set up for it."""

from typing import Any, NamedTuple

SHAPE: dict[str, Any] = {"factors": 64, "layers": (128, 64, 32), "dropout": 0.3}


class Setup(NamedTuple):
    peer: str
    model: str
    options: dict[str, Any]
    threaded: bool = True


class Goal(NamedTuple):
    """A test figure to reach, and how many times sooner than the peer."""

    work: str
    model: str
    task: str
    metric: str
    value: float
    target: float
    setups: list[Setup]
    most_peer_epochs: int = 60


def throughput_setups(model: str, batch: int) -> list[Setup]:
    in_recbole, in_deepctr = {"nfm": ("NFM", "NFM"), "wide-deep": ("WideDeep", "WDL")}[model]
    recbole = {
        "embedding_size": SHAPE["factors"],
        "mlp_hidden_size": SHAPE["layers"],
        "dropout_prob": SHAPE["dropout"],
        "train_batch_size": batch,
    }
    deepctr = SHAPE | {"batch_size": batch}
    return [Setup("recbole", in_recbole, recbole), Setup("deepctr", in_deepctr, deepctr)]


# RecBole's and Cornac's are those that reached the goal soonest in a short search.
NEUMF = {
    "mf_embedding_size": 8,
    "mlp_embedding_size": 32,
    "mlp_hidden_size": [32, 16, 8],
    "dropout_prob": 0.0,
    "train_neg_sample_args": {"distribution": "uniform", "sample_num": 4},
    "train_batch_size": 4096,
    "learning_rate": 0.005,
}
FM = {"embedding_size": 64, "train_batch_size": 2048, "learning_rate": 0.005, "weight_decay": 3e-5}
MF = {"k": 100, "lambda_reg": 0.1, "learning_rate": 0.015}

# fmt: off
GOALS = [
    Goal("NeuMF to NDCG@10 0.265", "neumf", "ranking", "ndcg@10", 0.265, 5.0,
         [Setup("recbole", "NeuMF", NEUMF)]),
    Goal("FM to AUC 0.785", "fm", "like", "auc", 0.785, 10.0, [Setup("recbole", "FM", FM)]),
    Goal("MF to RMSE 0.912", "mf", "rating", "rmse", 0.912, 1.0, [Setup("cornac", "MF", MF)]),
    Goal("Bayesian FM to RMSE 0.897", "bayes-fm", "rating", "rmse", 0.897, 2.0,
         [Setup("myfm", "MyFMRegressor", {"rank": 10}, threaded=False)], most_peer_epochs=300),
]
# fmt: on
