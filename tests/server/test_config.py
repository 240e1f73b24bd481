import subprocess
import sys
from pathlib import Path

import pytest
import streamlit.config

from recsys_core import InputError
from recsys_core.cli.main import main
from recsys_core.server.config import ServerConfig

OUTSIDE = [
    *("../private.csv", "{outside}", "~/private.csv", "~", "../data-2/x", "a\0"),
    *("link.csv", "up/private.csv", "loop/../link.csv"),
]


@pytest.fixture
def data(tmp_path, monkeypatch):
    """A folder in the user's own, with links that lead out of it."""
    (folder := tmp_path.resolve() / "data").mkdir()
    (tmp_path / "private.csv").touch()
    for name, target in {"link.csv": "../private.csv", "up": "..", "loop": "loop"}.items():
        (folder / name).symlink_to(target)
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("RECSYS_DATA_FOLDER", raising=False)
    monkeypatch.setattr(ServerConfig, "in_force", None)
    return folder


@pytest.fixture(params=["started there", "named", "team"])
def config(request, data, monkeypatch):
    monkeypatch.chdir(data if request.param == "started there" else data.parent)
    if request.param != "started there":
        monkeypatch.setenv("RECSYS_DATA_FOLDER", "~/data")
    if request.param == "team":
        monkeypatch.setenv("RECSYS_PASSWORD", "secret")
    return ServerConfig.from_environment()


@pytest.mark.parametrize("typed", OUTSIDE)
def test_nothing_outside_the_data_folder_is_read(config, tmp_path, typed):
    with pytest.raises(InputError, match=r"only inside the folder.*[Uu]pload the file"):
        config.readable(typed.format(outside=tmp_path / "private.csv"))


def test_inside_it_every_kind_of_path_is_read(config, data):
    inside = data / "a" / "b.csv"
    spellings = ["a/b.csv", f' "{inside}" ', "~/data/a/b.csv", "up/data/a/b.csv"]
    assert config.reads_paths and set(map(config.readable, spellings)) == {inside}
    assert config.readable("~$book.xlsx") == data / "~$book.xlsx"


def test_the_refusal_names_the_folder_to_this_machine_alone(config, data):
    with pytest.raises(InputError) as refused:
        config.readable("..")
    text = str(refused.value)
    assert (str(data) in text) == ("--data-folder" in text) == (not config.password)


@pytest.fixture
def start_app(data, monkeypatch):
    """`recsys app`, up to where Streamlit takes over."""
    monkeypatch.setattr("streamlit.web.cli.main", lambda prog_name: 0)
    monkeypatch.setattr("streamlit.config._config_options", streamlit.config.get_config_options())
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    return lambda *flags: main(["app", *flags])


@pytest.mark.parametrize(
    ("host", "status"),
    [("127.0.0.1", 0), ("127.0.0.2", 0), ("::1", 0), ("localhost", 0), ("0.0.0.0", 2), ("::", 2)],
)
def test_only_a_host_that_others_can_reach_needs_a_password(start_app, host, status):
    assert start_app("--host", host) == status


def test_an_ipv6_host_is_printed_as_a_browser_takes_it(start_app):
    start_app("--host", "::1")
    assert {"--server.address=::1", "--browser.serverAddress=[::1]"} <= set(sys.argv)


def test_the_data_folder_needs_no_host_but_must_exist(start_app, data):
    assert start_app("--data-folder=~/absent") == 2
    assert start_app("--data-folder=~/data") == 0
    assert ServerConfig.in_force.readable("a.csv") == data / "a.csv"


def test_with_no_folder_named_a_team_reads_no_path():
    with pytest.raises(InputError):
        ServerConfig("secret", None, None, None).readable("ratings.csv")


def test_the_server_starts_without_loading_pytorch():
    code = "import sys, app; sys.exit('torch' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", code], cwd=Path(__file__).parents[2]) == 0
