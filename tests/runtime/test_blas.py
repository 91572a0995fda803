import numpy as np  # noqa: F401  (which loads a BLAS)
from threadpoolctl import threadpool_limits

from catsieve.runtime import blas


def threads():
    return {one["num_threads"] for one in blas._libraries().info()}


def test_the_last_user_restores_the_setting_whoever_came_first():
    first, second = blas.serial_blas(), blas.serial_blas()
    with threadpool_limits(2, "blas"):
        before = threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before
