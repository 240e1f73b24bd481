import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from benchmarks import chance
from recsys_core.evaluation.ranking_evaluator import RankingEvaluator
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from recsys_core.tasks import Ranking
from recsys_core.training.batches import draw_by_weight
from tests.readers.samples import refusal, table, warnings_of

FUNNEL = chance.funnel(np.random.default_rng(0), "D")
STAPLES = chance.staples(np.random.default_rng(0))


def protocol_of(data, **options):
    return Protocol.from_options(data.summary, options)


def split_of(data, **options):
    return split_dataset(data, protocol_of(data, **options))


@pytest.mark.parametrize("name", ["event", "Event Type", "action", "behavior", "what"])
def test_the_kind_of_event_is_found_by_its_name_or_its_words(name):
    kinds = FUNNEL["event"].mask(FUNNEL.index % 2 == 0, FUNNEL["event"].str.upper())
    data = rc.load(FUNNEL.drop(columns="event").assign(**{name: kinds}))
    assert data.summary.event_weights == {"view": 1, "addtocart": 3, "transaction": 5}
    assert not data.summary.features
    assert data.to_frame()["event"].tolist() == FUNNEL["event"].tolist()


def test_numbered_kinds_are_asked_about_and_a_column_can_stay_context():
    numbered = FUNNEL.assign(event=pd.factorize(FUNNEL["event"])[0] + 1)
    assert refusal(numbered).option == "rating_column"
    assert rc.load(numbered, rating_column="none").summary.event_weights == dict.fromkeys("123", 1)
    assert "context.event" in rc.load(FUNNEL, context_columns=["event"]).summary.features


@pytest.mark.parametrize("given", [{"View": 0, "transaction": 2.5}, "View=0, transaction=2.5"])
def test_weights_can_be_given_and_zero_leaves_a_kind_out(given):
    data = rc.load(FUNNEL, event_weights=given)
    assert data.summary.event_weights == {"view": 0, "transaction": 2.5, "addtocart": 3}
    assert "addtocart 3" in warnings_of(data)
    assert "view" not in set(rc.split(data).train["event"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"event_weights": {"purchase": 5}}, "the kinds of event are: view"),
        ({"event_weights": "view"}, "names with numbers"),
        ({"event_weights": {"view": -1}}, "names with numbers"),
        ({"event_weights": "view=0,addtocart=0,transaction=0"}, "weight 0"),
        ({"event_weights": {"view": 1}, "event_column": "none"}, "Which column"),
        ({"event_column": "time", "time_column": "none"}, "50 kinds"),
        ({"unrated": 0}, "needs a column of ratings"),
    ],
)
def test_bad_options_name_the_cause(options, cause):
    assert cause in str(refusal(FUNNEL, **options))


def test_a_pair_trains_with_the_weight_of_its_weightiest_event():
    split = split_of(rc.load(FUNNEL), split="random")
    weights = split.train.weights / split.train.weights.min()
    assert set(weights.round(4)) == {1, 3, 5} and split.train.weights.mean() == pytest.approx(1)
    np.testing.assert_array_equal(split.history.matrix.data, split.train.weights)
    drawn = np.bincount(draw_by_weight(split.train.weights), minlength=len(weights))
    assert np.abs(drawn - split.train.weights).max() < 1


def test_only_the_chosen_kinds_are_hits_and_the_others_still_train():
    data = rc.load(FUNNEL)
    parts = rc.split(data, hit_events="Transaction")
    assert set(parts.valid["event"]) == set(parts.test["event"]) == {"transaction"}
    assert len(parts.train) == len(rc.split(data).train)
    assert "a hit is transaction" in protocol_of(data, hit_events=["transaction"]).description
    assert protocol_of(data, hit_events=list(chance.STEPS)) == protocol_of(data)
    with pytest.raises(rc.InputError, match="kinds of event are"):
        protocol_of(data, hit_events="purchase")


def test_a_timed_log_is_split_in_time_unless_it_cannot_be():
    assert protocol_of(rc.load(STAPLES)).split == "time" and protocol_of(rc.load(STAPLES)).refit
    assert protocol_of(rc.load(STAPLES), split_seed=1).split == "random"
    assert protocol_of(rc.load(STAPLES.assign(time="2024-01-01"))).split == "random"
    three_days = rc.load(
        STAPLES.assign(time=chance.START + pd.to_timedelta(STAPLES.index % 3, "D"))
    )
    assert [part["time"].nunique() for part in vars(rc.split(three_days)).values()] == [1, 1, 1]
    only_test = rc.split(STAPLES, test_cutoff="2024-03-15")
    assert only_test.test["time"].min() == pd.Timestamp("2024-03-15") and len(only_test.valid)


