"""The pages with no browser: links, and stores that change or break underneath them."""

import json
import re
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import recsys_core as rc
from benchmarks import chance
from recsys_core.experiments.imported_runs import add_predictions
from recsys_core.experiments.request import Request
from recsys_core.readers.loading import load
from recsys_core.search.auto import Auto
from recsys_core.server.shared_state import SharedState
from recsys_core.splits.parts import parts_of
from recsys_core.store.selections import Selection
from recsys_core.text.reading import Dropped
from recsys_core.ui.compare import try_everything
from recsys_core.ui.data import pending_import
from recsys_core.ui.data.pending_import import PendingImport
from recsys_core.ui.runs import details
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool
from tests.clicks.tables import clicks
from tests.conftest import leaky_ratings, small_shop
from tests.driving import wait_for
from tests.readers.samples import FILMS, csv, ratings, ratings_with_context, with_titles

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
PAGES = ["compare", "data", "explore", "sweep", "runs", "learn"]


def framed(path):
    """Navigation needs a real server, so tests/browser covers it."""
    import runpy
    import types

    from recsys_core.ui.frame import run_page

    run_page(types.SimpleNamespace(title="", run=lambda: runpy.run_path(path)))


@pytest.fixture
def link():
    return {}


@pytest.fixture
def visit(monkeypatch, link):
    monkeypatch.setattr(Pool, "start", lambda store, *_: Pool(store, [InlineWorker(store)]))
    monkeypatch.setattr("recsys_core.readers.builtin.names.find_spec", lambda name: None)
    monkeypatch.setattr("streamlit.runtime.context.ContextProxy.cookies", {})
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)

    def open_page(page, **more):
        path = str(ROOT / "pages" / f"{page}.py")
        app = AppTest.from_function(framed, args=(path,), default_timeout=60)
        app.query_params.update(link | more)
        return app.run()

    yield open_page
    SharedState.shut_down()


@pytest.fixture
def trained(store, pool, ask, link):
    """Runs that the visiting browser has on its charts."""

    def train(models="bias,mf", **options):
        runs = pool.complete(ask(models, epochs=2, **options).with_baselines())
        Selection(store, "local").remember({})
        link["pinned"] = ",".join(run.id for run in runs)
        return runs

    return train


def text_of(app):
    assert not app.exception
    parts = [*app.get("html"), *app.get("bidi_component")]
    return " ".join(str(part.proto) for part in parts)


def test_explore_does_not_choose_a_run_that_is_too_good_to_be_true(visit, store, pool):
    data = store.datasets.add(leaky_ratings())
    leaky = Request.of(data, {"models": "fm", "features": "context.mood", "epochs": 2})
    _, fm = pool.complete(leaky.with_baselines())
    runs = next(w for w in visit("explore", data=data.key).multiselect if w.label == "Runs")
    assert (runs.options, runs.value) == (["Biases", fm.label], ["Biases"])


def test_a_link_sets_the_controls_and_shows_its_stored_runs(visit, store, pool, ask):
    (run,) = pool.complete(ask(task="like", factors=24).plans())
    app = visit("compare", data=run.plan.dataset, task="like", models="mf", factors="24")
    assert re.search(r"value=\S+24\S+ [^>]*data-set=\S+factors", text_of(app))
    assert f"{run.result['test']['auc']:.4f}" in text_of(app)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"factors": "-3"}, "factors must be a whole number"),
        ({"models": "mf,svd"}, "no model called"),
        ({"colour": "<b>"}, "no setting called"),
        ({"split": "time"}, "needs a time column"),
        ({"features": "genres"}, "no feature called"),
        ({"task": "like", "threshold": "9"}, "threshold must be above"),
        ({"loss": "bpr"}, "loss must be"),
        ({"data": "../../x"}, "no data set called"),
    ],
)
def test_a_bad_link_falls_back_to_defaults_and_says_so(visit, store, bad, message):
    Selection(store, "local").remember({})
    app = visit("compare", **{"data": "toy"} | bad)
    assert message in text_of(app)
    assert "The default is used instead" in text_of(app)
    assert "The default is used instead" not in text_of(app.run())


