"""Models from outside the package: what they must declare, their files, and their faults.

Code comes only from a class that is handed over, a file named on the command line, or an
installed package. Nothing that is stored, uploaded or linked to can name any.
"""

import inspect
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

from recsys_core.contract.model import Model, own_settings
from recsys_core.contract.versions import is_plugin
from recsys_core.data.read_options import READ_SPECS
from recsys_core.errors import ArenaError, InputError, PluginError
from recsys_core.settings import SPECS, parse_settings
from recsys_core.splits.protocol import PROTOCOL_SPECS
from recsys_core.tasks import TASKS

# A model's own setting is also a keyword, a flag, a link's parameter and a column of a sweep.
RESERVED_NAMES = {
    *(*SPECS, *PROTOCOL_SPECS, *READ_SPECS, "models", "seeds", "device", "predictions", "data"),
    *("valid", "test", "users", "items", "grid", "tune", "seconds", "json", "workers", "ray"),
    *("plugin", "help", "command", "settings", "pool", "x", "live", "present", "view", "user"),
    *("mode", "sweep_models", "vary", "values", "against", "against_values", "budget", "lesson"),
    *("before", "pinned", "metric", "folds", "began", "filter", "exclude", "serving_cost"),
    *("own_data", "id", "model", "status", "error", "train_seconds", "run", "version"),
    *("lift_percent", "lift_in", "trained_until"),
    # Every model sets these on itself.
    *("offset", "arrays", "history", "encoding", "user_count", "item_count", "field_count"),
}
NOT_THE_USERS = re.compile(r"(recsys_core|torch|importlib|contextlib|functools)\b")
FILE_MODULES: list[ModuleType] = []  # from the loaded files' folders; no other machine has them


def key_of(model: type) -> str:
    return str(vars(model).get("key", model.__name__)).lower().replace("_", "-")


def check_declarations(model: Any) -> None:
    if not (inspect.isclass(model) and issubclass(model, Model)):
        kinds = "rc.EmbeddingModel, rc.ModuleModel or rc.CustomModel"
        raise InputError(f"A model is a name, or a subclass of {kinds}; got {model!r}.")
    name = model.__name__
    if not re.fullmatch(r"[\w.-]+", key_of(model)):
        raise InputError(f"{name}.key must be letters, digits and hyphens; got {key_of(model)!r}.")
    for attribute, known in ("tasks", TASKS), ("task_defaults", TASKS), ("uses", SPECS):
        given = getattr(model, attribute)
        if isinstance(given, str) or not set(given) <= set(known):
            raise InputError(
                f"{name}.{attribute} must be a collection of: {', '.join(known)}; got {given!r}."
            )
    if is_plugin(model):
        _check_settings(model)


def _check_settings(model: type[Model]) -> None:
    name, own = model.__name__, own_settings(model)
    ours = next(kind for kind in model.__mro__ if issubclass(kind, Model) and not is_plugin(kind))
    annotated = (each for kind in ours.__mro__ for each in inspect.get_annotations(kind))
    attributes = {*dir(ours), *annotated} - own_settings(ours).keys()
    if taken := min(own.keys() & (RESERVED_NAMES | attributes), default=None):
        advice = f"Add it to {name}.uses instead." if taken in SPECS else "Rename it."
        raise InputError(f"{name} has a setting called {taken!r}, which is taken. {advice}")
    if ours.takes("epochs") and not model.takes("epochs"):
        raise InputError(
            f"{name}.uses leaves out 'epochs', so training would never end. Add to its base "
            f"class's: uses = {ours.__name__}.uses | {{...}}."
        )
    specs = SPECS | {setting: each.spec for setting, each in own.items()}
    try:
        for defaults in model.defaults, *model.task_defaults.values():
            parse_settings(defaults, specs)
    except InputError as error:
        raise InputError(f"In the defaults of {name}: {error}") from None
    declared = vars(model).get("defaults", {}), *vars(model).get("task_defaults", {}).values()
    if idle := [setting for each in declared for setting in each if not model.takes(setting)]:
        raise InputError(f"{name} has a default for {idle[0]!r}. Add that to {name}.uses too.")


def models_in_file(path: Path) -> list[type[Model]]:
    """Runs the file. As for a script, the modules beside it can be imported."""
    if not path.is_file():
        raise InputError(f"There is no plug-in file {path}.")
    module = ModuleType(f"recsys_plugin_{len(FILE_MODULES)}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    sys.path.append(str(path.parent))
    before = set(sys.modules) - {module.__name__}
    # Stdout is for results.
    with own_errors(f"{path.name} cannot be loaded."), redirect_stdout(sys.stderr):
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    new = (sys.modules[name] for name in sys.modules.keys() - before if "." not in name)
    FILE_MODULES.extend(each for each in new if _folder_of(each) == path.parent)
    public = (thing for name, thing in vars(module).items() if not name.startswith("_"))
    found = [m for m in public if inspect.isclass(m) and issubclass(m, Model) and is_plugin(m)]
    if not found:
        raise InputError(f"{path.name} defines no model, such as a subclass of rc.EmbeddingModel.")
    return found


def _folder_of(module: ModuleType) -> Path:
    """The one that it is imported from: for a package, the folder above its own."""
    places = getattr(module, "__path__", None) or [getattr(module, "__file__", None) or ""]
    return Path(next(iter(places))).parent


def defined_models(kind: type[Model] = Model) -> Iterator[type[Model]]:
    """Every plug-in class that this process has defined, whether or not it was handed over."""
    for subclass in kind.__subclasses__():
        if is_plugin(subclass):
            yield subclass
        yield from defined_models(subclass)


@contextmanager
def own_errors(failure: str) -> Iterator[None]:
    """Whatever the user's code raises in the block becomes a message that starts with `failure`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise PluginError(f"{failure} {own_traceback(error)}") from error


def own_traceback(error: BaseException) -> str:
    """The error, then the lines of the user's code that led to it."""
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not NOT_THE_USERS.match(frame.f_globals.get("__name__", ""))
    ]
    said = (
        [f"{error}\n"] if isinstance(error, ArenaError) else traceback.format_exception_only(error)
    )
    return "".join(said + traceback.StackSummary.extract(frames).format()).rstrip()
