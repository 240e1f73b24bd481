"""How every kernel is compiled."""

from numba import njit

# Sums may be reordered so that they vectorise. NaN keeps its meaning: it signals divergence.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}

kernel = njit(cache=True, nogil=True, fastmath=FAST_MATH, error_model="numpy")
inlined = njit(inline="always", fastmath=FAST_MATH, error_model="numpy")
