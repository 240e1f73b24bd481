"""A saved model among the predictions."""

import shlex
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.experiments.leaderboard import is_outside
from recsys_core.experiments.reproduce import command_line, python_lines
from recsys_core.serving.model_file import write_model
from recsys_core.serving.origin import Origin
from recsys_core.store.store import Store
from recsys_core.text.runs import SavedModel
from tests.releases.v1_1_0.frozen import SAMPLES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LATE = {"cutoff": "2024-03-10", "test_cutoff": "2024-03-20"}


@cache
def rows(seed=0):
    """Ninety days, in which users and items keep arriving. Each user keeps to one of four kinds."""
    random, count = np.random.default_rng(seed), 3000
    reach = np.linspace(0.6, 1, count)
    users = (random.random(count) * 120 * reach).astype(int)
    kinds = np.where(random.random(count) < 0.8, users % 4, random.integers(0, 4, count))
    items = (random.random(count) * 40 * reach).astype(int) * 4 + kinds
    ratings = np.where(kinds == users % 4, 3, 1) + random.integers(0, 3, count)
    frame = pd.DataFrame({"user": [f"U{n}" for n in users], "item": [f"P{n}" for n in items]})
    times = pd.date_range("2024-01-01", "2024-03-31", count).floor("s")
    weather = random.choice(["rain", "sun", "snow", None], count)
    return frame.assign(rating=ratings, time=times, weather=weather)


@cache
def log():
    items = pd.DataFrame({"item": [f"P{n}" for n in range(170)]})
    items["kind"] = [f"kind {n % 4}" for n in range(170)]
    return rc.load(rows(), items=items, context_columns="weather")


def plain(until="2025"):
    return rc.load(rows().loc[lambda each: each["time"] < until, ["user", "item", "time"]])


def live(model="item-knn", until="2024-03-01", **options):
    return rc.compare(plain(until), [model], split="time", **options)[model].refit()


def judged(data, model, rule="popular", **options):
    result = rc.compare(data, [rule], predictions={"live": model}, **options)
    (run_id,) = result.table.query("label == 'live'")["id"]
    return Store().runs([run_id])[0]


def undated(model, path):
    write_model(replace(model._trained, origin=Origin()), path)
    return path


def check_own_figures(data, key, path, rule, settings, **options):
    result = rc.compare(data, {key: settings}, **options)
    own = Store().runs(result.table["id"])[0]
    result[key].save(path)
    again = judged(data, path, rule, **options)
    assert again.result["test"].keys() == own.result["test"].keys()
    for name, value in own.result["test"].items():
        # New items of one kind tie, unless a last digit differs.
        margin = 0.01 if name.startswith("new_item") else 1e-6
        assert again.result["test"][name] == pytest.approx(value, abs=margin), name
    assert not again.result["valid"]


QUICK = {"epochs": 2}
FEATURES = QUICK | {"features": "kind,weather"}


@pytest.mark.parametrize(
    ("key", "settings", "options"),
    [
        ("popular", {}, {}),
        ("buy-again", {}, {"repeat_items": "include"}),
        ("item-knn", {}, {"repeat_items": "exclude", "refit": False}),
        ("mf", QUICK, {"sampled": True}),
        ("mf", QUICK, {"threshold": 3}),
        ("fm", FEATURES, {"repeat_items": "exclude"}),
        ("content", {}, {}),
        *(
            pytest.param(key, settings, {"refit": refit}, marks=pytest.mark.slow)
            for refit in (True, False)
            for key, settings in {
                **{key: {} for key in ("recent", "ease", "rp3beta", "reranker")},
                **dict.fromkeys(("ials", "neumf", "lightgcn", "sasrec"), QUICK),
                **dict.fromkeys(("two-tower", "deepfm"), FEATURES),
            }.items()
        ),
    ],
)
def test_a_tested_ranker_gets_its_own_test_figures(key, settings, options, tmp_path):
    path = tmp_path / "model.safetensors"
    check_own_figures(log(), key, path, "popular", settings, task="ranking", **LATE, **options)


