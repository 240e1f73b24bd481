"""One trial of RecBole's FM, NFM, WideDeep or NeuMF. `options` are RecBole's own settings."""

import contextlib
import itertools
import tempfile
from pathlib import Path

import numpy as np
import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.data.interaction import Interaction
from recbole.trainer import Trainer
from recbole.utils import get_model, init_seed

from benchmarks.peers.parts import LIKE_FROM, part_path
from benchmarks.peers.torch_sides import trained_parameters, use_threads
from benchmarks.peers.trial import Fit, Trial, Watch, serve

NAME = "given"
PARTS = ["train", "valid", "test"]
HEADER = "user_id:token,item_id:token,rating:float,timestamp:float"


def configure(trial: Trial) -> Config:
    Path(NAME).mkdir()
    for part in PARTS:
        rows = part_path(trial.split_dir, part).read_text().partition("\n")[2]
        Path(NAME, f"{NAME}.{part}.inter").write_text(f"{HEADER}\n{rows}")
    settings = {"data_path": ".", "benchmark_filename": PARTS, "field_separator": ","}
    if trial.model == "NeuMF":
        settings["load_col"] = {"inter": ["user_id", "item_id"]}
    else:
        settings["load_col"] = {"inter": ["user_id", "item_id", "rating"]}
        settings["threshold"] = {"rating": LIKE_FROM}
    return Config(trial.model, NAME, config_dict=settings | {"use_gpu": False} | trial.options)


def prepare(trial: Trial) -> Fit:
    use_threads(trial.threads)
    config = configure(trial)
    dataset = create_dataset(config)
    batches, *_ = data_preparation(config, dataset)
    table_rows, trained_ids = dataset.user_num + dataset.item_num, trial.parts.trained_ids

    def codes(column: str, count: int) -> torch.Tensor:
        known = dataset.field2token_id[column]
        return torch.tensor([known.get(str(token), 0) for token in range(count)])

    user_codes, item_codes = map(codes, ("user_id", "item_id"), trial.parts.shape)

    def fit(seed: int, watch: Watch) -> None:
        init_seed(seed, True)
        model = get_model(trial.model)(config, dataset)
        trainer, count = Trainer(config, model), trained_parameters(model, table_rows, trained_ids)

        @torch.no_grad()
        def pairs(users: np.ndarray, items: np.ndarray) -> np.ndarray:
            asked = Interaction({"user_id": user_codes[users], "item_id": item_codes[items]})
            return model.eval().predict(asked).numpy()

        for epoch in itertools.count():
            trainer._train_epoch(batches, epoch)
            watch.after_epoch(count, pairs)

    return fit


if __name__ == "__main__":
    # RecBole writes logs into the folder it runs in.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        contextlib.chdir(scratch),
    ):
        serve(prepare)