@pytest.mark.parametrize("page", PAGES)
def test_deleting_runs_and_data_in_use_breaks_no_page(visit, store, trained, page):
    runs = trained()
    app = visit(page, data=runs[0].plan.dataset, own_data="on")
    assert 'role=\\"alert' not in text_of(app)
    store.bin.delete_runs(run.id for run in runs)
    text_of(app.run())
    store.bin.delete_dataset(runs[0].plan.dataset, store.runs_on(runs[0].plan.dataset))
    assert "has been deleted" in text_of(app.run())


@pytest.mark.parametrize("task", ["rating", "like", "ranking"])
def test_every_view_of_explore_shows_every_run(visit, trained, task):
    key = trained("fm,two-tower", task=task, features="all")[0].plan.dataset
    for view in ("user", "items", "wins", "try"):
        app = visit("explore", data=key, task=task, view=view)
        if view == "try":
            app.main.multiselect[0].set_value(["P1", "P2"]).run()
        shown = text_of(app)
        assert "FM, with all features" in shown
        assert "Two-tower, with all features" in shown


@pytest.mark.parametrize("alone", [False, True])
def test_pages_show_imported_predictions_or_say_why_not(visit, store, ask, trained, link, alone):
    request, selection = ask(), Selection(store, "local")
    scores = parts_of(small_shop(), request.protocol).test[1:].assign(score=3.5)
    (run,) = add_predictions(store, request.data, request.protocol, {"<i>old": scores})
    selection.remember({})
    link["pinned"] = ",".join(each.id for each in [run, *([] if alone else trained())])
    shown = text_of(visit("compare", data=request.data.key))
    assert "&lt;i&gt;old" in shown and "No score for 1 of 400 test rows" in shown
    assert "&lt;i&gt;old" in text_of(visit("compare", data=request.data.key, present="on"))
    assert "&lt;i&gt;old holds predictions" in text_of(visit("explore", data=request.data.key))
    app = visit("runs")
    app.session_state["ticked runs"] = [run.id]
    assert "so it has no model to use" in text_of(app.run())
    assert "--predictions=<i>old=YOUR_PREDICTIONS" in app.code[0].value


def test_weights_cut_short_are_named(visit, store, trained):
    run = trained("mf")[-1]
    path = store.weights_path(run.id)
    path.write_bytes(path.read_bytes()[:2000])
    assert "cut short" in text_of(visit("explore", data=run.plan.dataset))


def test_a_store_from_a_newer_release_is_named(visit, store):
    store.database.change("PRAGMA user_version = 99")
    assert "newer version" in text_of(visit("compare"))


def test_a_model_too_large_is_refused_with_the_estimate(visit, store):
    app = visit("compare", data="toy", models="mf", factors="4096", bucket_size="1000000000")
    assert "would need about" in text_of(app)
    assert store.all_runs() == []


def test_a_browser_that_missed_the_first_drawing_still_gets_every_value(visit):
    app = visit("compare", data="toy", models="mf,gmf", factors="4", optimizer="sgd", epochs="2")
    app.run()
    controls = {
        widget.key: widget.proto
        for kind in ("button_group", "selectbox", "number_input")
        for widget in app.get(kind)
    }
    models, optimizer, epochs = (
        controls[f"setup-{name}-"] for name in ("models", "optimizer", "epochs")
    )
    assert [models.options[n].content for n in models.default] == ["MF", "GMF"]
    assert optimizer.options[optimizer.default] == "sgd"
    assert epochs.set_value and epochs.value == 2


def test_a_loss_that_no_chosen_model_takes_is_said_to_have_no_effect(visit, store):
    Selection(store, "local").remember({})
    app = visit("compare", data="toy", task="ranking", models="gmf", loss="softmax")
    assert "No effect on any chosen model" in text_of(app)


def test_someone_elses_link_shows_no_pins_of_mine_and_leaves_them_alone(visit, store, pool, ask):
    (run,) = pool.complete(ask("gmf", epochs=1).plans())
    Selection(store, "local").add([run.id])
    Selection(store, "local").remember({"data": run.plan.dataset})
    assert "(pinned)" not in text_of(visit("compare", data=run.plan.dataset, factors="8"))
    assert "GMF, 1 epoch (pinned)" in text_of(visit("compare"))


