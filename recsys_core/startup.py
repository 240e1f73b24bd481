"""Start a process of our own sooner."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Keep the garbage collector off what the block loads, then and later.

    PyTorch and pandas make objects by the hundred thousand that live as long as the process, and
    every full collection would visit them all. Not for a user's own process.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
