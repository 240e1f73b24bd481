import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.errors import InputError


@pytest.fixture(scope="module")
def log():
    random, rows = np.random.default_rng(0), 3000
    events = {
        "user": random.integers(0, 150, rows),
        "item": random.integers(0, 60, rows),
        "event": random.choice(
            ["view", "cart", "purchase", "return"], rows, p=[0.6, 0.2, 0.1, 0.1]
        ),
        "time": pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(rows) / 5, "D"),
    }
    frame = pd.DataFrame(events)
    frame.loc[rows - 1, ["item", "event"]] = 999, "view"  # only the test period has it
    return frame


@pytest.mark.parametrize("key", ["ease", "item-knn", "rp3beta", "buy-again"])
def test_a_users_own_events_give_their_own_list(log, key, tmp_path):
    rc.compare(log, [key])[key].refit().save(tmp_path / "model")
    model, own = rc.load_model(tmp_path / "model"), log[log["user"] < 20]
    known = model.recommend(own["user"].unique(), 5)
    assert model.recommend_for(own, 5)["item"].tolist() == known["item"].tolist()


def test_a_return_is_no_purchase_and_old_events_count_less(log):
    model = rc.compare(log, ["buy-again"], repeat_items="include")["buy-again"]
    basket = pd.DataFrame({"item": [5, 5, 20], "event": ["Return", "view", "purchase"]})
    assert model.recommend_for(basket, 2)["item"].tolist() == ["20", "5"]
    with pytest.raises(InputError, match="kinds of event are"):
        model.recommend_for(basket.assign(event="gift"))

    model._trained.model.arrays["half_life"] = np.array([86_400.0])
    dates = pd.to_datetime(["2024-01-01", "2024-01-01", "2024-01-03"]).date
    top = model.recommend_for(pd.DataFrame({"item": [5, 5, 9], "time": dates}), 2)
    assert top["item"].tolist() == ["9", "5"] and top["score"].round(2).tolist() == [1, 0.5]


def test_an_allowed_item_that_cannot_be_scored_is_named(log):
    model = rc.compare(log, ["ease"])["ease"]
    with pytest.warns(UserWarning, match="the training rows have no item '999'"):
        assert model.recommend(1, only=[999, 1], exclude="nothing")["item"].tolist() == ["1"]