def test_repeat_items_follows_the_training_rows_alone():
    assert protocol_of(rc.load(STAPLES)).task.repeat_items == "include"
    assert protocol_of(rc.load(FUNNEL)).task.repeat_items == "exclude"
    firsts = STAPLES.sort_values("time").drop_duplicates(["user", "item"])
    later = STAPLES.assign(time=STAPLES["time"] + pd.Timedelta(days=100))
    data = rc.load(pd.concat([firsts, later]))
    assert protocol_of(data, cutoff="2024-04-05").task.repeat_items == "exclude"
    assert protocol_of(data, cutoff="2024-06-01").task.repeat_items == "include"


def test_a_repeat_is_held_out_only_where_it_counts():
    rows = table("user,item,time", "a,x,2024-01-01", "b,y,2024-01-01", "a,y,2024-02-01")
    rows = pd.concat([rows, table("user,item,time", "a,x,2024-03-01", "b,x,2024-03-01")])
    cuts = {"cutoff": "2024-02-01", "test_cutoff": "2024-03-01"}
    assert rc.split(rows, repeat_items="include", **cuts).test["user"].tolist() == ["a", "b"]
    assert rc.split(rows, repeat_items="exclude", **cuts).test["user"].tolist() == ["b"]
    with pytest.warns(UserWarning, match="no effect on a random split"):
        rc.split(STAPLES, split="random", repeat_items="include")


def test_each_task_merges_a_parts_repeats_in_its_own_way():
    train = table("user,item,v,time", "a,x,5,2024-01-02", "a,x,1,2024-01-01", "b,x,2,2024-01-01")
    held = table("user,item,v,time", "c,x,1,2024-02-01", "d,x,5,2024-02-01")

    parts = train, held, held.assign(user=["e", "f"])

    def trained(task, frames=parts, **options):
        data = rc.load(frames[0], valid=frames[1], test=frames[2], rating_column="v", **options)
        return split_of(data, task=task).train.ratings.tolist()

    assert trained("rating") == [5, 2]
    assert trained("like", value_kind="counts") == [6, 2]
    shown = [frame.assign(v=(frame["v"].astype(int) > 2) * 1) for frame in parts]
    assert trained("like", shown) == [0, 1, 0] and trained("ranking", shown) == [1]


def test_only_a_model_that_sees_context_trains_on_a_pair_in_each():
    split = split_of(rc.load(chance.with_device(STAPLES, np.random.default_rng(0))))
    assert len(split.train) < len(split.for_features(["context.device"]).train) < len(split.events)
    assert split.for_features(["item.genre"]) is split


def test_pairs_stay_apart_when_there_are_over_four_billion_possible():
    ids = [*range(70_000), 69_999]
    assert rc.load(pd.DataFrame({"user": ids, "item": ids})).summary.repeated_rows == 1


@pytest.mark.parametrize("name", ["Quantity", "qty", "Units Sold", "Menge", "数量"])
@pytest.mark.parametrize("as_count", [False, True])
def test_a_return_is_no_purchase_unless_it_is_kept(name, as_count):
    rows = table(f"user,item,{name}", "a,x,2", "b,x,1", "a,never,1-", "b,never,▲2")
    options = {"rating_column": name} if as_count else {}
    data = rc.load(rows, **options)
    assert data.catalogue.item_ids == ["x"] and sum(data.to_dict()["dropped"].values()) == 2
    assert rc.load(rows, returns="keep", **options).summary.rows == 4


def rated(mark, share, low=1):
    random = np.random.default_rng(0)
    rows = chance.pairs(random)
    stars = random.integers(low, 11, len(rows))
    return rows.assign(rating=np.where(random.random(len(rows)) < share, mark, stars))


