import pytest
from streamlit.testing.v1 import AppTest

import recsys_core as rc
from tests.conftest import small_shop


def form(store, request):
    import streamlit as st

    from recsys_core.ui.compare.bring_predictions import upload_predictions

    st.session_state["added"] = upload_predictions(store, request.data, request.protocol)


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