@pytest.mark.parametrize(
    ("task", "key", "settings"),
    [
        ("rating", "bias", {}),
        ("rating", "fm", FEATURES),
        ("like", "nfm", FEATURES),
        pytest.param("rating", "bayes-fm", FEATURES, marks=pytest.mark.slow),
        pytest.param("like", "lightgbm", FEATURES, marks=pytest.mark.slow),
    ],
)
def test_a_tested_model_of_ratings_or_likes_does_too(task, key, settings, tmp_path):
    check_own_figures(log(), key, tmp_path / "model", "bias", settings, task=task, **LATE)


def clicks(until="2025"):
    frame = rows()[rows()["time"] < until]
    price = (frame.index % 37 / 4).where(frame.index % 11 > 0)
    table = frame[["weather", "time"]].assign(site=frame["item"], price=price)
    return rc.load(table.assign(clicked=frame["rating"] > 3), label_column="clicked")


@pytest.mark.parametrize("key", ["logistic", pytest.param("lightgbm", marks=pytest.mark.slow)])
def test_a_tested_click_model_does_too(key, tmp_path):
    check_own_figures(clicks(), key, tmp_path / "model", "logistic", {}, **LATE)


def test_an_older_click_model_is_judged_by_what_predict_gives():
    model = rc.compare(clicks("2024-03-01"), ["logistic"])["logistic"].refit()
    test = rc.split(clicks(), **LATE).test
    scores = test[["row"]].assign(score=model.predict(test)["score"])
    own, served = (judged(clicks(), each, "logistic", **LATE) for each in (model, scores))
    assert own.result["test"] == pytest.approx(served.result["test"]) and own.result["valid"]


@pytest.mark.parametrize("repeats", ["include", "exclude"])
def test_an_older_model_is_judged_by_its_full_lists_without_what_the_protocol_excludes(repeats):
    model, options = live(repeat_items=repeats), LATE | {"repeat_items": repeats}
    before = rows()[rows()["time"] < LATE["test_cutoff"]].groupby("user")["item"].agg(list)
    had = before.to_dict() if repeats == "exclude" else {}
    users = rc.split(plain(), **options).test["user"].unique()
    lists = pd.concat(model.recommend(user, without=had.get(user)) for user in users)
    assert lists["fallback"].any() and len(lists) == 10 * len(users)
    own = judged(plain(), model, **options)
    served = judged(plain(), lists[["user", "item", "rank"]], **options)
    assert own.result["test"] == pytest.approx(served.result["test"]) and own.result["valid"]
    assert "get its fallback list" in str(own.warnings[0])


def test_a_test_period_that_it_has_seen_is_refused_with_the_date_that_works(tmp_path, capsys):
    model, file = live(until="2024-03-25"), tmp_path / "orders.csv"
    first = model._trained.origin.first_unseen
    with pytest.raises(rc.InputError, match=f"period starts. Set test_cutoff to '{first}'"):
        judged(plain(), model, **LATE)
    with pytest.raises(rc.InputError, match=f"Set split to time and cutoff to '{first}'"):
        judged(plain(), model, split="random")
    assert judged(plain(), model, cutoff=first).result["valid"]
    run = judged(plain(), model, test_cutoff=first)
    assert not run.result["valid"] and f"set cutoff to {first}" in str(run.warnings[0])
    plain().to_frame().to_csv(file, index=False)
    (path,) = model.save(tmp_path / "live.safetensors")
    assert main(["compare", str(file), "--split=latest", f"--predictions=live={path}"]) == 2
    assert f"Set --split to time and --cutoff to '{first}'." in capsys.readouterr().err


def test_data_that_cannot_show_it_a_new_row_is_refused():
    with pytest.raises(rc.InputError, match="2024-03-31, and the data has no later rows"):
        judged(plain(), live(until="2025"), **LATE)
    with pytest.raises(rc.InputError, match="The data has no times"):
        judged(rc.load(rows()[["user", "item"]]), live())


