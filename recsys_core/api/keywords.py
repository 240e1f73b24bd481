"""Shows the declared options as keywords of the public calls, so that they can be completed.

Notebooks and `help` read the signature. Editors read `__init__.pyi`, which is generated from it.
"""

from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter, signature
from typing import Any, TypeVar

from recsys_core.settings import Spec

Call = TypeVar("Call", bound=Callable[..., Any])
# Each may also be given as text, as a flag is, or be left at None.
TYPES: dict[str, Any] = {
    "whole": int | str | None,
    "number": float | str | None,
    "switch": bool | str | None,
    "choice": str | None,
    "widths": Sequence[int] | int | str | None,
    "names": Sequence[str] | str | None,
    "weights": Mapping[str, float] | str | None,
    "text": object,
}


def with_keywords(specs: Mapping[str, Spec]) -> Callable[[Call], Call]:
    """For a function that ends in `**options`."""

    def declare(call: Any) -> Any:
        own = signature(call)
        *named, rest = own.parameters.values()
        options = [
            Parameter(name, rest.KEYWORD_ONLY, default=None, annotation=TYPES[spec.kind])
            for name, spec in specs.items()
            if name not in own.parameters
        ]
        call.__signature__ = own.replace(parameters=[*named, *options, rest])
        return call

    return declare
