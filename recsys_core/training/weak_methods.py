"""Hand a method to an object's own part without making a cycle.

A cycle keeps a run's tensors and the open files of its split until a full garbage collection,
which with PyTorch loaded may be dozens of runs away.
"""

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def weakly(method: Method) -> Method:
    bound: Any = method
    return cast(Method, partial(bound.__func__, weakref.proxy(bound.__self__)))