@pytest.mark.parametrize(("models", "name"), [("popular", "MF"), ("mf", "MF (pinned)")])
def test_sentences_name_a_pinned_run_without_its_settings(visit, store, pool, models, name):
    data = store.datasets.add(load("shop:20000"))
    tuned = {"task": "ranking", "models": "mf", "factors": 24, "learning_rate": 0.02, "epochs": 6}
    *_, run = pool.complete(Request.of(data, tuned).with_baselines())
    link = {"task": "ranking", "models": models, "pinned": run.id, "live": "off"}
    shown = text_of(visit("compare", data=data.key, **link))
    assert f"<b>{name} is ahead:" in shown and f"<p>{name} leads:" in shown
    assert f"{run.label} (pinned)</span>" in shown  # the leaderboard has them


def test_the_sidebar_says_that_content_uses_features_unasked(visit, ask):
    def placeholder(models):
        app = visit("compare", data=ask().data.key, task="ranking", models=models, live="off")
        return next(w for w in app.multiselect if w.label == "Features").placeholder

    assert placeholder("mf") == "Ids only"
    assert placeholder("mf,content") == "Ids only; Content uses all"


def test_opening_runs_in_compare_shows_exactly_those(visit, store, pool, ask, monkeypatch):
    monkeypatch.setattr("streamlit.switch_page", lambda page: None)
    plans = [*ask("mf,nfm", factors=4, layers="8").plans(), *ask("gmf", factors=2, seed=5).plans()]
    pool.complete([*plans, *ask(factors=16).plans()])
    app = visit("runs", data=plans[0].dataset, models="mf", factors="16")
    app.session_state["ticked runs"] = [plan.id for plan in plans]
    next(each for each in app.run().button if each.label == "Open in Compare").click().run()
    shown = app.session_state["session"].trainings.board().entries
    roles = {entry.ids[0]: entry.role for entry in shown}
    assert roles == dict(zip((plan.id for plan in plans), ["now", "now", "pinned"], strict=True))


def test_data_that_cannot_be_split_says_so_once(visit, store):
    data = store.datasets.add(rc.load(pd.DataFrame({"user": [*"aabb"], "item": [*"xyxz"]})))
    shown = text_of(visit("compare", data=data.key))
    assert shown.count("There are no validation rows") == 1
    assert "Press Train" not in shown


def upload(app, frame, name="first.csv", field="Interactions"):
    uploader = next(each for each in app.file_uploader if each.label.startswith(field))
    return uploader.set_value((name, csv(frame).encode(), "text/csv"))


def box(app, label):
    return next(each for each in app.selectbox if each.label == label)


def button(app, label):
    return next(each for each in app.button if each.label == label)


def test_a_choice_that_arrives_with_a_new_upload_is_not_applied_to_it(visit):
    app = upload(visit("data", data="toy"), ratings()).run()
    box(app, "Rating").set_value("none")
    box(app, "User").set_value("item")
    upload(app, ratings(users=12), "second.csv").run()
    assert "understood of second.csv" in text_of(app)
    assert [box(app, role).value for role in ("User", "Item", "Rating")] == [*ratings()][:3]


def test_a_question_names_the_control_and_not_the_option(visit):
    app = upload(visit("data", data="toy"), ratings().rename(columns={"user": "who"})).run()
    assert "set “Header row”" in text_of(app) and "header_row" not in text_of(app)
    app = visit("compare", data="toy", batch_size="0")
    assert "“Batch size” must be" in text_of(app) and "batch_size" not in text_of(app)


def test_each_answer_about_a_matrix_outlasts_the_next(visit):
    random = np.random.default_rng(0)
    cells = np.where(random.random((30, 40)) < 0.4, 99, random.integers(1, 6, (30, 40)))
    frame = pd.DataFrame(cells).add_prefix("joke ").rename_axis("user")
    frame.insert(0, "how many", (cells != 99).sum(1))
    app = upload(visit("data", data="toy"), frame.reset_index()).run()
    for answer in "how many", "99":
        box(app, "Your answer").set_value(answer).run()
    shown = {metric.label: metric.value for metric in reversed(app.metric)}
    assert (shown["Items"], shown["Rows"]) == ("40", f"{(cells != 99).sum():,}")


