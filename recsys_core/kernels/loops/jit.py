"""How every kernel is compiled."""

import zlib
from functools import partial
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from recsys_core.kernels.compile_once import compiled_once

# Sums may be reordered so that they vectorise. NaN keeps its meaning: it signals divergence.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
OWN_CHECKSUM = zlib.crc32(Path(__file__).read_bytes())


def kernel(function: Any, exact: bool = False) -> Any:
    """An `exact` one rounds as it is written."""
    # numba's cache goes by this name, and notices a change only in the kernel's own file.
    function.__qualname__ += f"_{OWN_CHECKSUM:08x}"
    compile_with = partial(njit, nogil=True, fastmath=not exact and FAST_MATH, error_model="numpy")
    try:
        return compiled_once(compile_with(cache=True)(function))
    except RuntimeError:  # no folder can be written, so each process compiles for itself
        return compiled_once(compile_with()(function))


inlined: Any = njit(inline="always", fastmath=FAST_MATH, error_model="numpy")


def _prefetch(_: Any, address: Any) -> Any:
    """Ask the processor to start loading this address. It never faults."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        reading, keep_close, is_data = number(0), number(3), number(1)
        target = builder.inttoptr(arguments[0], pointer)
        builder.call(function, [target, reading, keep_close, is_data])
        return context.get_dummy_value()

    return types.void(types.intp), generate


prefetch: Any = intrinsic(_prefetch)
