from datetime import date

import pytest
from streamlit.testing.v1 import AppTest

import recsys_core as rc
from recsys_core.experiments.request import Request
from tests.conftest import small_shop
from tests.experiments.test_saved_models import live, plain, undated


def form(store, request, is_demo=False):
    import streamlit as st

    from recsys_core.ui.compare.bring_predictions import upload_predictions

    st.session_state["added"] = upload_predictions(store, request.data, request.protocol, is_demo)


@pytest.fixture
def app(store, ask):
    return AppTest.from_function(form, args=(store, ask(task="like")), default_timeout=60).run()


def submit(app, score=None, name=""):
    if score is not None:
        content = rc.split(small_shop(), task="like").test.assign(score=score).to_csv().encode()
        app.file_uploader[0].set_value(("old system.csv", content, "text/csv"))
    app.text_input[0].set_value(name)
    app.button[0].click().run()
    assert not app.exception
    return " ".join(element.proto.body for element in app.get("html"))


def test_an_upload_is_stored_once_under_the_name_of_its_file(app, store):
    assert app.code[0].value.endswith("--task=like --threshold=4 -o parts")
    shown = submit(app, 0.5)
    (run,) = store.all_runs()
    assert app.session_state["added"] == [run.id]
    assert (run.label, run.plan.changed) == ("old system", {"file": "old system.csv"})
    assert "Added old system." in shown and "no validation rows" in shown
    assert app.run().session_state["added"] == []


def test_a_fault_is_shown_as_text_and_the_form_keeps_its_values(app, store):
    assert "Choose a file first" in submit(app)
    shown = submit(app, 7, name="<img x>")
    assert "&lt;img x&gt;" in shown and "apply a sigmoid" in shown and "<img" not in shown
    assert (app.session_state["added"], store.all_runs()) == ([], [])
    assert app.text_input[0].value == "<img x>"


def with_model(store, path, is_demo=False, **options):
    request = Request.of(store.datasets.add(plain()), options)
    app = AppTest.from_function(form, args=(store, request, is_demo), default_timeout=60).run()
    app.file_uploader[0].set_value((path.name, path.read_bytes(), "application/octet-stream"))
    return app.run()


def test_a_refused_model_is_told_the_controls_and_a_whole_day(store, tmp_path):
    app = with_model(store, *live().save(tmp_path / "live.safetensors"), split="random")
    assert not app.date_input
    assert "“Split” to “Split at a moment in time” and “Cut-off” to 2024-03-01" in submit(app)


def test_only_a_file_with_no_date_is_asked_for_one(store, tmp_path):
    app = with_model(store, undated(live(), tmp_path / "old.safetensors"), cutoff="2024-03-01")
    assert "Set “Trained until”." in submit(app)
    app.date_input[0].set_value(date(2024, 2, 29))
    assert "Added old." in submit(app)


def test_a_demo_opens_no_model_file_under_any_name(store, tmp_path):
    app = with_model(store, *live().save(tmp_path / "live.csv"), is_demo=True)
    assert "no model files" in submit(app) and app.session_state["added"] == []


def test_a_damaged_model_is_named_without_the_servers_folder(store, tmp_path):
    (path := tmp_path / "live.safetensors").write_bytes(b"\x80\x04 a pickle, and no model")
    assert "judged. live.safetensors is not a Recsys Arena model file" in submit(
        with_model(store, path)
    )
