import ast
import inspect
from importlib import import_module
from pathlib import Path

from recsys_core.models.lesson_models import LESSON_MODELS
from recsys_core.registry.models import MODELS

ROOT = Path(__file__).parents[2]
CLASSES = {*MODELS.values(), *LESSON_MODELS.values()}
FILES = {model.__module__ for model in MODELS.values()}


def models_imported_by(path):
    """A model's class by any route, or a built-in model's file."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from FILES.intersection(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("recsys_core.models"):
            for alias in node.names:
                thing = getattr(import_module(node.module), alias.name, None)
                if FILES & {node.module, f"{node.module}.{alias.name}"} or (
                    inspect.isclass(thing) and thing in CLASSES
                ):
                    yield alias.name


def test_only_the_models_and_the_lessons_import_a_model_class():
    package = ROOT / "recsys_core"
    allowed = {package / "models", package / "lessons"}
    paths = [ROOT / "app.py", *ROOT.glob("pages/*.py"), *package.rglob("*.py")]
    found = {path: list(models_imported_by(path)) for path in paths}
    assert found[package / "models" / "mf.py"] == ["FactorizationMachine"]
    assert {p: names for p, names in found.items() if names and p.parent not in allowed} == {}