def test_a_slow_reading_does_not_stand_for_the_file_that_replaced_it(monkeypatch):
    pending, read = PendingImport(), pending_import.read_dataset
    pending.upload("source", "old.csv", BytesIO(csv(ratings()).encode()))

    def replaced_meanwhile(*arguments):
        data = read(*arguments)
        monkeypatch.setattr(pending_import, "read_dataset", read)
        pending.upload("source", "new.csv", BytesIO(b"customer,sku\na,x\nb,y\n"))
        return data

    monkeypatch.setattr(pending_import, "read_dataset", replaced_meanwhile)
    pending.read()
    assert pending.read().roles == {"user": "customer", "item": "sku"}


@pytest.mark.parametrize("back", [("User", "user"), ("Item", "item")])
@pytest.mark.parametrize("title", ["none", "the item column", "an item table"])
def test_the_user_and_the_item_swap_and_swap_back(visit, title, back):
    app = upload(visit("data", data="toy"), with_titles(ratings())).run()
    if title == "an item table":  # which matches nothing while they are swapped
        upload(app, pd.DataFrame({"item": FILMS, "shelf": [1, 2] * 4}), field="Item table").run()
    elif title != "none":
        box(app, "Title").set_value("item").run()
    box(app, "User").set_value("item").run()
    assert (box(app, "User").value, box(app, "Item").value) == ("item", "user")
    box(app, back[0]).set_value(back[1]).run()
    assert (box(app, "User").value, box(app, "Item").value) == ("user", "item")
    assert not button(app, "Use this data").disabled


def test_the_join_column_and_the_title_are_chosen_from_the_item_table(visit):
    items = pd.DataFrame({"No.": range(1, 9), "Ref": range(8, 0, -1), "Name": FILMS, "x": FILMS})
    app = upload(visit("data", data="toy"), ratings()).run()
    upload(app, items, "items.csv", "Item table").run()
    box(app, "Your answer").set_value("Ref").run()
    assert (box(app, "Join items on").value, box(app, "Title").value) == ("Ref", "Name")
    box(app, "Title").set_value("x").run()
    assert "joined on" in text_of(app) and box(app, "Title").value == "x"
    upload(app, pd.DataFrame({"item": range(1, 9), "title": FILMS}), field="Item table").run()
    assert (box(app, "Join items on").value, box(app, "Title").value) == ("item", "title")


def test_a_field_that_leaks_is_named_beside_the_features(visit, store):
    table = clicks(600).assign(paid=lambda rows: rows["label"])
    data = store.datasets.add(load(table))
    assert "Left out for giving away the label: paid" in text_of(visit("compare", data=data.key))
    shown = text_of(visit("compare", data=data.key, features="all,paid"))
    assert "too good to be true" in shown and "Left out for giving" not in shown


def test_a_table_of_leaks_alone_says_so_on_compare(visit, store):
    data = store.datasets.add(load(clicks(600)[["label"]].assign(paid=lambda rows: rows["label"])))
    assert "Every field gives away the label" in text_of(visit("compare", data=data.key))
    for page in PAGES:
        assert text_of(visit(page, data=data.key))


@pytest.mark.parametrize("chosen", [(), ("context.weather",)])
def test_try_everything_takes_only_the_context_that_is_chosen(visit, store, monkeypatch, chosen):
    monkeypatch.setattr(Auto, "start", lambda search: None)
    data = store.datasets.add(load(ratings_with_context()))
    app = visit("compare", data=data.key, features=",".join(chosen) or "none")
    assert ("Try everything leaves out weather" in text_of(app)) == (not chosen)
    try_everything.act(session := app.session_state["session"], "start")
    plans = [each.plan for each in session.shared.autos[session.browser].trials if each.plan]
    assert {plan.settings.get("features", ()) for plan in plans} == {(), chosen}


