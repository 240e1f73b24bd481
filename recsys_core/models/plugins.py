"""Models from outside the package: what they must declare, their files, and their faults.

Code comes only from a class that is handed over, a file named on the command line, or an
installed package. Nothing that is stored, uploaded or linked to can name any.
"""

import inspect
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

from recsys_core.data.protocol import PROTOCOL_SPECS
from recsys_core.data.reading.options import READ_SPECS
from recsys_core.errors import InputError, PluginError
from recsys_core.models.base import Model
from recsys_core.settings import SPECS, parse_settings
from recsys_core.tasks import TASKS

# A model's own setting is a keyword, a flag and a link's parameter too.
RESERVED_NAMES = {
    *(*SPECS, *PROTOCOL_SPECS, *READ_SPECS, "models", "seeds", "device", "predictions", "data"),
    *("valid", "test", "users", "items", "grid", "tune", "seconds", "json", "workers", "ray"),
    *("plugin", "help", "command", "settings", "pool", "x", "live", "present", "view", "user"),
    *("mode", "sweep_models", "vary", "values", "against", "against_values", "budget", "lesson"),
    *("own_data", "id", "model", "status", "error", "offset", "arrays", "history", "encoding"),
    *("before", "pinned", "metric"),
}
FILE_MODULES: list[ModuleType] = []  # from the loaded files' folders; no other machine has them


def is_plugin(model: type) -> bool:
    return not model.__module__.startswith("recsys_core.")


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
        if unknown := set(getattr(model, attribute)) - set(known):
            raise InputError(
                f"{name}.{attribute} must be a collection of: {', '.join(known)}; "
                f"it has {min(unknown)!r}."
            )
    own = {setting: each.spec for setting, each in model.own_settings().items()}
    ours = next(kind for kind in model.__mro__ if issubclass(kind, Model) and not is_plugin(kind))
    attributes = {*dir(ours), *inspect.get_annotations(ours)} - ours.own_settings().keys()
    if taken := own.keys() & (RESERVED_NAMES | attributes):
        raise InputError(f"{name} has a setting called {min(taken)!r}, which is taken. Rename it.")
    try:
        for defaults in model.defaults, *model.task_defaults.values():
            parse_settings(defaults, SPECS | own)
    except InputError as error:
        raise InputError(f"In the defaults of {name}: {error}") from None


def models_in_file(path: Path) -> list[type[Model]]:
    """Runs the file. As for a script, the modules beside it can be imported."""
    if not path.is_file():
        raise InputError(f"There is no plug-in file {path}.")
    module = ModuleType(f"recsys_plugin_{len(FILE_MODULES)}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    sys.path.append(str(path.parent))
    before = set(sys.modules) - {module.__name__}
    try:
        with redirect_stdout(sys.stderr):  # stdout is for results
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise PluginError(f"{path.name} cannot be loaded. {own_traceback(error)}") from error
    new = (sys.modules[name] for name in sys.modules.keys() - before)
    FILE_MODULES.extend(m for m in new if Path(vars(m).get("__file__") or "").parent == path.parent)
    public = (thing for name, thing in vars(module).items() if not name.startswith("_"))
    found = [m for m in public if inspect.isclass(m) and issubclass(m, Model) and is_plugin(m)]
    if not found:
        raise InputError(f"{path.name} defines no model, such as a subclass of rc.EmbeddingModel.")
    return found


def defined_models(kind: type[Model] = Model) -> Iterator[type[Model]]:
    """Every plug-in class that this process has defined, whether or not it was handed over."""
    for subclass in kind.__subclasses__():
        yield from [subclass] * is_plugin(subclass)
        yield from defined_models(subclass)


def own_traceback(error: BaseException) -> str:
    """The error, then the lines of the user's code that led to it."""
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not re.match(r"(recsys_core|torch|importlib)\b", frame.f_globals.get("__name__", ""))
    ]
    lines = traceback.format_exception_only(error) + traceback.StackSummary.extract(frames).format()
    return "".join(lines).rstrip()
