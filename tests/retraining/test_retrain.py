"""`recsys retrain`, on a shop whose customers each keep to one of five shelves."""

import json
import subprocess
import sys
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.registry.models import models_for
from recsys_core.retraining import job as jobs
from recsys_core.serving.model_file import file_id, read_model, write_model
from recsys_core.serving.origin import Origin
from recsys_core.tasks import Ranking

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
OLD, ALL = 5000, 6000
MODEL, PREVIOUS = Path("model.safetensors"), Path("model.previous.safetensors")


def orders(rows=ALL):
    random = np.random.default_rng(0)
    users = random.integers(300, size=ALL)
    items = users % 5 * 30 + (30 * random.random(ALL) ** 2).astype(int)
    times = pd.date_range("2024-01-01", periods=ALL, freq="h")
    table = {"customer": [f"{n:04}" for n in users], "product": [f"P{n}" for n in items]}
    return pd.DataFrame(table | {"time": times})[:rows]


def ship(rows, model="item-knn", reading=None, **options):
    rows.to_csv("first.csv", index=False)
    result = rc.compare(rc.load("first.csv", **reading or {}), [model], **options)
    result[model].refit().save(MODEL)
    return read_model(MODEL)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def retrain(capsys):
    """Gives the JSON, having checked it against the exit status and the files."""

    def run(rows, *flags, **saving):
        if rows is not None:
            rows.to_csv("orders.csv", index=False, **saving)
        before = MODEL.read_bytes()
        status = main(["retrain", str(MODEL), "orders.csv", "--json", *flags])
        said = json.loads((printed := capsys.readouterr()).out or pytest.fail(printed.err))
        said["codes"] = [reason["code"] for reason in said["reasons"]]
        assert status == int(not said["replaced"]) == int(bool(said["codes"]))
        assert said["model"] == file_id(MODEL)
        assert (PREVIOUS if said["replaced"] else MODEL).read_bytes() == before
        return said

    return run


