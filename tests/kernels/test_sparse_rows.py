from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from recsys_core.model_parts import neighbour_model as products

SIZES = st.integers(1, 30)


@settings(derandomize=True, deadline=None)
@given(SIZES, SIZES, SIZES, st.sampled_from([0, 0.1, 0.5, 1]), st.booleans())
def test_the_kernel_gives_scipys_product_digit_for_digit(rows, inner, width, density, may_cancel):
    random = np.random.default_rng(rows)
    draw = (lambda size: random.integers(-1, 2, size)) if may_cancel else random.standard_normal
    left, right = (
        sparse.csr_array((draw(shape) * (random.random(shape) < density)).astype(np.float32))
        for shape in ((rows, inner), (inner, width))
    )
    with patch.object(products, "FEWEST_TERMS_FOR_KERNEL", 0):
        ours, theirs = products.sparse_product(left, right), left @ right
    assert ours.shape == theirs.shape
    for part in "data", "indices", "indptr":
        np.testing.assert_array_equal(getattr(ours, part), getattr(theirs, part), strict=True)
