import numpy as np
import pandas as pd
import pytest

import recsys_core as rc


def test_a_model_that_beats_biases_which_fit_noise_is_no_winner(store):
    random = np.random.default_rng(0)
    users, items = np.divmod(random.permutation(800 * 400)[:40_000], 400)
    data = rc.load(
        pd.DataFrame({"user": users, "item": items, "rating": random.integers(1, 6, 40_000)})
    )
    result = rc.compare(data, ["mlp"], seeds=4, epochs=1, device="cpu")
    (standing,) = result.verdict.standings
    assert standing.gains_on_baseline["rmse"] == 1 and not standing.beats_baseline
    assert "Nothing clearly beats both the plain average and the baseline" in result.verdict.text
    assert "MLP, beats it on test, but not the average" in result.verdict.text.replace(
        ", 1 epoch", ""
    )
    parts = rc.split(data)
    errors = parts.test["rating"] - parts.train["rating"].mean()
    stored = store.find(result.verdict.best).result["average"]
    assert stored["rmse"] == pytest.approx(np.sqrt((errors**2).mean()))
