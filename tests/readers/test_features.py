import numpy as np
import pandas as pd

from recsys_core.readers.loading import load
from tests.readers.samples import feature_values, ratings

ROWS = ratings(users=30)


def test_each_column_gets_its_kind():
    n = np.arange(1, 31)
    users = pd.DataFrame({"user": n, "age": n + 17, "zip": n % 12, "city": n % 15, "same": "x"})
    users["income"] = [f"{1234.5 * k:,.2f} USD" for k in n]
    users["tags"] = ["a; b", "c", "b;c"] * 10
    users["plan"] = ["Free", "free.", "free", "free", "Paid"] * 6
    data = load(ROWS, users=users)
    assert data.summary.features == {
        **dict.fromkeys(["user.age", "user.income"], "numeric"),
        **dict.fromkeys(["user.zip", "user.city", "user.plan"], "categorical"),
        "user.tags": "multi-valued",
    }
    assert feature_values(data, "user.income")[1] == 2469
    assert feature_values(data, "user.tags")[:3] == ["a|b", "c", "b|c"]
    assert set(feature_values(data, "user.plan")) == {"free", "Paid"}
