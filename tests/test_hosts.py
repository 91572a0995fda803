"""The places where people run it. Closed pipes are tested in test_apply.py."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import dedent

import numpy as np
import pandas as pd
import pytest

import catsieve as cs

EXAMPLE = Path(__file__).parents[1] / "examples" / "customers.csv"
# This needs few kernels, so it is quick to compile.
CHEAP = "cs.associate({'x': [0.5, 1.5] * 20, 'y': ['a', 'b'] * 20}, 'y', by='x').tau"

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def python(code, *, prefix=(), **options):
    command = [*prefix, sys.executable, "-c", f"import catsieve as cs\n{dedent(code)}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done


def test_several_threads_at_once():
    table = pd.concat([pd.read_csv(EXAMPLE)] * 10).head(25_000)
    shared = cs.select(EXAMPLE, "outcome")
    calls = [
        lambda: cs.select(EXAMPLE, "outcome").features,
        lambda: cs.rank(table, "outcome", threads=2).to_dict(),
        lambda: cs.pairwise(table, threads=2).to_dict(),
        lambda: cs.reduct(table, "outcome", threads=2).features,
        lambda: np.round(shared.predict_proba(table), 12).tolist(),
        lambda: shared.held_out_tau,
    ]
    with ThreadPoolExecutor(6) as pool:
        started = [pool.submit(call) for call in calls for _ in range(3)]
    expected = [call() for call in calls]
    assert [one.result() for one in started] == [one for one in expected for _ in range(3)]


FORKING = f"""
import multiprocessing

import pandas as pd
import polars as pl
import pyarrow as pa

path = {str(EXAMPLE)!r}
frame = pd.concat([pd.read_csv(path)] * 10, ignore_index=True)
tables = dict(
    pandas=lambda: frame,
    arrow=lambda: pa.table(frame),
    file=lambda: path,
    polars=lambda: pl.DataFrame(dict(x=[1, 2], outcome=[1, 2])),
    lazy=lambda: pl.LazyFrame(dict(x=[1, 2], outcome=[1, 2])),
    numbers_as_text=lambda: dict(x=["1.5", "?"], outcome=[1, 2]),
)

def answer(kind):
    try:
        return cs.rank(tables[kind](), "outcome", threads=2).features
    except cs.CatsieveError as error:
        return str(error)

def in_a_child():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return dict(zip(tables, pool.map_async(answer, tables).get(120)))
"""


@linux_only
def test_after_a_fork_it_works_or_says_that_polars_cannot():
    code = """
answer("pandas")
before_polars_ran = in_a_child()
expected = {kind: answer(kind) for kind in tables}
assert before_polars_ran == expected
for kind, found in in_a_child().items():
    assert found == expected[kind] if kind in ("pandas", "arrow") else "spawn" in found, kind
"""
    python(FORKING + code)


def test_joblib_workers_fill_a_cold_cache_together(tmp_path):
    code = f"""
        from joblib import Parallel, delayed
        print(Parallel(n_jobs=2)(delayed(lambda: {CHEAP})() for _ in range(4)), {CHEAP})
    """
    done = python(code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert done.stdout == "[1.0, 1.0, 1.0, 1.0] 1.0\n"
    assert list(tmp_path.rglob("*.nbc"))


@linux_only
def test_a_read_only_install_with_no_writable_home(tmp_path):
    # Without this capability, root obeys permissions like anyone else.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if prefix and not shutil.which("setpriv"):
        pytest.skip("root can write anywhere, and setpriv is not installed")
    source = Path(cs.__file__).parent
    shutil.copytree(source, tmp_path / "catsieve", ignore=shutil.ignore_patterns("__pycache__"))
    files = set(tmp_path.rglob("*"))
    folders = [tmp_path, *filter(Path.is_dir, files)]
    for folder in folders:
        folder.chmod(0o555)
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "PYTHONPATH": str(tmp_path)}
    try:
        done = python(f"print(cs.__file__, {CHEAP})", prefix=prefix, env=environment, cwd=tmp_path)
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert done.stdout == f"{tmp_path / 'catsieve' / '__init__.py'} 1.0\n"
    assert set(tmp_path.rglob("*")) == files


@linux_only
def test_ctrl_c_while_compiling_ends_the_command_quietly(tmp_path):
    command = [sys.executable, "-c", "from catsieve.cli import main; main()", "select", EXAMPLE]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "-t", "outcome"], env=environment, **pipes) as process:
        assert any(b"compiling" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        printed, errors = process.communicate(timeout=120)
    assert (process.returncode, printed) == (130, b"")
    assert b"Traceback" not in errors
