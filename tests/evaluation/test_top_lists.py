import numpy as np
import pandas as pd

import recsys_core as rc
from recsys_core.text.runs import BoardNote, RunNote


def ratings(best_sellers_rate):
    """Everyone has the best-sellers, and rare items get 4 stars from whoever finds them."""
    random, rows = np.random.default_rng(0), []
    for user in range(200):
        rows += [(user, item, best_sellers_rate) for item in random.choice(12, 6, replace=False)]
        rows += [(user, 12 + item, 4.5) for item in random.choice(60, 2, replace=False)]
        rows += [(user, 72 + item, 1) for item in random.choice(60, 4, replace=False)]
    return pd.DataFrame(rows, columns=["user", "item", "rating"])


def test_a_rating_model_is_flagged_only_if_its_lists_do_worse_than_popularity():
    flagged, fine = (rc.compare(ratings(stars), ["bias"], learning_rate=0.05) for stars in (4, 5))
    assert str(RunNote.TRAILS_POPULARITY()) in flagged.table["flags"][0] and str(
        BoardNote.RANK_INSTEAD()
    ) in repr(flagged)
    assert str(RunNote.TRAILS_POPULARITY()) not in fine.table["flags"][0]
