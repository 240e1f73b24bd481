"""Files that users already have must keep their scores.

If this fails, a model's weights have changed their names or their meaning: raise the format's
version and convert older files on reading. Run as a script, this writes samples for a new version.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recsys_core.readers.loading import load
from recsys_core.registry.defaults import resolve
from recsys_core.registry.models import MODELS
from recsys_core.serving.model_file import MODEL_FILE
from recsys_core.serving.recommender import load_model, restore
from recsys_core.serving.weights import read_weights, save_weights
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from recsys_core.training.job import Job
from recsys_core.training.loop import train

SAMPLES = Path(__file__).parent / "samples"


def scores_of(model):
    return model.predict(["u0", "u1", "u2", "nobody"], ["i1", "i2", "i3", "i4"])["score"].tolist()


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/*.model")), ids=lambda path: path.stem)
def test_an_exported_model_keeps_its_scores(path):
    expected = json.loads(path.with_name("scores.json").read_bytes())[path.stem]
    assert scores_of(load_model(path)) == pytest.approx(expected, abs=1e-4)


def test_a_stored_run_keeps_its_weights():
    fitted = read_weights(SAMPLES / "version-1" / "mf.weights")
    exported = load_model(SAMPLES / "version-1" / "mf.model")._trained
    assert fitted.scale == exported.scale
    assert np.array_equal(fitted.weights["vectors"], exported.model.vectors)


def write_samples(folder):
    rows = [(f"u{u}", f"i{i}", 1 + u * i % 5) for u in range(8) for i in range(8) if (u + i) % 3]
    items = pd.DataFrame({"item": [f"i{i}" for i in range(8)], "genre": ["a", "a|b"] * 4})
    data = load(pd.DataFrame(rows, columns=["user", "item", "rating"]), items=items)
    small = {"factors": 3, "layers": (4,), "epochs": 5, "learning_rate": 0.1, "l2": 0}
    scores, weights = {}, folder / "mf.weights"
    for key in sorted(MODELS, key=lambda key: key == "mf"):
        protocol = Protocol.from_options(data.summary, {"task": MODELS[key].tasks[0]})
        # Wide & Deep's table of crosses would be a hundred times the size of the other samples.
        features = () if key == "wide-deep" else ("all",)
        used = resolve(MODELS[key], data.summary, protocol.task, small | {"features": features})
        split = split_dataset(data, protocol)
        *_, outcome = train(Job.of(MODELS[key], used, protocol.task), split)
        save_weights(weights, outcome)
        model = restore(weights, key, used, protocol, split)
        model.save(folder / f"{key}.model")
        scores[key] = np.round(scores_of(model), 6).tolist()
    (folder / "scores.json").write_text(json.dumps(scores) + "\n")


if __name__ == "__main__":
    write_samples(SAMPLES / f"version-{MODEL_FILE.version}")
