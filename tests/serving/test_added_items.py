"""Items that a trained model is given later, against the same items in its data's item table."""

import json
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.cli.main import main
from recsys_core.errors import InputError
from recsys_core.serving.added_items import read_items_for
from tests.scoring.logs import launches

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")

WORDS = {"s0": "oak table", "s1": "wool scarf", "s2": "steel kettle", "s3": "竹の箸"}
LOG, EVERY = launches(0, users=100)
EVERY = EVERY.rename(columns={"item": "SKU"}).assign(
    name=lambda t: t["style"].map(WORDS) + " " + t["colour"] + " no. " + t["SKU"].str[1:],
    price=np.arange(len(EVERY)) % 17 * 1.5 + 1,
    tags=lambda t: t["colour"].str.title() + "|Gift",
)
ITEMS, LATER = EVERY[:100], EVERY[100:]
LOG = LOG[LOG["item"].isin(ITEMS["SKU"])]
USERS, OLD, NEW = ["u1", "u2", "u3"], list(ITEMS["SKU"]), list(LATER["SKU"])
SETTINGS = {"features": "all", "epochs": 3, "device": "cpu"}


def trained(key, items=ITEMS, log=LOG, **options):
    return rc.compare(rc.load(log, items=items), [key], **SETTINGS | options)[key]


@cache
def fm():
    return trained("fm")


def scores(model, items):
    return np.array([model.predict(user, items)["score"] for user in USERS])


@pytest.mark.parametrize("key", ["content", "two-tower", "fm", "deepfm"])
def test_they_score_as_if_the_item_table_had_held_them(key, tmp_path):
    model, whole = trained(key), trained(key, EVERY)
    before = scores(model, OLD), model.recommend(USERS, 200)
    wider = model.with_items(LATER[:5]).with_items(LATER[5:])
    wider.save(tmp_path / "wider")
    model.save(tmp_path / "model")
    reopened = (
        rc.load_model(tmp_path / "wider"),
        rc.load_model(tmp_path / "model").with_items(LATER),
    )
    for each in wider, *reopened:
        np.testing.assert_array_equal(scores(each, OLD), before[0])
        np.testing.assert_allclose(scores(each, NEW), scores(whole, NEW), atol=1e-5)
        for ask in (
            lambda m: m.recommend(USERS, 200),
            lambda m: m.recommend("nobody", only=[*NEW[:2], OLD[0]]),
            lambda m: m.recommend("u1", 200, where={"style": "s1", "price": "..12"}),
            lambda m: m.recommend_for([NEW[0], OLD[0]], 200),
            lambda m: m.similar_items(NEW[0], 200),
        ):
            found, expected = (ask(m).drop(columns="rank") for m in (each, whole))
            found, expected = (
                t.sort_values([*t][:2], ignore_index=True) for t in (found, expected)
            )
            pd.testing.assert_frame_equal(found, expected, atol=1e-3)
            assert set(found.loc[found["new_item"], "item"]) & set(NEW)
    pd.testing.assert_frame_equal(model.recommend(USERS, 200), before[1])


@pytest.mark.parametrize("key", ["fm", "bayes-fm", "lightgbm"])
def test_a_model_of_ratings_takes_them_too(key):
    pytest.importorskip("lightgbm")
    log = LOG.drop_duplicates(["user", "item"]).drop(columns="time")
    log = log.assign(rating=1 + log["item"].map(EVERY.set_index("SKU")["style"]).str[1].astype(int))
    model, whole = trained(key, log=log), trained(key, EVERY, log)
    found = scores(model.with_items(LATER), NEW)
    np.testing.assert_allclose(found, scores(whole, NEW), atol=1e-4)
    assert np.ptp(found) > 0


def test_their_vectors_give_their_scores():
    model = fm().with_items(LATER)
    products = model.vectors("user").loc[USERS] @ model.vectors("item").loc[NEW].T
    np.testing.assert_allclose(products, scores(model, NEW), atol=1e-5)
    assert set(NEW) <= set(model.embeddings().index)


@pytest.mark.slow
def test_they_are_in_an_onnx_export(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    model = fm().with_items(LATER)
    graph, ids, _ = model.save(tmp_path / "model.onnx")
    tables = json.loads(ids.read_text())
    items = [tables["items"]["id"].index(item) for item in NEW]
    codes = np.array([[tables["users"]["id"].index(USERS[0]), item] for item in items])
    found = onnxruntime.InferenceSession(graph).run(None, {"codes": codes})[0]
    np.testing.assert_allclose(found, scores(model, NEW)[0], atol=1e-4)
    assert all(tables["items"]["listed"][item] for item in items)


def loud(table):
    table = table.assign(**{name: table[name].str.upper() for name in ("style", "colour", "tags")})
    return table.rename(columns=str.upper).iloc[:, ::-1]


def one_row_for_each_tag(table):
    return table.assign(tags=table["tags"].str.split("|")).explode("tags")


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("new.csv", lambda t, path: t.to_csv(path)),
        ("new.csv", lambda t, path: t.to_csv(path, sep=";", decimal=",", index=False)),
        ("new.tsv.gz", lambda t, path: loud(t).to_csv(path, sep="\t", index=False)),
        ("new.txt", lambda t, path: t.to_csv(path, encoding="utf-16", index=False)),
        (
            "new.csv",
            lambda t, path: t.rename(columns={"SKU": "item", "name": "Title"}).to_csv(path),
        ),
        ("new.parquet", lambda t, path: t.set_index("SKU").to_parquet(path)),
        ("new.csv", lambda t, path: one_row_for_each_tag(t).to_csv(path, index=False)),
    ],
)
def test_any_spelling_of_the_table_gives_the_same_items(name, write, rows, tmp_path):
    table = LATER[-rows:]
    write(table, tmp_path / name)
    found, expected = (fm().with_items(t).recommend("u1", 200) for t in (tmp_path / name, table))
    pd.testing.assert_frame_equal(found, expected)
    assert set(table["name"]) <= set(found["title"])


