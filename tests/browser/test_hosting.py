"""Behind the manual's nginx, as a public demo."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests import driving
from tests.browser.conftest import required
from tests.browser.test_team import PASSWORD, sign_in
from tests.driving import Server, go_to, press, wait_until_idle
from tests.readers.samples import csv, ratings

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


class StreamlitRun(Server):
    def command_line(self, command, *flags):
        words = f"-m streamlit run {ROOT / 'app.py'} --server.headless true --server.port"
        return [sys.executable, *words.split(), str(self.port)]


@pytest.fixture
def proxied(tmp_path):
    """The address of a demo with a password, behind the manual's configuration."""
    nginx = required(shutil.which("openssl") and shutil.which("nginx"), "no nginx or no openssl")
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=arena.localhost"
    files = "-keyout arena.key -out arena.crt"
    subprocess.run(f"{certificate} {files}".split(), cwd=tmp_path, check=True, capture_output=True)
    settings = {"RECSYS_PASSWORD": PASSWORD, "RECSYS_DEMO": "true", "RECSYS_WORKERS": "1"}
    with StreamlitRun(tmp_path / "home", **settings) as server:
        manual, port = (ROOT / "docs/guide/hosting.md").read_text("utf-8"), driving.free_port()
        site = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)[0]
        site = site.replace("443", f"127.0.0.1:{port}").replace(":8501;", f":{server.port};")
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http { access_log off; "
            + "".join(f"{kind}_temp_path {tmp_path};" for kind in kinds)
            + site.replace("/etc/ssl", str(tmp_path))
            + "}"
        )
        with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
            try:
                driving.wait_for(lambda: driving.is_listening(port) or proxy.poll() is not None)
                yield f"https://arena.localhost:{port}"
            finally:
                proxy.kill()
        assert "Traceback" not in server.log.read_text()


def test_behind_nginx_a_demos_upload_is_seen_only_by_its_own_browser(proxied, visit):
    ann = sign_in(visit(f"{proxied}/data?models=mf", ignore_https_errors=True))
    expect(ann.get_by_text("This is a public demo")).to_be_visible()
    assert ann.get_by_role("tab", name="Path").count() == 0
    assert {c["name"]: c["secure"] for c in ann.context.cookies()}["arena_pass"]
    driving.settle(ann)  # a file that is given while the page is still being drawn can be missed
    upload = {"name": "secret.csv", "mimeType": "text/csv", "buffer": csv(ratings()).encode()}
    ann.locator("input[type=file]").first.set_input_files(upload)
    press(ann, "Use this data")
    press(ann, "Train on it")
    wait_until_idle(ann, finished=1)
    link = ann.url
    go_to(ann, "Runs")
    ann.reload()
    expect(ann.locator(".runs")).to_contain_text("secret.csv")

    ben = sign_in(visit(link.replace("/?", "/runs?"), ignore_https_errors=True))
    expect(ben.get_by_text("No runs are stored yet")).to_be_visible()
    expect(ben.get_by_text("an upload is private to one browser")).to_be_visible()
    assert "secret.csv" not in ben.content() and ben.get_by_text("been deleted").count() == 0


@pytest.mark.parametrize("launcher", [Server, StreamlitRun])
def test_with_no_password_only_the_start_folder_is_read(launcher, visit, tmp_path, monkeypatch):
    (start := tmp_path / "start").mkdir()
    for path in start / "ours.csv", tmp_path / "private.csv":
        path.write_text(csv(ratings()), "utf-8")
    monkeypatch.chdir(start)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    settings = {"RECSYS_WORKERS": "1", "STREAMLIT_SERVER_ADDRESS": "127.0.0.1"}
    with launcher(tmp_path / "home", **settings) as server:
        page = visit(f"{server.url}/data?data={tmp_path / 'private.csv'}")
        expect(page.get_by_text("There is no data set called")).to_be_visible()
        page.get_by_role("tab", name="Path").click()
        for path, answer in (
            (tmp_path / "private.csv", "--data-folder"),
            ("ours.csv", "of ours.csv"),
        ):
            page.get_by_role("textbox", name="Interactions").fill(str(path))
            page.keyboard.press("Enter")
            expect(page.get_by_text(answer).first).to_be_visible()
            driving.settle(page)
            assert page.get_by_text("of private.csv").count() == 0