def test_context_that_is_named_for_stored_rows_counts(visit, store):
    rows = ratings_with_context().drop(columns="returned")
    data = store.datasets.add(load(rows))
    app = upload(visit("data", data="toy"), rows).run()
    next(each for each in app.multiselect if each.label == "Context").set_value(["weather"]).run()
    button(app, "Use this data").click().run()
    request = app.session_state["session"].request
    assert (request.data.key, request.chosen) == (data.key, {"features": ("context.weather",)})


def test_training_waits_while_an_upload_is_under_review(visit):
    app = upload(visit("data", data="toy"), ratings()).run()
    assert button(app, "Train on it").disabled and "use or discard first.csv" in text_of(app)
    button(app, "Discard").click().run()
    assert not button(app, "Train on it").disabled


def test_data_deleted_elsewhere_is_named_until_that_is_dismissed(visit, store, trained):
    data = store.datasets.summary(trained()[0].plan.dataset)
    app = visit("explore", data=data.key)
    store.bin.delete_dataset(data.key, store.runs_on(data.key))
    for _ in range(2):
        assert f"{data.name} has been deleted elsewhere" in text_of(app.run())
    assert "has been deleted" not in text_of(button(app, "Dismiss").click().run())


@pytest.mark.parametrize("demo", ["false", "true"])
def test_data_that_was_never_here_is_not_called_deleted(visit, store, monkeypatch, demo):
    monkeypatch.setenv("RECSYS_DEMO", demo)
    shown = text_of(visit("runs", data="0123456789abcdef"))
    assert "is not stored here" in shown and "deleted" not in shown
    assert ("private to one browser" in shown) == (demo == "true")


def test_a_link_to_data_in_the_bin_says_so_and_opens_once_that_is_restored(visit, store, ask):
    key = ask().data.key
    entry = store.bin.delete_dataset(key, [])
    app = visit("runs", data=key, task="like")
    assert "look in the bin" in text_of(app)
    store.bin.restore(entry)
    request = button(app.run(), "Go back to it").click().run().session_state["session"].request
    assert (request.data.key, request.protocol.task.key) == (key, "like")


def test_data_deleted_in_this_tab_is_only_offered_back(visit, ask):
    app = visit("data", data=ask().data.key)
    shown = text_of(button(app, "Move to the bin").click().run())
    assert "Deleted" in shown and "elsewhere" not in shown


def test_explore_offers_stored_runs_to_a_browser_that_has_none(visit, pool, ask):
    pool.complete(ask("fm", epochs=2).with_baselines())
    pool.complete(ask("gmf", epochs=2, split_seed=5).plans())
    app = visit("explore", data=ask().data.key)
    offered = " ".join(app.sidebar.multiselect[0].options)
    assert "stored runs" in text_of(app) and "FM" in offered and "GMF" not in offered
    assert "No run on this data" in text_of(visit("explore", data=ask().data.key, task="like"))


def test_a_logs_weights_and_hits_are_chosen_on_the_page(visit):
    app = upload(visit("data", data="toy"), chance.funnel(np.random.default_rng(0))).run()
    weight = next(each for each in app.number_input if each.label == "Weight of view")
    assert "view 0.5, addtocart 3" in text_of(weight.set_value(0.5).run())
    shown = text_of(button(app, "Use this data").click().run())
    assert "Events over time" in shown and "Validation, from 2024-03" in shown
    app.sidebar.multiselect[0].set_value(["transaction"]).run()
    assert "not a kind that is a hit" in text_of(app)
    assert app.query_params["hit_events"] in ("transaction", ["transaction"])


def test_a_mark_for_no_rating_is_asked_about_on_the_page(visit):
    rows = chance.with_column(np.random.default_rng(0), "rating", [-1, 2, 3, 4, 5])
    app = upload(visit("data", data="toy"), rows).run()
    assert "Does -1 stand for no rating" in text_of(app)
    assert "They count for ranking" in text_of(box(app, "Your answer").set_value("-1").run())


def test_a_merged_data_set_of_the_first_release_says_that_loading_again_gives_more(visit, store):
    data = rc.load(ratings())
    data.summary.notes.drop(Dropped.REPEAT_MERGED(), 7, ["1, 2, 3"])
    stored = store.datasets.add(replace(data, summary=replace(data.summary, version=1)))
    assert "Load the file again to keep every event" in text_of(visit("data", data=stored.key))


