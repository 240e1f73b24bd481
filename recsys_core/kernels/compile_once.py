"""Of the processes that miss a kernel in numba's cache, one compiles it, and the others load it."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock

from recsys_core import compiling
from recsys_core.temporary import NO_LOCK

MOST_SECONDS_TO_WAIT = 120  # the other process may have been suspended


def compiled_once(kernel: Any) -> Any:
    """From a miss until the kernel is ready counts as compiling, whichever process does it.

    Each kernel has its own lock, so that two workers can compile two kernels. No kernel calls
    itself, even through another, so they cannot wait for each other.
    """
    try:
        cache, compile_for = kernel._cache, kernel.compile
        load, folder = cache.load_overload, cache.cache_path
    except AttributeError:  # another numba, or one that is switched off
        return kernel
    held = ExitStack()

    def load_or_take_turn(*signature: Any) -> Any:
        if (found := load(*signature)) is not None:
            return found
        held.enter_context(compiling.HERE)
        if folder:
            with suppress(*NO_LOCK):
                path = Path(folder, f"{kernel.__module__}.{kernel.__name__}.lock")
                held.enter_context(FileLock(path, MOST_SECONDS_TO_WAIT))
        return load(*signature)

    def compile_in_turn(signature: Any) -> Any:
        with global_compiler_lock, held:  # numba's own, which keeps `held` to one thread
            return compile_for(signature)

    cache.load_overload, kernel.compile = load_or_take_turn, compile_in_turn
    return kernel
