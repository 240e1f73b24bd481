import numpy as np

from recsys_core.readers.loading import load
from tests.readers.samples import ratings, warnings_of

ROWS = ratings(users=30)


def test_columns_beside_the_ratings_go_to_whom_they_describe():
    frame = ROWS.assign(
        country=np.where(ROWS["user"] % 2, "JP", "DE"),
        price=ROWS["item"] * 1.5,
        device=np.random.default_rng(0).choice(["phone", "desk"], len(ROWS)),
        wait=ROWS.index / 8,
    )
    data = load(frame)
    assert [*data.summary.features] == ["user.country", "item.price", "context.device"]
    assert "Not used: wait" in warnings_of(data)
    chosen = load(frame, context_columns="wait")
    assert chosen.to_frame()["context.wait"].tolist() == frame["wait"].tolist()