class Downloads(dict):
    def __missing__(self, end):
        (name,) = (name for name in self if name.endswith(end))
        return self[name]


@pytest.fixture
def downloads(monkeypatch):
    """What each download button would make, by the end of its file's name."""
    made = Downloads()
    monkeypatch.setattr(
        "streamlit.download_button", lambda _, make, name, *__, **___: made.update({name: make})
    )
    return made


def test_every_view_with_lists_names_an_id_of_the_filter_that_the_data_lacks(visit, store, trained):
    data = trained("ease", task="ranking")[0].plan.dataset
    link = {"data": data, "task": "ranking", "filter": json.dumps({"without": ["no-such"]})}
    user, newcomer, use = (visit("explore", view=view, **link) for view in ("user", "try", "use"))
    newcomer.get_by_key(f"picks-{data}").set_value(store.datasets.catalogue(data).item_ids[:1])
    use.get_by_key("setup-version-").set_value("tested")
    for app in user, newcomer, use:
        assert text_of(app.run()).count("without: ") == 1


@pytest.mark.parametrize(
    ("demo", "words"),
    [
        ("false", "this store? The bin on Runs keeps it for 7 days."),
        ("true", "it until you leave."),
    ],
)
def test_deleting_says_how_long_the_bin_keeps_it(visit, store, monkeypatch, demo, words):
    monkeypatch.setenv("RECSYS_DEMO", demo)
    assert words in text_of(visit("data", data="toy"))


@pytest.mark.parametrize("exclude", ["auto", "seen", "nothing"])
def test_the_downloaded_lists_are_those_on_the_page(visit, store, trained, downloads, exclude):
    run = trained("ease", task="ranking")[0]
    catalogue = store.datasets.catalogue(run.plan.dataset)
    without = json.dumps({"without": catalogue.item_ids[:40]})
    link = {"data": run.plan.dataset, "task": "ranking", "exclude": exclude, "filter": without}
    app = visit("explore", view="use", **link)
    assert "Filtered: without" in text_of(app) and not downloads
    app.get_by_key("setup-version-").set_value("tested").run()
    table = pd.read_csv(BytesIO(downloads["top-10.csv"]()), dtype=str)
    assert len(table) == 10 * len(catalogue.user_ids)
    assert not set(table["item"]) & set(catalogue.item_ids[:40])
    for user in catalogue.user_ids[:3]:
        page = json.loads(visit("explore", user=user, **link).get("bidi_component")[0].proto.json)
        shown = re.findall('"title">(.*?)</span>', page["html"].partition("</span>EASE")[2])[:10]
        assert shown == table["title"][table["user"] == user].tolist()


def test_every_table_comes_as_parquet_too_and_a_changed_cell_is_named(visit, store, downloads):
    rows = small_shop().to_frame()
    data = rc.load(rows.assign(user="=" + rows["user"], item="-" + rows["item"].str[1:]))
    run = rc.sweep(data, ["mf"], {"factors": [2, 4]}, epochs=1)["id"][0]
    app = visit("runs")
    app.session_state["ticked runs"] = [run]
    app.run().get_by_key("setup-version-").set_value("tested")
    shown = text_of(app.run())
    assert shown.count("is written after an apostrophe") == 3  # users' vectors, embeddings, lists
    assert "holds your ids and who had which items" in shown
    visit("sweep", data=data.summary.key, models="mf", against="nothing", values="2, 4", epochs=1)
    stems = [name.removesuffix(".csv") for name in downloads if name.endswith(".csv")]
    assert len(stems) == 8 and {"runs", "curves", "sweep"} < {*stems}
    for stem in stems:
        exact = pd.read_parquet(BytesIO(downloads[f"{stem}.parquet"]()))
        text = pd.read_csv(BytesIO(downloads[f"{stem}.csv"]()), dtype=str)
        assert exact.shape == text.shape and len(exact)
        if "user" in exact:
            assert text["user"].tolist() == ("'" + exact["user"]).tolist()
        if "item" in exact:
            assert text["item"].tolist() == exact["item"].tolist()