def test_another_task_or_meaning_of_a_like_is_refused():
    early = rc.load(rows().iloc[:1500, :4])
    model = rc.compare(early, ["bias"], task="like", threshold=3)["bias"]
    with pytest.raises(rc.InputError, match=r"Set task to like\.$"):
        judged(log(), model, task="ranking", **LATE)
    with pytest.raises(rc.InputError, match=r"Set threshold to 3\.$"):
        judged(log(), model, "bias", task="like", threshold=4, **LATE)
    with pytest.raises(rc.InputError, match="The like task does not suit this data"):
        judged(plain(), model, **LATE)
    with pytest.raises(rc.InputError, match="this data is a click table"):
        judged(clicks(), model, "logistic", **LATE)


def kinds(run):
    return {warning.kind for warning in run.warnings}


def test_lists_under_other_rules_are_judged_with_a_word():
    model = live(repeat_items="include")
    run = judged(log(), model, task="ranking", threshold=3, repeat_items="exclude", **LATE)
    assert {SavedModel.LISTS_REPEATS, SavedModel.OTHER_THRESHOLD} <= kinds(run)
    run = judged(plain(), live(repeat_items="exclude"), repeat_items="include", **LATE)
    assert SavedModel.LISTS_NO_REPEATS in kinds(run) and run.result["test"]["hit@10"] > 0


def test_context_that_the_data_lacks_is_named():
    early = rc.load(rows()[:1500], context_columns="weather")
    model = rc.compare(early, ["fm"], features="weather", epochs=1)["fm"]
    run = judged(rc.load(rows().iloc[:, :4]), model, "bias", **LATE)
    assert kinds(run) == {SavedModel.NO_CONTEXT} and "weather" in str(run.warnings[0])


def test_ids_in_another_form_are_named():
    frame = plain().to_frame()
    with pytest.raises(rc.InputError, match="the model has 'P0', and the data 'p0'"):
        judged(rc.load(frame.assign(item=frame["item"].str.lower())), live(), **LATE)
    mostly = frame["user"].where(frame["user"].str.len() == 2, frame["user"].str.lower())
    assert SavedModel.FEW_IDS in kinds(judged(rc.load(frame.assign(user=mostly)), live(), **LATE))


def test_an_item_that_the_data_has_lost_keeps_its_place_in_a_list():
    model, options = live("popular", repeat_items="include"), LATE | {"repeat_items": "include"}
    top, frame = model.recommend("nobody")["item"].tolist(), plain().to_frame()
    data = rc.load(frame[frame["item"] != top[0]])
    taken = rc.split(data, **options).test.groupby("user")["item"].agg(set)
    ranks = [[n for n, item in enumerate(top, 1) if item in own] for own in taken]
    expected = np.mean([1 / each[0] if each else 0 for each in ranks])
    assert judged(data, model, **options).result["test"]["mrr@10"] == pytest.approx(expected)


def test_a_run_goes_by_the_files_content(tmp_path):
    model, path = live(), tmp_path / "live.safetensors"
    first = judged(plain(), model.save(path)[0], **LATE)
    assert judged(plain(), model, **LATE).id == first.id
    assert judged(plain(), live(until="2024-03-02").save(path)[0], **LATE).id != first.id


def test_a_file_with_no_date_is_asked_about_and_the_answer_is_checked(tmp_path):
    path = undated(live(until="2024-03-15"), tmp_path / "old.safetensors")
    with pytest.raises(rc.InputError, match=r"data ended\. Set trained_until\.$"):
        judged(plain(), path, **LATE)
    with pytest.raises(rc.InputError, match="Set trained_until to '2024-03-14 "):
        judged(plain(), rc.load_model(path, trained_until="2024-03-01"), **LATE)
    run = judged(plain(), rc.load_model(path, trained_until="2024-03-14"), **LATE)
    assert "set cutoff to 2024-03-15 or later" in str(run.warnings[0]) and is_outside(run)


