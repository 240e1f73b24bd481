import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from streamlit import config

from scripts import install

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("version", ["3.10", "3.14", "3.15"])
def test_a_python_outside_the_range_is_refused_with_the_range(version):
    with pytest.raises(SystemExit, match=rf"needs Python 3\.11 to 3\.13, and this is {version}"):
        install.check_python(version)
    install.check_python("3.13")


@pytest.fixture
def linux(monkeypatch):
    monkeypatch.delenv("TORCH_INDEX", raising=False)
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(install.shutil, "which", lambda name: None)
    monkeypatch.setattr(Path, "exists", lambda path: False)
    return monkeypatch


def test_the_cpu_build_is_for_linux_with_no_gpu_and_no_mirror(linux):
    assert install.torch_index("") == install.CPU_INDEX
    assert not install.torch_index("global.index-url='https://mirror.invalid'")
    linux.setattr(install.shutil, "which", lambda name: name)
    assert not install.torch_index("")
    linux.undo()


@pytest.mark.parametrize("status", [0, 1])
def test_the_rest_is_installed_whether_or_not_the_cpu_build_is(monkeypatch, capsys, status):
    calls = []
    monkeypatch.setenv("TORCH_INDEX", "file:///index")
    monkeypatch.setattr(subprocess, "check_output", lambda *_, **__: "")
    monkeypatch.setattr(subprocess, "call", lambda words: calls.append(words) or status)
    monkeypatch.setattr(subprocess, "check_call", calls.append)
    install.install(Path("python"))
    assert calls[0][-2:] == ["file:///index", "torch==2.13.0"] and "requirements.txt" in calls[1]
    assert ("out of reach" in capsys.readouterr().out) == bool(status)


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {re.split("[<>=]", each)[0] for group in groups for each in group}
    imported = set()
    for path in [*ROOT.glob("recsys_core/**/*.py"), *ROOT.glob("pages/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if hasattr(node, "module") else [n.name for n in node.names]
                imported |= {name.partition(".")[0] for name in names}
    providers = packages_distributions()
    undeclared = {
        name
        for name in imported - sys.stdlib_module_names - {"recsys_core"}
        if not declared & {each.lower().replace("_", "-") for each in providers.get(name, [name])}
    }
    assert undeclared <= {"IPython"}  # imported only inside a notebook


def test_streamlit_still_has_the_two_private_names_that_are_set():
    """Setting one that has gone would raise nothing. test_secrets.py checks what they are for."""
    source = Path(config.__file__).read_text("utf-8")
    for name in "_main_script_path", "_config_options":
        assert re.search(rf"^{name}\b.* = None", source, re.MULTILINE)
