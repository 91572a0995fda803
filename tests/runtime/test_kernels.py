import errno

from numba.core.caching import FunctionCache

from catsieve.runtime.kernels import kernel


def test_a_kernel_runs_although_it_cannot_be_cached(monkeypatch):
    attempts = []

    def save(*arguments):
        attempts.append(arguments)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(FunctionCache, "save_overload", save)
    assert (kernel(lambda number: number + 1)(1), len(attempts)) == (2, 1)
