"""The vector paths for few codes agree with NumPy, whatever the length and the type."""

import numpy as np
import pytest

from catsieve.runtime.recoding import count_codes, translate
from catsieve.runtime.simd import BLOCK_BYTES


@pytest.mark.parametrize("rows", [5, BLOCK_BYTES + 1, 2 * BLOCK_BYTES, 3 * BLOCK_BYTES - 1])
@pytest.mark.parametrize("size", [1, 2, 24, 25])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint32])
def test_codes_are_counted_and_translated_as_numpy_does(rows, size, dtype):
    rng = np.random.default_rng(rows)
    codes, lookup = rng.integers(0, size, rows + 3, dtype)[3:], rng.permutation(size).astype(dtype)
    assert count_codes(codes, size).tolist() == np.bincount(codes, minlength=size).tolist()
    assert np.array_equal(translate(codes, lookup), lookup[codes])