def test_a_file_with_no_header_is_told_the_name_that_it_needs(tmp_path):
    LATER[:1].to_csv(tmp_path / "new.csv", index=False, header=False)
    with pytest.raises(InputError, match="needs a column of item ids called 'SKU'"):
        fm().with_items(tmp_path / "new.csv")


def warnings_of(table):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = fm().with_items(table)
    return model, [str(each.message) for each in caught]


def test_a_plain_table_needs_no_warning():
    assert warnings_of(LATER)[1] == []


def test_an_id_that_the_model_has_keeps_its_scores_and_is_named():
    model, (said,) = warnings_of(pd.concat([ITEMS[:2].assign(price=2.5), LATER]))
    assert "has them already" in said and "'i000', 'i001'" in said
    np.testing.assert_array_equal(scores(model, OLD), scores(fm(), OLD))
    assert model.recommend("u1", 200)["new_item"].sum() >= len(NEW)


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (LATER.assign(stock=3), "Not used, .*: stock"),
        (LATER.assign(colour="mauve"), "In 'colour', 'mauve' is new"),
        (LATER.assign(price="ask"), "count as blank"),
        (pd.concat([LATER, LATER[:1]]), "The first is used"),
        (LATER.assign(SKU=[None, *NEW[1:]]), r"left out \(no item\)"),
        (LATER[["SKU"]].reindex(columns=LATER.columns), "saw nothing of .* 'i100'"),
    ],
)
def test_whatever_is_not_used_is_said(table, said):
    with pytest.warns(UserWarning, match=said):
        model = fm().with_items(table)
    assert np.isfinite(scores(model, NEW)).all()


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (LATER.drop(columns=["price", "name"]), "lacks columns that the model uses: price, name"),
        (LATER.drop(columns="SKU"), "needs a column of item ids called 'SKU'"),
        (LATER[:0], "empty"),
        ("nowhere.csv", "There is no file"),
        (NEW, "must be a path, a DataFrame"),
    ],
)
def test_a_table_that_cannot_serve_is_refused(table, said):
    with pytest.raises(InputError, match=said):
        fm().with_items(table)


def test_only_the_columns_that_the_model_uses_are_needed():
    model = trained("fm", features="style")._trained
    items, notes = read_items_for(model, LATER[["SKU", "style"]])
    assert items.item_ids == items.titles == NEW and not notes


@pytest.mark.parametrize("key", ["ease", "fm"])
def test_a_model_with_no_item_features_says_what_would_do(key):
    with pytest.raises(InputError, match=r"trained with no item features.*content model"):
        trained(key, features="none").with_items(LATER)


def test_items_that_only_held_out_rows_had_are_listed_once_they_are_added(tmp_path):
    model = trained(
        "content", test_cutoff="2024-02-20", items=ITEMS[ITEMS["SKU"].isin(LOG["item"])]
    )
    late = sorted(set(LOG["item"]) - set(LOG["item"][LOG["time"] < "2024-02-20"]))
    assert late and not model.recommend("u1", 200)["item"].isin(late).any()
    with warnings.catch_warnings(action="error"):
        wider = model.with_items(EVERY[EVERY["SKU"].isin([*late, *NEW])])
    wider.save(tmp_path / "model")
    for each in wider, rc.load_model(tmp_path / "model"):
        top = each.recommend("u1", 200)
        assert set(top.loc[top["new_item"], "item"]) == {*late, *NEW}
    top = wider.refit().recommend("u1", 200, exclude="nothing")
    assert set(top.loc[top["new_item"], "item"]) == set(NEW) and set(late) < set(top["item"])
    with pytest.warns(UserWarning, match="differ from the table's"):
        model.with_items(EVERY[EVERY["SKU"].isin(late)].assign(price=99))


def test_the_command_line_takes_them(tmp_path, capfd):
    result = rc.compare(rc.load(LOG, items=ITEMS), ["fm"], **SETTINGS)
    run = result.table.set_index("model").loc["fm", "id"]
    LATER.to_csv(table := tmp_path / "new.csv", index=False)
    expected = result["fm"].refit().with_items(LATER).recommend("u1", only=NEW)
    asked = ["--with-items", str(table)]
    assert main(["recommend", run, "--user", "u1", "--only", ",".join(NEW), "--json", *asked]) == 0
    printed = pd.DataFrame(json.loads(capfd.readouterr().out))
    assert printed["item"].tolist() == expected["item"].tolist() and printed["new_item"].all()
    assert main(["export", run, "-o", str(tmp_path / "model"), *asked]) == 0
    pd.testing.assert_frame_equal(
        rc.load_model(tmp_path / "model").recommend("u1", only=NEW), expected
    )
    LATER.drop(columns="price").to_csv(table, index=False)
    assert main(["export", run, *asked]) != 0
    assert "lacks columns that the model uses: price" in capfd.readouterr().err
