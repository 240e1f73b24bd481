"""Every public call explains its arguments, has an example that runs, and can be completed."""

import doctest
import inspect
import re
from pathlib import Path

import jedi
import pytest
import torch

import recsys_core as rc
from recsys_core.api.comparison import Comparison
from recsys_core.data.dataset import Dataset
from recsys_core.evaluation.verdict import Verdict
from recsys_core.serving.recommender import Recommender
from scripts import api_stub

CALLS = {name: getattr(rc, name) for name in rc.__all__ if not name.endswith("Error")} | {
    f"{kind.__name__}.{name}": member
    for kind in (Dataset, Comparison, Verdict, Recommender)
    for name, member in vars(kind).items()
    if inspect.isfunction(member) and not name.startswith("_")
}
BASE_CLASSES = ("EmbeddingModel", "ModuleModel", "CustomModel")  # which nobody calls


def written_arguments(call):
    code = (call.__init__ if inspect.isclass(call) else call).__code__
    positional, rest, keywords = inspect.getargs(code)
    return {*positional, rest, keywords} - {"self", None}


@pytest.mark.parametrize("name", CALLS)
def test_a_public_call_names_each_argument_and_has_an_example(name):
    text = inspect.getdoc(CALLS[name])
    lines = re.findall(r"^    ([\w, ]+): ", text.partition("Args:")[2], re.MULTILINE)
    explained = {argument for line in lines for argument in line.split(", ")}
    assert explained == (set() if name in BASE_CLASSES else written_arguments(CALLS[name]))
    assert doctest.DocTestParser().get_examples(text)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*CALLS, "Comparison"])
def test_its_example_runs(name, own_registry):
    result = rc.compare("shop:2000", ["mf"])
    names = {
        "rc": rc,
        "torch": torch,
        "result": result,
        "model": result["mf"],
        "__name__": "example",
    }
    call = CALLS.get(name, Comparison)
    test = doctest.DocTestParser().get_doctest(inspect.getdoc(call), names, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(test)
    assert tried and not failed


def test_the_stub_is_up_to_date():
    assert api_stub.STUB.read_text("utf-8") == api_stub.stub(), "run python -m scripts.api_stub"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "option"),
    [("compare(d, learn", "learning_rate"), ("load(d, date", "date_order"), ("tune(d, ta", "task")],
)
def test_an_editor_and_a_notebook_complete_the_options(typed, option):
    project = jedi.Project(Path(rc.__file__).parents[1])
    script = jedi.Script(f"import recsys_core as rc\nrc.{typed}", project=project)
    assert f"{option}=" in [each.name for each in script.complete()]
    assert option in inspect.signature(getattr(rc, typed.partition("(")[0])).parameters