def test_the_report_has_sample_users_by_default_only_on_built_in_data(visit, downloads):
    for data, is_shown in (small_shop(), True), (rc.load(small_shop().to_frame()[1:]), False):
        rc.compare(data, ["bias"])
        app = visit("compare", data=data.summary.key, models="bias", live="off")
        assert ("History of" in downloads["report.html"]()) == is_shown
        app.get_by_key(f"report-users-{data.summary.key}").set_value(not is_shown).run()
        assert ("History of" in downloads["report.html"]()) != is_shown


def test_downloads_are_of_the_refit_which_only_a_button_starts(
    visit, store, trained, downloads, tmp_path
):
    run = trained("mf")[0]
    app = visit("explore", data=run.plan.dataset, view="use")
    assert not any(each.plan.refit_of for each in store.all_runs())
    next(button for button in app.button if button.label == "Refit on everything").click().run()
    refit = wait_for(lambda: [r for r in store.all_runs() if r.plan.refit_of and r.finished])[0]
    assert "no test figures of its own" in text_of(app.run())
    (tmp_path / "model").write_bytes(downloads[".safetensors"]())
    assert rc.load_model(tmp_path / "model").refit_of == refit.plan.refit_of

    app = visit("runs")
    app.session_state["ticked runs"] = [refit.id]
    assert "no test figures of its own" in text_of(app.run())
    assert next(button for button in app.button if button.label == "Open in Compare").disabled


@pytest.mark.parametrize("bad", ["[", "[1]", '{"colour": []}', '{"only": "7"}', '{"where": [1]}'])
def test_a_filter_that_cannot_be_read_is_dropped_with_a_word(visit, trained, bad):
    app = visit("explore", data=trained()[0].plan.dataset, filter=bad)
    assert "filter cannot be read" in text_of(app) + text_of(app.run())
    assert "filter" not in app.query_params


def test_a_control_that_reports_the_value_it_showed_changes_nothing(visit, store, monkeypatch):
    """As the sidebar's do when a busy browser sends them after Present has taken them away."""
    Selection(store, "local").remember({})
    app = visit("compare", data="toy", task="ranking", live="off")
    link = dict(app.query_params)
    changed = "streamlit.runtime.state.session_state.SessionState._widget_changed"
    monkeypatch.setattr(changed, lambda self, widget: "-setup-" in widget)
    assert dict(app.run().query_params) == link and not app.exception


def test_a_grid_that_is_edited_while_it_runs_can_still_be_stopped(visit, store, ask):
    Selection(store, "local").remember({})
    endless = {"epochs": "10000", "patience": "0", "sweep_models": "mf", "against": "nothing"}
    app = visit("sweep", data=ask().data.key, values="2, 3", **endless)
    next(button for button in app.button if button.label == "Start").click().run()
    for typed in "4, 5", "4, five":
        next(box for box in app.text_input if box.label == "Values").set_value(typed).run()
        assert "has 2 more to train" in text_of(app)
    next(button for button in app.button if button.label == "Stop the earlier grid").click().run()
    assert [run.status for run in store.all_runs()] == ["stopped"] * 2
    assert "more to train" not in text_of(app)


def test_the_differences_of_any_number_of_runs_are_shown(store, ask, monkeypatch):
    plans, shown = [ask(factors=n).plan("mf") for n in range(101, 112)], []
    store.enqueue(plans)
    monkeypatch.setattr(details, "panel", lambda html, _: shown.append(html))
    details.settings_diff(store.runs(plan.id for plan in plans))
    assert all(f">{n}<" in shown[0] for n in range(101, 112)) and "Learning rate" not in shown[0]


def test_over_time_trains_on_each_period_when_asked(visit, store):
    Selection(store, "local").remember({})
    data = store.datasets.add(small_shop())
    app = visit("compare", data=data.key, split="time", models="mf", epochs="1", folds="2")

    def open_fold():
        app.session_state["fold-time"] = True
        return text_of(app.run())

    assert "are trained again for each earlier period" in open_fold()
    assert not store.all_runs()
    app.get_by_key("start-folds").click()
    wait_for(lambda: "trained only on what came before" in open_fold())
    assert {run.plan.protocol.fold for run in store.all_runs()} == {0, 1}
