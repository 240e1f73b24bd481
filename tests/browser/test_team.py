import http.client
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from recsys_core.store.store import Store
from tests.driving import Server, go_to, settle, wait_until_idle
from tests.faults.commands import kill_leaving_no_worker

pytestmark = pytest.mark.slow
PASSWORD = "pässword & more"
SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}


@pytest.fixture(scope="module")
def team(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    (folder / "data").mkdir()
    for path in folder / "data/ours.csv", folder / "private.csv":
        path.write_text("user,item\n" + "".join(f"{n % 7},{n % 11}\n" for n in range(60)))
    flags = ["--host", "127.0.0.1", "--data-folder", folder / "data", "--workers", 1]
    with Server(folder / "home", *flags, RECSYS_PASSWORD=PASSWORD) as server:
        yield server


def status_of(server, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request(method, path, headers=headers)
    return connection.getresponse().status


def sign_in(page, password=PASSWORD):
    page.get_by_label("password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    return page


def test_the_password_guards_every_route(team):
    paths = ("/", "/runs", "/plotly.min.js", "/media/a.csv", "/_stcore/metrics", "/static/a.js")
    assert {status_of(team, path, Cookie="arena_pass=") for path in paths} == {401}
    assert status_of(team, "/_stcore/health") == 200
    assert status_of(team, "/_stcore/upload_file/a/b", "PUT") == 401
    assert status_of(team, "/_stcore/stream", **SOCKET) == 403


def test_another_site_cannot_open_the_local_apps_socket(server):
    assert status_of(server, "/_stcore/stream", Origin=server.url, **SOCKET) == 101
    assert status_of(server, "/_stcore/stream", Origin="http://localhost:1", **SOCKET) == 403
    assert status_of(server, "/_stcore/stream", Host="other.invalid", **SOCKET) == 403


def test_the_app_refuses_to_load_for_other_machines_without_a_password():
    code = "import streamlit as st; st.config.set_option('server.address', None); import app"
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True)
    assert "set RECSYS_PASSWORD" in done.stderr


def test_a_team_has_own_charts_and_one_folder_and_survives_a_kill(team, visit):
    ann = sign_in(visit(f"{team.url}/?data=toy&models=mf"), "wrong")
    expect(ann.get_by_role("alert")).to_contain_text("not the password")
    wait_until_idle(sign_in(ann), finished=1)
    ben = sign_in(visit(f"{team.url}/?data=toy&models=gmf&epochs=10000&batch_size=1&patience=0"))
    expect(ben.locator("tr[data-status=running]")).to_have_count(1)
    ann.reload()
    expect(ann.locator(".leaderboard .name")).to_have_text(["MF"])

    go_to(ann, "Data")
    ann.get_by_role("tab", name="Path").click()
    for path, answer in ("../private.csv", "only inside the folder"), ("ours.csv", "of ours.csv"):
        ann.get_by_role("textbox", name="Interactions").fill(path)
        ann.keyboard.press("Enter")
        expect(ann.get_by_text(answer)).to_be_visible()
        settle(ann)

    assert kill_leaving_no_worker(team.process)
    statuses = [run.status for run in Store(team.home).all_runs()]
    assert statuses == ["interrupted", "finished", "finished"]

    with Server(team.home, "--workers", 1, port=team.port, RECSYS_PASSWORD=PASSWORD):
        expect(ann.get_by_label("password")).to_be_visible()