def test_a_true_date_passes_though_the_export_has_lost_its_oldest_rows(tmp_path):
    path, frame = undated(live(), tmp_path / "old.safetensors"), plain().to_frame()
    model = rc.load_model(path, trained_until="2024-02-29")
    assert judged(rc.load(frame[frame["time"] > "2024-02-25"]), model, **LATE).result["valid"]


def test_pairs_that_a_file_holds_out_tell_a_random_split_from_one_in_time(tmp_path):
    frame, path = plain().to_frame(), tmp_path / "old.safetensors"

    def stated(**options):
        model = rc.compare(plain(), ["popular"], **options)["popular"]
        return rc.load_model(undated(model, path), trained_until="2024-03-19")

    assert judged(rc.load(frame[frame["time"] > "2024-03-05"]), stated(**LATE), **LATE).finished
    with pytest.raises(rc.InputError, match="holds nearly every pair"):
        judged(plain(), stated(split="random"), **LATE)


def test_a_stated_date_moves_a_recorded_one_only_later(tmp_path):
    (path,) = live().save(tmp_path / "live.safetensors")
    for stated, first in ("2024-02-29", "2024-03-01"), ("2024-03-02 08:00", "2024-03-02 08:00:01"):
        origin = rc.load_model(path, trained_until=stated)._trained.origin
        assert origin.first_unseen == first and not origin.is_stated
    with pytest.raises(rc.InputError, match="cannot move earlier"):
        rc.load_model(path, trained_until="2024-02-28")
    for stated in "yesterday", "01/03/2024", "", "0001-01-01", 7:
        with pytest.raises(rc.InputError, match="written as 2024-03-01"):
            rc.load_model(path, trained_until=stated)


def test_the_commands_that_repeat_the_run_give_it_again(tmp_path, capsys):
    plain().to_frame().to_csv(file := tmp_path / "orders.csv", index=False)
    data, path = rc.load(file), undated(live(), tmp_path / "old model.safetensors")
    flags = [f"--predictions=live={path}", "--trained-until=2024-02-29", "--cutoff=2024-03-10"]
    assert main(["compare", str(file), "--models=popular", *flags]) == 0
    (run,) = (run for run in Store().all_runs() if run.plan.is_imported)
    capsys.readouterr()
    assert main([*shlex.split(command_line(run.plan, data.summary))[1:], "--json"]) == 0
    assert run.id in capsys.readouterr().out
    exec(python_lines(run.plan, data.summary), found := {})
    assert run.id in found["result"].table["id"].tolist()
    assert main(["compare", str(file), flags[1]]) == 2


def test_a_damaged_file_is_not_taken_for_a_table(tmp_path):
    (path,) = live().save(tmp_path / "live.safetensors")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(rc.InputError, match=r"'live' cannot be judged.*cut short or damaged"):
        judged(plain(), path, **LATE)


@pytest.mark.parametrize("key", ["buy-again", "ials", "sasrec"])
def test_a_released_file_is_judged_once_it_has_a_date(key):
    path, old = (
        SAMPLES / f"{key}.safetensors",
        pd.read_csv(SAMPLES / "log.csv", parse_dates=["time"]),
    )
    later = old.assign(time=old["time"] + pd.Timedelta(days=200))
    data, options = rc.load(pd.concat([old, later])), {"cutoff": "2024-06-01"}
    with pytest.raises(rc.InputError, match="Set trained_until"):
        judged(data, path, **options)
    with pytest.raises(rc.InputError, match="holds nearly every pair"):
        judged(data, rc.load_model(path, trained_until="2024-02-01"), **options)
    run = judged(data, rc.load_model(path, trained_until="2024-04-22"), **options)
    assert run.result["valid"]["hit@10"] > 0.5
