"""What only a fresh process shows: the start of a command, and peak memory."""

import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.peers.timing import best_of
from benchmarks.tables import print_table, verdict

EXAMPLE = Path(__file__).parents[1] / "examples" / "customers.csv"
TARGET = ("--target", "outcome")
COMMANDS = [
    ("select", EXAMPLE, *TARGET),
    ("rank", EXAMPLE, *TARGET),
    ("associate", EXAMPLE, *TARGET),
    ("pairwise", EXAMPLE),
    ("discretize", EXAMPLE, *TARGET),
    ("reduct", EXAMPLE, *TARGET),
    ("apply", "model.json", EXAMPLE, "--output", "scored.csv"),
    ("sql", "model.json", "--table", "customers"),
]
BARE_PROCESS = """
import numba, polars, scipy.special
numba.njit(cache=True)(lambda one: one + 1)(1)
"""
MOST_WARM_RATIO, MOST_FIRST_SECONDS = 2, 15


def commands(folder):
    """Each command with no kernels compiled, and then warm, beside a process that only imports."""
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(kernels, *command):
        own = environment | {"NUMBA_CACHE_DIR": str(folder / kernels)}
        subprocess.run(command, check=True, capture_output=True, cwd=folder, env=own)

    def row(name, *arguments):
        command = partial(run, name, program, name, *arguments)
        first, warm = best_of(command, runs=1)[0], best_of(command)[0]
        bare = best_of(partial(run, "setup", sys.executable, "bare.py"))[0]
        return (
            f"`catsieve {name}`",
            f"{first:.1f}, {verdict(first <= MOST_FIRST_SECONDS)}",
            *(warm, bare, f"{warm / bare:.1f}x, {verdict(warm <= MOST_WARM_RATIO * bare)}"),
        )

    program = Path(sys.executable).with_name("catsieve")
    (folder / "bare.py").write_text(BARE_PROCESS)
    run("setup", program, *COMMANDS[0], "--save", "model.json")  # which also compiles bytecode
    headers = ["command", f"first ever (limit {MOST_FIRST_SECONDS})", "warm", "bare process"]
    print_table([*headers, f"ratio (limit {MOST_WARM_RATIO}x)"], (row(*one) for one in COMMANDS))


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(function, *arguments).result()


def added_peak(call):
    """The most bytes by which resident memory rises during a call. Linux only."""

    def peak():
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    Path("/proc/self/clear_refs").write_text("5")  # lowers the peak to the present size
    before = peak()
    call()
    return peak() - before