@pytest.mark.parametrize(
    ("mark", "share", "low"), [(0, 0.6, 1), (0, 0.1, 4), (-1, 0.2, 1), (-1, 0.1, 0)]
)
def test_a_mark_for_no_rating_is_asked_about_and_counts_for_ranking_alone(mark, share, low):
    rows = rated(mark, share, low)
    if (mark, low) == (0, 1):  # as in Book-Crossing, low ratings are rare
        rows = rows[(rows["rating"] != 1) | (rows.index % 5 == 0)]
    question = refusal(rows)
    assert (question.option, question.choices) == ("unrated", [str(mark), "none"])
    assert rc.load(rows, unrated="none").summary.rating_range[0] == mark
    data = rc.load(rows, unrated=mark)
    assert data.summary.rating_range == [low, 10]
    sizes = {t: sum(map(len, vars(rc.split(data, task=t)).values())) for t in ("like", "ranking")}
    assert sizes == {"like": (rows["rating"] != mark).sum(), "ranking": len(rows)}


@pytest.mark.parametrize("scale", [range(11), range(-10, 11), [-1, 0, 1], range(0, 101, 10)])
def test_a_scale_that_starts_at_zero_or_below_is_not_asked_about(scale):
    rows = chance.pairs(np.random.default_rng(0))
    data = rc.load(rows.assign(rating=np.resize(scale, len(rows))))
    assert data.summary.rating_range == [min(scale), max(scale)]


def test_a_threshold_keeps_dislikes_out_of_the_lists():
    rows = rated(5, 0)
    hated = pd.DataFrame({"user": range(chance.USERS - 1), "item": "hated", "rating": 1})
    data = rc.load(pd.concat([rows.astype({"item": str}), hated]))
    assert "every rating counts" in protocol_of(data, task="ranking").description
    assert (
        rc.compare(data, "popular", task="ranking")["popular"].recommend("new")["item"][0]
        == "hated"
    )
    result = rc.compare(data, "popular", task="ranking", threshold=8)
    assert "a positive is 8 or more" in result.table["protocol"][0]
    lists = result["popular"].refit().recommend(["new", 0], k=100).groupby("user")["item"].agg(set)
    assert "hated" not in lists["new"]
    assert not lists["0"] & set(rows.loc[rows["user"] == 0, "item"].astype(str))


def test_a_list_of_items_is_split_in_its_order(tmp_path):
    (tmp_path / "lists.txt").write_text("u1 c a b e\nu2 b d a\nu3 e d c b a\n")
    parts = rc.split(rc.load(tmp_path / "lists.txt", layout="lists"), split="leave-last-out")
    assert [parts.valid["item"].tolist(), parts.test["item"].tolist()] == [[*"bdb"], [*"eaa"]]


@pytest.mark.parametrize("name", ["interaction", "Action", "activity"])
def test_a_name_alone_does_not_take_a_rating_for_a_kind_of_event(name):
    assert refusal(STAPLES.assign(**{name: STAPLES.index % 2})).option == "rating_column"


def test_the_column_with_known_kinds_is_taken_also_beside_a_rating():
    rows = FUNNEL.rename(columns={"event": "type"}).assign(event=np.resize([*"abc"], len(FUNNEL)))
    assert rc.load(rows).summary.notes.columns["event"] == "type"
    assert rc.load(FUNNEL.assign(rating=1)).summary.notes.columns["event"] == "event"


def test_an_undoing_has_no_weight_and_an_unknown_kind_is_named():
    weights = dict.fromkeys(["purchase_failed", "delete_from_cart", "unfavorite", "storno"], 0)
    weights |= {"order completed": 5, "購入完了": 5, "returning_visit": 1, "share": 1}
    data = rc.load(FUNNEL.assign(event=np.resize(list(weights), len(FUNNEL))))
    assert data.summary.event_weights == weights and "which get: share 1." in warnings_of(data)


def test_returns_are_found_with_either_decimal_mark():
    rows = pd.DataFrame({"user": [*"abcd"], "item": "x", "Menge": ["2,5", "-1,5", "-1", "1,0"]})
    assert rc.load(rows).catalogue.user_ids == ["a", "d"]


def test_the_like_threshold_of_counts_suits_their_sums():
    data = rc.load(STAPLES.assign(plays=1), rating_column="plays")
    assert 0.3 < rc.split(data, task="like", split="random").valid["like"].mean() < 0.7


def test_what_was_only_viewed_in_validation_is_masked_on_test():
    split = split_of(rc.load(FUNNEL), hit_events="transaction", refit=False)
    user, item = split.valid_others.keys[
        np.isin(split.valid_others.keys[:, 0], split.test.keys[:, 0])
    ][0]
    evaluator = RankingEvaluator(split, "test", Ranking(repeat_items="exclude"))
    assert evaluator.excluded[user, item]