def test_a_good_export_gives_the_model_that_training_by_hand_does(retrain, home):
    ship(orders(OLD), "ials", factors=8)
    stored = sorted(home.rglob("*.parquet"))
    said = retrain(orders())
    assert said["replaced"] and said["judged"]
    assert (said["rows"], said["rows_before"], said["new_rows"]) == (ALL, OLD, ALL - OLD)
    assert said["trained_until"] == str(orders()["time"].max())
    assert sorted(home.rglob("*.parquet")) == stored

    half = str(orders()["time"][(OLD + ALL) // 2])
    rivals = {"live": rc.load_model(PREVIOUS)}
    by_hand = rc.compare("orders.csv", ["ials"], factors=8, test_cutoff=half, predictions=rivals)
    figures = by_hand.table.set_index("model")["test_ndcg@10"]
    assert said["test"]["new"]["value"] == pytest.approx(figures["ials"])
    assert said["test"]["live"]["value"] == pytest.approx(figures["predictions"])
    assert {"popular", "recent"} < said["test"].keys()
    lists = (
        each.recommend(["0001", "0002"]) for each in (rc.load_model(MODEL), by_hand["ials"].refit())
    )
    pd.testing.assert_frame_equal(*lists)


def test_it_says_the_same_in_words(capsys):
    ship(orders(OLD))
    orders().to_csv("orders.csv", index=False)
    assert main(["retrain", str(MODEL), "orders.csv"]) == 0
    printed = capsys.readouterr().out
    assert "Test NDCG@10" in printed and f"The one before is {PREVIOUS}." in printed
    assert main(["retrain", str(MODEL), "orders.csv"]) == 1
    assert "is left as it is.\nThe export has no new rows" in capsys.readouterr().out


def with_new_rows(rows, column, change):
    return rows.assign(**{column: rows[column].mask(rows.index >= OLD, change(rows[column]))})


BROKEN = {
    "the same": (lambda rows: rows[:OLD], ["no_later_rows"]),
    "the same twice": (lambda rows: pd.concat([rows[:OLD]] * 2), ["more_rows", "no_later_rows"]),
    "written twice": (lambda rows: pd.concat([rows] * 2), ["more_rows"]),
    "cut": (lambda rows: rows[:3000], ["missing_rows", "no_later_rows"]),
    "cut by user": (lambda rows: rows.sort_values("customer")[:5100], ["missing_rows"]),
    "cut, newest first": (lambda rows: rows[::-1][:4200], ["missing_rows"]),
    "new rows with no time": (lambda r: with_new_rows(r, "time", lambda _: pd.NaT), ["lost_times"]),
    "a slip in a date": (
        lambda rows: rows.assign(time=rows["time"].mask(rows.index == ALL - 9, "2024-09-10")),
        ["far_ahead"],
    ),
    "the new rows alone": (lambda rows: rows[OLD:], ["fewer_rows"]),
    "empty": (lambda rows: rows[:0], ["unreadable"]),
    "no time": (lambda rows: rows.drop(columns="time"), ["unreadable"]),
    "no zeros": (lambda rows: rows.astype({"customer": int}), ["other_ids"]),
    "small letters": (lambda rows: rows.assign(product=rows["product"].str.lower()), ["other_ids"]),
    "numbered anew": (
        lambda rows: rows.assign(customer=[f"{(int(n) + 1) % 300:04}" for n in rows["customer"]]),
        ["other_pairs"],
    ),
    "new users' form": (lambda r: with_new_rows(r, "customer", lambda c: "C" + c), ["strangers"]),
    "new items' form": (lambda r: with_new_rows(r, "product", lambda c: c + "-1"), ["strangers"]),
}


def test_a_broken_export_replaces_nothing_and_says_why(retrain):
    ship(orders(OLD))
    said = {name: retrain(spoil(orders())) for name, (spoil, _) in BROKEN.items()}
    assert {name: each["codes"] for name, each in said.items()} == {
        name: codes for name, (_, codes) in BROKEN.items()
    }
    assert "the item 'p" in said["small letters"]["text"]
    assert not PREVIOUS.exists()
    Path("orders.csv").unlink()
    assert retrain(None)["codes"] == ["unreadable"]


SOUND = {
    "a rolling window": lambda rows: rows[ALL - OLD :],
    "shuffled": lambda rows: rows.sample(frac=1, random_state=0),
    "deleted accounts": lambda rows: rows[rows["customer"] > "0015"],
    "a new column": lambda rows: rows.assign(rating=np.arange(ALL) % 5 + 1),
    "other letter case": lambda rows: rows.rename(columns=str.upper),
    "a rush of newcomers": lambda rows: with_new_rows(
        rows, "customer", lambda c: c.mask(c.index % 3 > 0, "1" + c.str[1:])
    ),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_export_is_promoted(retrain, name):
    live = ship(orders(OLD))
    assert retrain(SOUND[name](orders()), sep=";")["replaced"]
    assert read_model(MODEL).scale.task == live.scale.task


def test_what_is_no_longer_known_is_counted(retrain):
    ship(orders(OLD))
    warnings = retrain(orders()[lambda rows: rows["customer"] >= "0015"])["warnings"]
    assert any("lacks 15 of the old one's users" in warning for warning in warnings)


def test_a_window_may_shrink_as_a_busy_day_leaves_it(retrain):
    rows = orders()
    busy = rows[:2000].assign(time=rows["time"][0] - pd.Timedelta("1h"))
    ship(pd.concat([busy, rows[:OLD]]))
    said = retrain(rows[200 : OLD + 200])
    assert said["replaced"] and said["rows"] < 0.75 * said["rows_before"]


def test_an_older_window_does_not_replace_a_newer_one(retrain):
    ship(orders()[200 : OLD + 200])
    assert retrain(orders(OLD))["codes"] == ["no_later_rows"]


def test_a_shop_may_open_again_after_a_holiday(retrain):
    ship(orders(OLD))
    rows = with_new_rows(orders(OLD + 3), "time", lambda times: times + pd.Timedelta(days=10))
    assert retrain(rows)["replaced"]


def test_returns_do_not_become_purchases_when_the_quantity_is_lost(retrain):
    rows = orders().assign(quantity=np.where(np.arange(ALL) % 20, 2, -1))
    ship(rows[:OLD])
    assert retrain(orders())["codes"] == ["unreadable"]
    assert retrain(rows)["replaced"]


def test_a_pre_order_hides_no_change_of_ids(retrain):
    rows = orders()
    ship(pd.concat([rows[:OLD], rows[-1:]]))
    changed = with_new_rows(rows, "customer", lambda c: ("C" + c).mask(c.index == ALL - 1, c))
    assert retrain(changed)["codes"] == ["strangers"]
    assert retrain(rows)["replaced"]


def test_the_live_model_is_not_judged_on_rows_that_it_had_without_times(retrain):
    rows = orders()
    untimed = rows.assign(time=rows["time"].mask(rows.index >= OLD - 400))[: OLD + 600]
    ship(untimed, repeat_items="exclude", split="time")
    with pytest.raises(rc.InputError, match=r"ends at .*, but holds this data's rows until"):
        rc.compare(rows, ["popular"], predictions={"live": MODEL})
    said = retrain(rows)
    assert said["replaced"] and said["judged"] and abs(said["new_rows"] - 400) < 10


def test_visitors_who_never_return_are_no_changed_ids(retrain):
    visits = orders().assign(customer=[f"visit{n // 4}" for n in range(ALL)])
    ship(visits[:OLD], "popular", split="time")
    assert retrain(visits)["replaced"]


def test_a_clearly_worse_model_is_refused(retrain):
    """A robot's orders, which follow no one's shelf, are filled in before the old rows."""
    ship(orders(OLD), "ials", factors=8, repeat_items="exclude")
    noise = np.random.default_rng(1).integers(150, size=4 * OLD)
    flood = pd.concat([orders(OLD)] * 4).assign(product=[f"P{n}" for n in noise])
    flood["time"] -= pd.Timedelta(hours=OLD)
    said = retrain(pd.concat([flood, orders()]))
    assert said["codes"] == ["worse"] and said["difference"]["high"] < 0


def test_too_few_new_rows_leave_it_to_the_checks(retrain):
    ship(orders(OLD))
    said = retrain(orders(OLD + 12))
    assert said["replaced"] and not said["judged"] and "live" not in said["test"]
    assert "With 12 rows after that, too few" in said["text"]
    assert read_model(MODEL).origin.rows == OLD + 12


def test_a_simple_rule_that_is_ahead_is_named_and_blocks_nothing(retrain):
    ship(orders(OLD), "popular", repeat_items="include")
    said = retrain(orders())
    assert said["replaced"]
    assert any("behind a simple rule, Buy again" in each for each in said["warnings"])


def test_ratings_with_no_times_go_by_the_checks(retrain):
    rows = orders().drop(columns="time").drop_duplicates(ignore_index=True)
    rows["rating"] = np.arange(len(rows)) % 5 + 1
    ship(rows[:3000], "bias")
    assert retrain(rows[:3000][::-1])["codes"] == ["no_new_rows"]
    assert retrain(rows.assign(product="X" + rows["product"]))["codes"] == ["other_ids"]
    assert retrain(pd.concat([rows] * 2))["codes"] == ["written_twice"]
    changed = rows["product"].mask(rows.index >= 3000, "X" + rows["product"])
    assert retrain(rows.assign(product=changed))["codes"] == ["strangers"]
    assert retrain(rows.assign(rating=2 * rows["rating"]))["codes"] == ["other_scale"]
    assert retrain(rows.assign(rating=6 - rows["rating"]))["codes"] == ["reversed"]
    zeros = rows["rating"].mask(rows.index >= 3000, 0)
    assert retrain(rows.assign(rating=zeros))["codes"] == ["other_mean"]
    said = retrain(rows)
    assert said["replaced"] and said["new_rows"] is None and "With no times" in said["text"]


def test_a_click_table_is_retrained_and_checked(retrain):
    rows = orders().set_axis(["site", "banner", "time"], axis=1)
    rows["clicked"] = (np.random.default_rng(0).random(ALL) < 0.1 + 0.5 * (rows.site < "0100")) * 1
    rows["price"] = np.random.default_rng(1).uniform(1, 100, ALL).round(2)
    ship(rows[:OLD], "logistic", {"label_column": "clicked"}, epochs=3)
    assert retrain(rows[:OLD])["codes"] == ["no_later_rows"]
    assert retrain(rows.assign(banner="B" + rows["banner"]))["codes"] == ["strangers"]
    assert retrain(with_new_rows(rows, "clicked", lambda _: 0))["codes"] == ["one_sided"]
    assert retrain(rows.assign(clicked=1 - rows["clicked"]))["codes"] == ["reversed"]
    assert retrain(rows.assign(price=100 * rows["price"]))["codes"] == ["other_unit"]
    assert retrain(rows.drop(columns="price"))["codes"] == ["unreadable"]
    assert retrain(pd.concat([rows[:OLD]] * 2))["codes"] == ["more_rows"]
    said = retrain(rows)
    assert said["replaced"] and said["judged"]


def test_the_export_is_read_with_the_old_options(retrain):
    def written(rows):
        days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows.index // 500, "D")
        return rows.assign(time=days.strftime("%d/%m/%Y")).set_axis(["a", "b", "when"], axis=1)

    reading = {"user_column": "a", "item_column": "b", "date_order": "day-first"}
    ship(written(orders(OLD)), reading=reading)
    assert retrain(written(orders()))["trained_until"] == "2024-01-12 23:59:59"


def test_the_item_table_is_found_beside_the_export_or_asked_for(retrain, capsys):
    products = pd.DataFrame({"product": [f"P{n}" for n in range(150)]})
    products = products.assign(title="The " + products["product"], shelf=[*"abcde"] * 30)
    products.to_csv("products.csv", index=False)
    ship(orders(OLD), reading={"items": "products.csv"})
    whole = Path("products.csv").rename("whole.csv")
    orders().to_csv("orders.csv", index=False)
    assert main(["retrain", str(MODEL), "orders.csv"]) == 2
    assert "no 'products.csv' beside the export. Set --items" in capsys.readouterr().err
    Path("products.csv").write_text("".join(whole.read_text().splitlines(True)[:40]))
    assert retrain(None)["codes"] == ["lost_titles"]
    products.assign(title=np.roll(products["title"], 1)).to_csv("products.csv", index=False)
    assert retrain(None)["codes"] == ["lost_titles"]
    products.drop(columns="shelf").to_csv("products.csv", index=False)
    assert retrain(None)["codes"] == ["lost_columns"]
    assert retrain(None, "--items", "whole.csv")["replaced"]
    assert rc.load_model(MODEL).recommend("0001")["title"].str.startswith("The P").all()


def test_a_file_that_lacks_the_date_is_asked_about(retrain, capsys):
    write_model(replace(ship(orders(OLD)), origin=Origin()), MODEL)
    orders().to_csv("orders.csv", index=False)
    assert main(["retrain", str(MODEL), "orders.csv"]) == 2
    assert "Set --trained-until" in capsys.readouterr().err
    assert main(["retrain", str(MODEL), "orders.csv", "--trained-until", "2024-05-01"]) == 2
    assert "holds nearly every pair" in capsys.readouterr().err
    said = retrain(None, "--trained-until", f"{orders(OLD)['time'].max():%Y-%m-%d}")
    assert said["replaced"] and said["judged"]


def test_a_model_that_someone_else_put_there_meanwhile_stays(monkeypatch, capsys):
    live, judge = ship(orders(OLD)), jobs.judge

    def while_someone_exports(*arguments):
        write_model(replace(live, refit_of="theirs"), MODEL)
        return judge(*arguments)

    monkeypatch.setattr(jobs, "judge", while_someone_exports)
    orders().to_csv("orders.csv", index=False)
    assert main(["retrain", str(MODEL), "orders.csv"]) == 2
    assert "changed during the training" in capsys.readouterr().err
    assert rc.load_model(MODEL).refit_of == "theirs" and not PREVIOUS.exists()


def test_only_a_model_is_overwritten_and_a_private_one_stays_private(retrain, capsys):
    ship(orders(OLD))
    orders().to_csv("orders.csv", index=False)
    PREVIOUS.write_text("notes")
    assert main(["retrain", str(MODEL), "orders.csv"]) == 2
    assert "is not a model file" in capsys.readouterr().err and PREVIOUS.read_text() == "notes"
    PREVIOUS.unlink()
    MODEL.chmod(0o600)
    assert retrain(None)["replaced"]
    assert {each.stat().st_mode & 0o777 for each in (MODEL, PREVIOUS)} == {0o600}


@pytest.mark.slow
@pytest.mark.parametrize("model", models_for(Ranking()))
def test_every_model_keeps_its_settings(retrain, model):
    rows = orders().assign(title=lambda rows: "Shelf " + rows["product"].str[:2] + " thing")
    live = ship(rows[:OLD], model, epochs=2, seed=3)
    said = retrain(rows)
    assert said["judged"] and said["codes"] in ([], ["worse"])
    assert read_model(MODEL).model.settings.to_dict() == live.model.settings.to_dict()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It forks.")
def test_a_kill_at_any_moment_leaves_a_whole_model():
    write_model(ship(orders(OLD)), Path("old"))
    write_model(ship(orders()), Path("new"))
    script = Path(__file__).with_name("killed_while_replacing.py")
    done = subprocess.run(
        [sys.executable, script, "old", "new", MODEL], capture_output=True, check=True
    )
    outcomes = json.loads(done.stdout)
    assert len(outcomes) > 20
    assert [rows for rows, _ in groupby(outcomes)] == [[OLD], [OLD, OLD], [ALL, OLD]]
    assert not [*Path().glob(".recsys-*/files/*")]
