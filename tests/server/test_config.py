import subprocess
import sys
from pathlib import Path

import pytest

from recsys_core import InputError
from recsys_core.server.config import ServerConfig


@pytest.fixture
def team(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "private.csv").touch()
    (tmp_path / "data" / "link.csv").symlink_to(tmp_path / "private.csv")
    return ServerConfig("secret", (tmp_path / "data").resolve(), None, None)


@pytest.mark.parametrize("typed", ["../private.csv", "link.csv", "{outside}", "../data-2/x", "a\0"])
def test_a_team_reads_nothing_outside_the_named_folder(team, tmp_path, typed):
    with pytest.raises(InputError, match="only inside the folder"):
        team.readable(typed.format(outside=tmp_path / "private.csv"))


def test_a_team_reads_inside_it_by_either_kind_of_path(team):
    inside = team.data_folder / "a" / "b.csv"
    assert team.readable("a/b.csv") == team.readable(f' "{inside}" ') == inside


def test_with_no_folder_named_a_team_reads_no_path():
    with pytest.raises(InputError):
        ServerConfig("secret", None, None, None).readable("ratings.csv")


def test_the_server_starts_without_loading_pytorch():
    code = "import sys, app; sys.exit('torch' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", code], cwd=Path(__file__).parents[2]) == 0
