"""One trial of RecBole's FM, NFM, WideDeep or NeuMF. `options` are RecBole's own settings."""

import contextlib
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.data.interaction import Interaction
from recbole.trainer import Trainer
from recbole.utils import get_model, init_seed

from benchmarks.peers.trial import LIKE_FROM, Trial

NAME = "given"
COLUMNS = ("user_id:token", "item_id:token", "rating:float")


def configure(trial: Trial) -> Config:
    Path(NAME).mkdir()
    for part, rows in trial.parts.items():
        lines = ["\t".join(map(str, row)) for row in (COLUMNS, *rows.tolist())]
        Path(NAME, f"{NAME}.{part}.inter").write_text("\n".join(lines))
    settings = {"data_path": ".", "benchmark_filename": list(trial.parts), "use_gpu": False}
    if trial.model == "NeuMF":
        settings["load_col"] = {"inter": ["user_id", "item_id"]}
    else:
        settings["load_col"] = {"inter": ["user_id", "item_id", "rating"]}
        settings["threshold"] = {"rating": LIKE_FROM}
    return Config(trial.model, NAME, config_dict=settings | trial.options)


def run(trial: Trial) -> None:
    config = configure(trial)
    init_seed(trial.seed, True)
    dataset = create_dataset(config)
    batches, *_ = data_preparation(config, dataset)
    model = get_model(trial.model)(config, dataset)
    trainer = Trainer(config, model)

    def codes(column: str, count: int) -> torch.Tensor:
        known = dataset.field2token_id[column]
        return torch.tensor([known.get(str(token), 0) for token in range(count)])

    user_codes, item_codes = codes("user_id", trial.user_count), codes("item_id", trial.item_count)

    @torch.no_grad()
    def scorer(users: np.ndarray, items: np.ndarray) -> np.ndarray:
        pairs = Interaction({"user_id": user_codes[users], "item_id": item_codes[items]})
        return model.eval().predict(pairs).numpy()

    seconds = 0.0
    for epoch in range(trial.epochs):
        started = time.perf_counter()
        trainer._train_epoch(batches, epoch)
        seconds += time.perf_counter() - started
        if trial.is_over_after(seconds, scorer) or trial.is_past_its_best:
            break


if __name__ == "__main__":
    ordered = Trial.from_stdin()
    # RecBole writes logs into the folder it runs in.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        contextlib.chdir(scratch),
    ):
        run(ordered)
    ordered.report()
