import errno
import subprocess
import sys

from numba.core.caching import FunctionCache

from catsieve.runtime.kernels import kernel


def test_a_kernel_runs_although_it_cannot_be_cached(monkeypatch):
    attempts = []

    def save(*arguments):
        attempts.append(arguments)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(FunctionCache, "save_overload", save)
    assert (kernel(lambda number: number + 1)(1), len(attempts)) == (2, 1)


def test_a_cache_that_names_a_type_which_has_moved_is_replaced(tmp_path):
    def run(home):
        (tmp_path / f"{home}.py").write_text(
            "from typing import NamedTuple\nclass Pair(NamedTuple):\n    one: int\n"
        )
        (tmp_path / "loops.py").write_text(
            f"from {home} import Pair\nfrom catsieve.runtime.kernels import kernel\n"
            "@kernel\ndef first(pair):\n    return pair.one\nprint(first(Pair(7)))\n"
        )
        done = subprocess.run(
            [sys.executable, tmp_path / "loops.py"], capture_output=True, text=True
        )
        (tmp_path / f"{home}.py").unlink()
        return done.stdout.strip() or done.stderr

    assert [run("before"), run("after")] == ["7", "7"]
