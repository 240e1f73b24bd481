import json
import shutil
from importlib.metadata import entry_points

import pytest

from tests.releases.v1_0_0.frozen import SAMPLES


class Command:
    """The `recsys` command, called in this process because a new one takes seconds to start."""

    def __init__(self, capsys):
        self.main = entry_points(group="console_scripts")["recsys"].load()
        self.capsys = capsys

    def __call__(self, *arguments, status=0):
        self.capsys.readouterr()
        try:
            ended = self.main([str(argument) for argument in arguments])
        except SystemExit as leaving:
            ended = leaving.code
        printed = self.capsys.readouterr()
        assert (ended or 0) == status, printed.err
        return printed

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status).out)

    def runs(self):
        return {run["id"]: run for run in self.json("runs")}


@pytest.fixture
def recsys(capsys):
    return Command(capsys)


@pytest.fixture
def released_store(home):
    """The test's store starts as a copy of the one that 1.0.0 wrote."""
    shutil.unpack_archive(SAMPLES / "store.zip", home)
