"""The reranker: what it counts, that it sees nothing of the future, and what it says."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

import recsys_core as rc
from recsys_core.model_parts.reranking import first_stage
from recsys_core.model_parts.reranking import habits as habits_module
from recsys_core.model_parts.reranking.first_stage import FirstStage
from recsys_core.model_parts.reranking.habits import OF_PAIR, OF_USER, Events, Habits
from recsys_core.model_parts.reranking.learner import examples_of
from recsys_core.model_parts.reranking.snapshots import periods_of, snapshot
from recsys_core.models.reranker import SmallEASE
from recsys_core.registry.defaults import resolve
from recsys_core.registry.models import MODELS
from recsys_core.splits.encoding import encode
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from recsys_core.text.reasons import duration
from recsys_core.training.job import Job
from recsys_core.training.loop import train
from tests.training.builders import assert_same_weights, context_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DAY, START = 86_400, pd.Timestamp("2024-01-01")
USERS, ITEMS, DAYS = 150, 60, 300
TEST_FROM = "2024-10-17"
PERIODS = {"cutoff": "2024-10-07", "test_cutoff": TEST_FROM}
COLOURS = ("Red", "Green", "Blue")
TABLE = pd.DataFrame(
    [(f"P{n}", f"{COLOURS[n % 3]} thing {n}", COLOURS[n % 3]) for n in range(ITEMS)],
    columns=["item", "title", "colour"],
)


@cache
def refills():
    """Each user rebuys the items of their colour every 40 days, so the latest is the least due."""
    random = np.random.default_rng(0)
    rows = [
        (f"C{user}", f"P{item}", START + pd.Timedelta(days=day))
        for user in range(USERS)
        for item in range(user % 3, ITEMS, 3)
        for day in range(random.integers(40), DAYS, 40)
    ]
    return pd.DataFrame(rows, columns=["user", "item", "time"])


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RECSYS_HOME", str(tmp_path_factory.mktemp("home")))
        data = rc.load(refills(), items=TABLE)
        found = rc.compare(data, ["reranker"], features="all", epochs=2, k=5, **PERIODS)
        return found.verdict, found.table, found["reranker"]


@pytest.fixture
def model(result):
    return result[-1]


def job_and_split(rows, **options):
    data = rc.load(rows)
    protocol = Protocol.from_options(data.summary, PERIODS | options)
    used = resolve(MODELS["reranker"], data.summary, protocol.task, {"epochs": 1})
    return Job.of(MODELS["reranker"], used, protocol.task), split_dataset(data, protocol)


def shuffled_from(moment):
    rows = refills().copy()
    later = rows["time"] >= moment
    rows.loc[later, "item"] = np.random.default_rng(1).permutation(rows["item"][later].to_numpy())
    return rows


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3), st.integers(0, 9)), min_size=1))
def test_habits_agree_with_a_plain_count(rows):
    users, items, days = np.array(rows).T
    habits = Habits.of(Events(users, items, days * DAY, np.ones(len(rows))), 4, 30 * DAY)
    assert len(habits.items) == len({row[:2] for row in rows})
    for user, item, values in zip(habits.users, habits.items, habits.of_pair, strict=True):
        visits = sorted({day for u, _, day in rows if u == user})
        own = sorted({day for u, i, day in rows if (u, i) == (user, item)})
        expected = {
            "times": len(own),
            "last": own[0] * DAY,
            "interval": np.diff(own).mean() * DAY if own[1:] else np.nan,
            "visits_since": visits.index(own[0]),
            "share": len(own) / len(visits),
            "lately": sum(0.5 ** (day / 15) for day in own),
        }
        found = {name: values[OF_PAIR.index(name)] for name in expected}
        assert found == pytest.approx(expected, rel=1e-5, nan_ok=True)
        assert habits.of_user[user, OF_USER.index("visits")] == len(visits)
    nobody = habits.take(np.array([3, -1, 9]))
    assert np.isnan(nobody.of_user).all() and not len(nobody.items)


def test_a_large_catalogues_sparse_scores_give_the_same_columns(monkeypatch):
    monkeypatch.setattr(SmallEASE, "most_items", 25)
    job, split = job_and_split(refills())
    model = job.model(encode(split, None, ()), job.settings, job.task, split.history)
    stage = FirstStage.of(model, model.sources, split.events, 30 * DAY)
    list(stage.fit(split, context_of(job, split)))
    asked = stage.habits, np.c_[np.arange(USERS), np.full(USERS, -1)]
    dense = stage.table(*asked)
    monkeypatch.setattr(first_stage, "FEW_CELLS", -np.inf)
    np.testing.assert_array_equal(stage.table(*asked).columns, dense.columns)


def test_only_validation_has_its_columns_kept():
    """A test of many users would otherwise keep a row for each of their candidates."""
    job, split = job_and_split(refills())
    model = job.model(encode(split, None, ()), job.settings, job.task, split.history)
    list(model.learner(context_of(job, split)).epoch(1))
    assert model.scorer().scores(split.valid.keys[:3]).nnz and model._validated is None


def test_the_cheap_models_read_a_long_historys_weightiest_items(monkeypatch):
    ages = np.array([5, 90, 1, 70]) * DAY
    events = Events(np.array([0, 0, 0, 1]), np.arange(4), ages, np.ones(4))
    monkeypatch.setattr(habits_module, "LONGEST_HISTORY", 2)
    read = Habits.of(events, 2, 30 * DAY).history("lately", 4).toarray()
    assert (read > 0).tolist() == [[True, False, True, False], [False, False, False, True]]


@pytest.mark.parametrize("repeats", ["include", "exclude"])
def test_nothing_from_a_snapshots_moment_on_reaches_its_columns(repeats):
    def at_snapshot(rows, period):
        job, split = job_and_split(rows)
        task = replace(job.task, repeat_items=repeats)
        model = job.model(encode(split, None, ()), job.settings, task, split.history)
        moment = snapshot(split, *period)
        stage = FirstStage.of(model, model.sources, moment.past.events, 30 * DAY)
        list(stage.fit(moment.past, context_of(job, split)))
        queries = np.c_[np.arange(USERS), np.full(USERS, -1)]
        gains = [each.gains for each in examples_of(stage, moment, np.random.default_rng(0))]
        return stage.table(stage.habits.take(queries[:, 0]), queries), gains

    period = periods_of(job_and_split(refills())[1].events)[2]
    usual, labels = at_snapshot(refills(), period)
    changed, other_labels = at_snapshot(shuffled_from(pd.Timestamp(period[0], unit="s")), period)
    np.testing.assert_array_equal(usual.columns, changed.columns)
    assert usual.item.tolist() == changed.item.tolist()
    assert [*map(list, labels)] != [*map(list, other_labels)]


@pytest.mark.parametrize("refit", [True, False])
def test_the_test_period_changes_nothing_that_is_learned(refit):
    logs = refills(), shuffled_from(TEST_FROM)
    usual, changed = (list(train(*job_and_split(rows, refit=refit)))[-1] for rows in logs)
    assert_same_weights(usual, changed)
    assert usual.result["test"]["ndcg@10"] > 2 * changed.result["test"]["ndcg@10"]


def test_it_learns_when_an_item_is_due_and_buy_again_cannot(result):
    verdict, table, _ = result
    assert sum(standing.beats_baseline for standing in verdict.standings) == 1
    assert table["test_ndcg@5"].item() > 0.9


def test_it_says_why_in_plain_words(model):
    item, score = model.recommend("C1").loc[0, ["item", "score"]]
    rows = refills().query("user == 'C1' and item == @item and time < @TEST_FROM")
    days = (pd.Timestamp("2024-10-16") - rows["time"].max()).days
    why = model.explain("C1", item)
    habit = f"Chosen {len(rows)} times, last {days} days ago, usually every 40 days."
    assert why.text.startswith(habit) and why.text.endswith("2024-10-16, where its data ends.")
    assert why.table["value"].sum() == pytest.approx(score, abs=1e-4) == why.score
    assert "Chosen" not in model.explain("C1", "P0").text


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "0 seconds"), (3600, "1 hour"), (8000, "2 hours"), (1e6, "12 days")]
)
def test_a_duration_is_in_its_largest_unit(seconds, text):
    assert duration(seconds) == text


def test_a_known_users_history_gives_their_list(model):
    history = refills().query("user == 'C7' and time < @TEST_FROM")
    known, new = model.recommend("C7", 30), model.recommend_for(history, 30)
    assert new["item"].tolist() == known["item"].tolist() and not new["fallback"].any()
    assert new["score"].tolist() == pytest.approx(known["score"].tolist())


def test_its_file_gives_the_same_lists_with_filters_and_added_items(model, tmp_path):
    (path,) = model.save(tmp_path / "reranker.safetensors")
    opened, users = rc.load_model(path), ["C1", "C2", "nobody"]
    pd.testing.assert_frame_equal(opened.recommend(users), model.recommend(users))
    assert opened.recommend("C1", where={"colour": "Blue"})["title"].str.startswith("Blue").all()
    titles = [f"{colour} thing" for colour in COLOURS]
    wider = opened.with_items(pd.DataFrame({"item": COLOURS, "title": titles, "colour": COLOURS}))
    assert wider.recommend(users[:2], 1, only=COLOURS)["item"].tolist() == ["Green", "Blue"]
    assert wider.recommend(users)["score"].equals(model.recommend(users)["score"])
    assert wider.similar_items("Red", 3)["title"].str.startswith("Red").all()
    assert "it goes with Green thing" in wider.explain("C1", "Green").text
    blank = opened.with_items(pd.DataFrame({"item": ["X"], "title": ["抹茶"], "colour": ["Mauve"]}))
    assert blank.explain("C1", "X").text.endswith("describes it is known to the model.")
    assert wider.recommend_for(["Red", "P0"], 1, only=COLOURS[1:])["fallback"].tolist() == [False]


def test_it_learns_from_context_and_from_the_weightier_events():
    random, count = np.random.default_rng(0), 6000
    weather = random.integers(2, size=count)
    rows = pd.DataFrame(
        {
            "user": random.integers(100, size=count),
            "item": 10 * weather + random.integers(10, size=count),
            "weather": np.array(["rain", "sun"])[weather],
            "time": START + pd.to_timedelta(random.integers(DAYS, size=count), "D"),
        }
    )
    rows["event"] = np.where(rows["item"] % 10 < 3, "purchase", "view")
    items = pd.DataFrame({"item": range(20), "kind": ["coat"] * 10 + ["hat"] * 10})
    data = rc.load(rows, items=items, context_columns=["weather"])
    model = rc.compare(data, ["reranker"], features="all", hit_events="purchase", k=3)["reranker"]
    for name, wanted in ("rain", {"0", "1", "2"}), ("sun", {"10", "11", "12"}):
        top = model.recommend(range(100), 3, {"weather": name})
        assert top["item"].isin(wanted).mean() > 0.9  # 0.15 by chance


def test_its_reasons_say_what_was_counted():
    rows = refills().assign(event=np.resize(["view", "purchase"], len(refills())))
    rows.loc[rows.index[:50], "time"] = pd.NaT
    model = rc.compare(rows, ["reranker"], epochs=1, **PERIODS)["reranker"].refit()
    text = model.explain("C1", "P1").text
    assert "Every kind of event counts" in text and "Rows with no time" in text


def test_numpy_keeps_to_one_thread_in_the_callers_process(monkeypatch):
    """Trees turn the least rounding in their columns into other lists."""
    seen, solve = [], SmallEASE.solve

    def watched(model, x):
        seen.extend(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")
        return solve(model, x)

    monkeypatch.setattr(SmallEASE, "solve", watched)
    rc.compare(refills(), ["reranker"], epochs=1, refit=False)
    assert set(seen) == {1}


def test_without_times_it_is_skipped_with_the_reason():
    rows = refills().drop(columns="time")
    with pytest.raises(rc.InputError, match="this data has no times"):
        rc.compare(rows, ["reranker"])
    assert "Skipped: Reranker" in rc.compare(rows, ["reranker", "popular"]).verdict.text


@pytest.mark.parametrize(("days", "cutoff"), [(3, "2024-01-02"), (60, None)])
def test_too_short_a_history_is_named_as_the_cause(days, cutoff):
    """Either training has one day, or nobody comes twice."""
    rows = refills().sample(3000, random_state=0).assign(user=np.arange(3000) // 10)
    rows = rows.assign(time=START + pd.to_timedelta(rows["user"] % days, "D"))
    table = rc.compare(rows, ["reranker", "popular"], split="time", cutoff=cutoff).table
    assert "history is too short" in table.set_index("model").loc["reranker", "flags"]
