import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import catsieve as cs

EXAMPLE = Path(__file__).parents[2] / "examples" / "customers.csv"
TRUE_COLUMNS = {"contract", "months", "support_calls", "monthly_fee"}


def catsieve(*arguments, flags=(), **options):
    command = [sys.executable, *flags, "-c", "from catsieve.cli import main; main()"]
    return subprocess.run(
        [*command, *map(str, arguments)], capture_output=True, text=True, **options
    )


def test_select_finds_what_was_simulated_and_leads_with_the_held_out_figure(tmp_path):
    report = tmp_path / "report.html"
    done = catsieve(
        "select", EXAMPLE, "--target", "Outcome", "--report", report, "--details", check=True
    )
    assert done.stdout.index("held-out") < done.stdout.index("How the columns were chosen")
    for text in (done.stdout, report.read_text(encoding="utf-8")):
        assert all(f"By {name}" in text for name in TRUE_COLUMNS - {"months"})
        assert "customer_id" in text


@pytest.mark.parametrize("ending", ["csv.gz", "parquet"])
def test_json_is_the_python_result(tmp_path, ending):
    path = tmp_path / f"table.{ending}"
    if ending == "parquet":
        cs.read(EXAMPLE).write_parquet(path)
    else:
        path.write_bytes(gzip.compress(EXAMPLE.read_bytes()))
    printed = catsieve("select", path, "-t", "outcome", "--exclude", "days,age", "--json").stdout
    assert json.loads(printed) == cs.select(EXAMPLE, "outcome", exclude=["days", "age"]).to_dict()
    assert set(json.loads(printed)["features"]) == TRUE_COLUMNS


def test_discretize_reads_standard_input_and_hand_cuts():
    arguments = "discretize - -t outcome --columns age,support_calls --cuts age=30,50 --json"
    printed = catsieve(*arguments.split(), input=EXAMPLE.read_text()).stdout
    assert json.loads(printed)["cuts"] == {"age": [30, 50], "support_calls": [2]}


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (None, [], "table.csv"),
        ("x,label\n1,a\n2,b\n", [], "Did you mean 'label'"),
        ("x,labl\n", [], "no rows"),
        ("x,labl\n1,a\n2,a\n", [], "only one class"),
        ("x,labl\n1,a\n2,b\n", ["--save", "table.csv"], "is the input"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, text, arguments, message):
    if text is not None:
        (tmp_path / "table.csv").write_text(text)
    done = catsieve("select", "table.csv", "-t", "labl", *arguments, cwd=tmp_path)
    [line] = (line for line in done.stderr.splitlines() if line.startswith("catsieve: "))
    assert message in line
    assert done.stderr.endswith(f"{line}\n")  # progress may come before it
    assert "Traceback" not in done.stderr
    assert (done.returncode, done.stdout) == (1, "")


def test_help_imports_nothing_heavy():
    done = catsieve("select", "--help", flags=["-X", "importtime"], check=True)
    imported = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.split("\n")
    }
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "polars", "scipy", "pandas", "sklearn", "matplotlib"}


def test_only_the_first_run_compiles(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (catsieve("select", EXAMPLE, "-t", "outcome", env=environment) for _ in "12")
    assert "compiling" in first.stderr
    assert "compiling" not in second.stderr
    assert first.stdout == second.stdout != ""
