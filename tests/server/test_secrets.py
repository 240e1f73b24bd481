"""Secrets files, read by real processes from a copy of the app. Servers listen on loopback only."""

import http.client
import os
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.driving import free_port, is_listening, wait_for

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
SECRET = 'RECSYS_PASSWORD = "from-the-file"'
LAUNCHERS = {
    "streamlit": "streamlit run {app}/app.py --server.headless true --server.port {port}",
    "recsys": "recsys_core app --no-browser --port {port}",
    "recsys-host": "recsys_core app --host 127.0.0.1 --port {port}",
    "uvicorn": "uvicorn app:app --app-dir {app} --host 127.0.0.1 --port {port}",
}
SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    """The app, the working folder and the user's folder are three places."""
    for name in "app", "cwd", "user":
        (tmp_path / name / ".streamlit").mkdir(parents=True)
    shutil.copytree(ROOT / "recsys_core", tmp_path / "app/recsys_core")
    for name in "app.py", ".streamlit/config.toml":
        shutil.copy(ROOT / name, tmp_path / "app" / name)
    monkeypatch.chdir(tmp_path / "cwd")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "app"), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "user"))
    monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", "127.0.0.1")
    monkeypatch.setenv("RECSYS_WORKERS", "1")
    monkeypatch.delenv("RECSYS_PUBLIC", raising=False)


def write(text, place="cwd"):
    Path("..", place, ".streamlit/secrets.toml").write_bytes(text.encode("latin-1"))


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=90)


def hosting_after(step="pass"):
    """The password as the pages see it, and whether they would read a path."""
    code = f"import app, os; {step}; from recsys_core.server.config import ServerConfig as H"
    done = python("-c", f"{code}; h = H.from_environment(); print(h.password, h.reads_paths)")
    return done.stdout.strip() or done.stderr


@contextmanager
def serving(launcher):
    port, log = free_port(), Path("server.log")
    line = [word.format(app=Path("../app").resolve(), port=port) for word in launcher.split()]

    def ask(path="/", body=None, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("POST" if body else "GET", path, body, headers)
            return connection.getresponse()

    with log.open("w") as file:
        server = subprocess.Popen([sys.executable, "-m", *line], stdout=file, stderr=file)
    try:
        wait_for(lambda: is_listening(port) or server.poll() is not None)
        assert server.poll() is None, log.read_text()
        yield ask
        assert "restart streamlit" not in log.read_text()
    finally:
        server.kill()
        server.wait()


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_every_way_to_start_honours_the_file_beside_the_app(launcher):
    write(SECRET, "app")
    with serving(LAUNCHERS[launcher]) as ask:
        assert ask().status == 401
        cookie = ask(body="password=from-the-file").getheader("set-cookie").split(";")[0]
        assert ask(Cookie=cookie).status == 200
        assert ask("/_stcore/stream", Cookie=cookie, Host="arena.invalid", **SOCKET).status == 101


@pytest.mark.parametrize("launcher", ["uvicorn", "recsys-host"])
def test_with_no_password_no_one_is_served_through_a_proxy_or_by_another_name(launcher):
    with serving(LAUNCHERS[launcher]) as ask:
        assert ask().status == 200
        assert ask("/_stcore/stream", **SOCKET).status == 101
        assert ask("/_stcore/stream", Host="arena.invalid", **SOCKET).status == 403
        assert ask(**{"X-Forwarded-For": "203.0.113.7"}).status == 403


def test_a_public_app_may_be_given_a_host():
    write("RECSYS_PUBLIC = true")
    with serving(LAUNCHERS["recsys-host"]) as ask:
        assert ask(**{"X-Forwarded-For": "203.0.113.7"}).status == 200


@pytest.mark.parametrize("place", ["user", "cwd"])
def test_the_other_places_are_read_and_paths_follow(place):
    write(SECRET, place)
    assert hosting_after() == "from-the-file False"


def test_a_mounted_folder_of_secrets_is_read():
    Path("mounted/RECSYS_PASSWORD").mkdir(parents=True)
    Path("mounted/RECSYS_PASSWORD/value").write_text("mounted\n")
    Path(".streamlit/config.toml").write_text('[secrets]\nfiles = ["mounted"]')
    assert hosting_after() == "mounted False"


@pytest.mark.parametrize("text", [SECRET, 'RECSYS_PASSWORD = ""', 'password = "of another app"'])
def test_the_environment_wins_though_streamlit_overwrites_it(monkeypatch, text):
    write(text)
    monkeypatch.setenv("RECSYS_PASSWORD", "exported")
    assert hosting_after("app.st.secrets.to_dict()") == "exported False"


def test_paths_stay_closed_when_the_secret_goes_from_under_a_running_app():
    write(SECRET)
    step = "app.st.secrets._reset(); os.remove('.streamlit/secrets.toml')"
    assert hosting_after(step) == "from-the-file False"


@pytest.mark.parametrize(
    ("text", "reads_paths"),
    [("RECSYS_PUBLIC = true", "False"), ('[connections.db]\npassword = "its own"', "True")],
)
def test_with_no_password_only_a_private_app_reads_paths(text, reads_paths):
    write(text)
    assert hosting_after() == reads_paths


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("RECSYS_PASSWORD = hunter2", "line 1"),
        ('RECSYS_PASSWORD = "hunter2é"', "utf-8"),
        ("RECSYS_PASSWORD = 1234", "text in quotes"),
        ('RECSYS_PASSWORD = ["hunter2"]', "text in quotes"),
        ('RECSYS_PASSWORD = ""', "not empty"),
        ('recsys_password = "hunter2"', "'recsys_password'"),
        ('[general]\nRECSYS_PASSWORD = "hunter2"', "'general.RECSYS_PASSWORD'"),
        ('[[apps]]\nRECSYS_PASSWORD = "hunter2"', "'apps.0.RECSYS_PASSWORD'"),
        ('[recsys]\npassword = "hunter2"', "'recsys.password'"),
        ('RECSYS_PUBLIC = true\nPassword = "hunter2"', "'Password'"),
        ('RECSYS_PUBLIC = "no way"', "true or false"),
    ],
)
def test_a_doubtful_file_stops_the_app_and_the_cause_is_named(text, cause):
    write(text)
    done = python("-c", "import app")
    assert done.returncode and cause in done.stderr
    assert "hunter2" not in done.stderr and "Traceback" not in done.stderr


def test_git_ignores_the_secrets():
    assert "secrets.toml" in (ROOT / ".gitignore").read_text().split()
