import numpy as np
import pytest

from catsieve.runtime.recoding import translate


@pytest.mark.parametrize("levels", [1, 24, 25, 256])
@pytest.mark.parametrize("kind", [np.uint8, np.uint32])
def test_translate_looks_up_each_code(levels, kind):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, levels, 20_001, np.uint8)
    lookup = rng.integers(0, np.iinfo(kind).max, levels, kind)
    assert (translate(codes, lookup) == lookup[codes]).all()
