import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.evaluation.imported_scores import score_predictions
from recsys_core.readers.predictions import read_predictions
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from tests.conftest import small_shop
from tests.findings import said

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def scored(frame, data=None, **options):
    data = data or small_shop()
    protocol = Protocol.from_options(data.summary, options)
    predictions = read_predictions(frame, data.summary, data.catalogue, protocol.task)
    return score_predictions(predictions, split_dataset(data, protocol), protocol.task)


def guesses(low, high, **options):
    parts = rc.split(small_shop(), **options)
    rows = pd.concat([parts.valid, parts.test], ignore_index=True)
    return parts, rows.assign(score=np.random.default_rng(0).uniform(low, high, len(rows)))


def test_missing_rows_get_the_training_mean_and_others_are_counted():
    parts, rows = guesses(3, 4)
    found = scored(pd.concat([rows[:-100], parts.train[:7].assign(score=1)]))
    mean = parts.train["rating"].astype(float).mean()
    filled = np.r_[rows["score"][400:-100], [mean] * 100]
    rmse = np.sqrt(np.mean((filled - parts.test["rating"]) ** 2))
    assert found.test.values["rmse"] == pytest.approx(rmse)
    assert said(found.warnings) == [
        "Left out: 7 (neither a validation nor a test row).",
        f"No score for 100 of 400 test rows, which get the training mean, {mean:.3g}.",
    ]


def test_a_missing_like_gets_the_share_of_likes():
    parts, rows = guesses(0, 1, task="like")
    outcomes = scored(rows[:-1], task="like").test.outcomes
    assert outcomes[-1] == pytest.approx(parts.train["like"].mean())


def test_ratings_are_clipped_as_those_of_a_model_are():
    _, rows = guesses(3, 4)
    rows.loc[798:, "score"] = [-2, 5.5]
    found = scored(rows)
    assert found.test.outcomes[-2:].tolist() == [1, 5]
    assert said(found.warnings) == ["Clipped to 1 to 5: 2 of the test scores."]


@pytest.mark.parametrize(
    ("task", "low", "high", "cause"),
    [("rating", 0, 1, "on the data's scale, from 1 to 5"), ("like", -0.1, 1, "apply a sigmoid")],
)
def test_scores_on_another_scale_are_refused(task, low, high, cause):
    with pytest.raises(rc.InputError, match=cause):
        scored(guesses(low, high, task=task)[1], task=task)


@pytest.mark.parametrize(
    ("task", "score", "warning"),
    [
        ("rating", lambda rows: rows["rating"], "Too good to be true"),
        ("like", lambda rows: rows["like"], "Too good to be true"),
        ("like", lambda rows: rows["rating"] / 5, "Too good to be true"),
        ("rating", lambda rows: 1 + rows["score"], "may be on another scale"),
        ("rating", 3.5, "all the same"),
        ("ranking", 1, "Too good to be true: its lists hold nearly every"),
    ],
)
def test_doubtful_scores_are_judged_with_a_warning(task, score, warning):
    found = scored(guesses(0, 1, task=task)[1].assign(score=score), task=task)
    assert sum(warning in each for each in said(found.warnings)) == 2


def test_answers_hidden_among_scores_of_the_whole_catalogue_are_noticed():
    catalogue, test = small_shop().catalogue, rc.split(small_shop(), task="ranking").test
    pairs = pd.MultiIndex.from_product([catalogue.user_ids, catalogue.item_ids])
    answers = pairs.isin(pd.MultiIndex.from_frame(test[["user", "item"]]))
    frame = pairs.to_frame(False, ["user", "item"]).assign(score=answers * 1.0)
    assert said(scored(frame, task="ranking").warnings) == [
        "Too good to be true: its lists start with the test items."
    ]


def test_scores_of_another_split_are_mostly_missing_or_refused():
    parts, _ = guesses(3, 4)
    with pytest.raises(
        rc.InputError, match=r"No test row has a score.*same data, task and options"
    ):
        scored(parts.valid.assign(score=3))
    warnings = said(scored(guesses(3, 4, split_seed=1)[1]).warnings)
    assert sum("No score for 3" in each for each in warnings) == 2


def lists(text, **options):
    """Ann has trained on a, validates on b and tests on c. Bob's are d, e and f."""

    def rows(pairs):
        return pd.DataFrame([pair.split() for pair in pairs.split(",")]).rename(columns=names.get)

    names = dict(enumerate(["user", "item", "part"]))
    train = rows("ann a, bob d, " + ",".join(f"cy {item}" for item in "abcdef"))
    data = rc.load(train, valid=rows("ann b, bob e"), test=rows("ann c, bob f"))
    found = scored(rows(text), data, **options)
    return found.valid and found.valid.values, found.test.values, said(found.warnings)[1:]


def test_one_list_serves_both_parts_without_what_the_user_already_has():
    valid, test, warnings = lists("ann a, ann b, ann c, ann d, bob a, bob e, bob b, bob f", k=2)
    assert valid["ndcg@2"] == pytest.approx((1 + 1 / np.log2(3)) / 2)
    assert (test["ndcg@2"], test["hit@2"], warnings) == (0.5, 0.5, [])


def test_an_item_that_is_not_listed_gains_nothing_from_a_short_list():
    _, test, warnings = lists("ann b, ann d", k=10)
    assert test.items() >= {"ndcg@10": 0, "recall@10": 0, "mrr@10": 0, "coverage@10": 1 / 6}.items()
    assert warnings[0] == "No list for 1 of 2 test queries, which count as misses."
    assert warnings[1].startswith("1 of 2 test lists have under 10 items")


def test_nor_does_it_in_sampled_ranking():
    _, test, warnings = lists("ann b, ann d, bob f", sampled=True)
    assert test["hit@10"] == test["ndcg@10"] == 0.5
    assert warnings[0].startswith("No score for 1 of 2 test rows, which count as misses")


def test_each_part_can_have_lists_of_its_own():
    valid, test, _ = lists("ann b valid, bob e valid, ann d test, bob f test", k=1)
    assert (valid["hit@1"], test["hit@1"]) == (1, 0.5)
    assert lists("ann b test, ann c test, bob f test", k=1)[0] is None


def test_lists_that_leave_out_the_validation_items_cannot_lead():
    valid, test, warnings = lists("ann c, bob f", k=1)
    assert (valid, test["hit@1"]) == (None, 1)
    assert warnings == ["It has no validation rows, so it cannot be the leader."]
    with pytest.raises(rc.InputError, match="No test user has a list"):
        lists("cy a")


def test_lists_that_leave_out_every_held_out_item_are_told_so():
    model = rc.compare(small_shop(), "popular", task="ranking")["popular"]
    found = scored(model.recommend(small_shop().catalogue.user_ids, exclude="seen"), task="ranking")
    assert found.test.values["hit@10"] == 0
    assert said(found.warnings)[-1].startswith("No list holds a test item")
