"""`catsieve apply`, and how every command ends."""

import csv
import io
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pyreadstat
import pytest
from polars.testing import assert_frame_equal

import catsieve as cs
from catsieve import limits
from catsieve.cli import main

COMMAND = [sys.executable, "-c", "from catsieve.cli import main; main()"]
NEW = """\
zip;job;age;paid;when;note
007;cook;30,50;1.234,5;31.01.2024;" a;b "
1e3;pilot;NA;-2,0;01.02.2024;+44 20 7946
07;smith;61;;02.02.2024;"say ""hi""
twice"
"""


@pytest.fixture(scope="module")
def training():
    rng = np.random.default_rng(0)
    job, age = rng.choice(["cook", "smith", "=1+1"], 600), rng.integers(18, 80, 600)
    y = np.where(job == "cook", "@home", np.where(age > 50, "old", "young"))
    return pl.DataFrame({"job": job, "age": age, "y": y})


@pytest.fixture(scope="module")
def model(training, tmp_path_factory):
    cs.select(training, "y").save(path := tmp_path_factory.mktemp("model") / "model.json")
    return path


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a command in an empty folder, and gives its exit status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["catsieve", *map(str, arguments)])
        with pytest.raises(SystemExit) as leaving:
            main()
        return leaving.value.code, *capsys.readouterr()

    return run


def cells(text, separator=","):
    return list(csv.reader(io.StringIO(text), delimiter=separator))


def test_cells_keep_their_spelling_and_unseen_rows_are_counted(run, model, tmp_path):
    (tmp_path / "new.csv").write_text(NEW)
    status, out, messages = run("apply", model, "new.csv")
    assert status == 0
    assert [row[:6] for row in cells(out)] == cells(NEW, ";")
    assert cells(out)[0][6:] == ["prediction", "p_@home", "p_old", "p_young"]
    assert cells(out)[3][6] == "old"
    assert "1 row of 3 had a value that fitting never saw" in messages
    run("apply", model, "new.csv", "-o", "out.parquet")
    assert pl.read_parquet("out.parquet")["age"].to_list() == ["30,50", "NA", "61"]


@pytest.mark.parametrize("source", ["csv", "parquet"])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_batches_match_python(run, model, training, monkeypatch, source, suffix):
    monkeypatch.setattr(limits, "MOST_BATCH_ROWS", 250)
    monkeypatch.setattr(limits, "CHUNK_BYTES", 3000)
    getattr(training, f"write_{source}")(f"in.{source}")
    assert run("apply", model, f"in.{source}", "--bins", "--verbatim", "-o", f"o.{suffix}")[0] == 0
    out, profile = getattr(pl, f"read_{suffix}")(f"o.{suffix}"), cs.load(model)
    assert_frame_equal(out[:, :3].cast(training.schema), training)
    assert out["prediction"].to_list() == profile.predict(training).tolist()
    assert (out[:, 4:7].to_numpy() == profile.predict_proba(training)).all()
    assert out["age_bin"].to_list() == profile.binning.transform(training)["age"].to_list()
    assert sorted(path.name for path in Path().iterdir()) == [f"in.{source}", f"o.{suffix}"]


def test_formulas_stay_text_in_csv(run, training):
    cs.discretize(training, "job", columns="y").save("bins.json")
    pl.DataFrame({"y": ["@home", "old"], "=x": ["-2+3", "-2"], "y_bin": [1, 2]}).write_csv("in.csv")
    _, out, messages = run("apply", "bins.json", "in.csv")
    assert cells(out)[:2] == [["y", "'=x", "y_bin", "y_bin_2"], ["'@home", "'-2+3", "1", "'@home"]]
    assert cells(out)[2][1] == "-2"
    assert "apostrophe in front: 4" in messages


@pytest.mark.parametrize("source", ["csv", "parquet"])
def test_names_are_never_patterns(run, training, source):
    table = pl.DataFrame(dict(zip(["^job$", "*", "y"], training.get_columns(), strict=True)))
    getattr(table, f"write_{source}")(f"in.{source}")
    assert run("select", f"in.{source}", "-t", "y", "--save", "model.json")[0] == 0
    out = cells(run("apply", "model.json", f"in.{source}")[1])
    assert out[0][:4] == ["^job$", "*", "y", "prediction"]
    assert [row[2] for row in out[1:]] == [row[3] for row in out[1:]]


def test_the_input_and_an_earlier_output_survive(run, model, training, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    training.write_csv(path := tmp_path / "data" / "in.csv")
    (tmp_path / "link.csv").symlink_to(path)
    for source, output in [(path, path), (path, "link.csv"), ("data", "data/more.csv")]:
        assert "input" in run("apply", model, source, "-o", output)[0]
    with path.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert "is the input" in run("apply", model, "-", "-o", path)[0]
    assert path.read_text() == training.write_csv()

    (tmp_path / "out.csv").write_text("earlier")
    training.with_columns(more=pl.concat_list("age")).write_parquet("nested.parquet")
    assert "Write Parquet" in run("apply", model, "nested.parquet", "-o", "out.csv")[0]
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == [
        "data",
        "link.csv",
        "nested.parquet",
        "out.csv",
    ]


def test_standard_input_and_names_in_another_case(run, model, training, monkeypatch):
    def pipe(text):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))

    pipe("job,age\n")
    assert cells(run("apply", model, "-")[1])[0][:3] == ["job", "age", "prediction"]
    pipe("code,y\n" + "250.1,a\n250.10,b\n" * 20)
    status, out, _ = run("discretize", "-", "-t", "Y", "--nominal", "CODE", "--json")
    assert (status, '"250.10"' in out) == (0, True)


def test_an_error_is_one_line_without_control_characters(run, monkeypatch):
    def fail(*_):
        raise cs.DataError("It holds \x1b[2J\nthis.")

    monkeypatch.setattr(cs, "load", fail, raising=False)
    assert run("apply", "model.json", "in.csv")[0] == r"catsieve: It holds \x1b[2J\nthis."


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_is_silent_and_still_saves(training, tmp_path, flags):
    training.write_csv(tmp_path / "in.csv")
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*COMMAND, "discretize", "in.csv", "-t", "y", "--save", "bins.json", *flags]
    done = subprocess.run(arguments, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert b"Error" not in done.stderr
    assert list(cs.load(tmp_path / "bins.json").cuts) == ["age"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("interrupt", [True, False])
def test_apply_stops_quietly_when_interrupted_or_unread(model, training, tmp_path, interrupt):
    pl.concat([training] * 50).write_csv(tmp_path / "in.csv")
    arguments = [*COMMAND, "apply", model, "in.csv"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, cwd=tmp_path, **pipes) as process:
        process.stdout.readline()  # the rest cannot fit in the pipe
        if interrupt:
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == (130 if interrupt else 1)


def test_where_chooses_the_rows_to_write(run, model, training):
    training.write_csv("in.csv")
    out = cells(run("apply", model, "in.csv", "--where", "y = 'old' AND age > 70")[1])
    assert [int(row[1]) for row in out[1:]] == training.filter(pl.col("age") > 70, y="old")[
        "age"
    ].to_list()


def test_outputs_do_not_replace_each_other_and_keep_their_mode(run, training):
    training.write_csv("in.csv")
    assert "two outputs" in run("select", "in.csv", "-t", "y", "--report", "a", "--save", "./a")[0]
    Path("a").touch(0o600)
    assert run("select", "in.csv", "-t", "y", "--save", "a")[0] == 0
    assert Path("a").stat().st_mode & 0o777 == 0o600


def test_a_query_is_utf8_on_any_console(training, tmp_path):
    cs.discretize(training.rename({"job": "\u6771"}), "y").save(tmp_path / "m.json")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert (
        "\u6771"
        in subprocess.check_output([*COMMAND, "sql", tmp_path / "m.json"], env=environment).decode()
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and limits on files")
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("apply MODEL in.csv", "No space left"),
        ("select in.csv -t y", "No space left"),
        ("apply MODEL in.csv -o out.parquet", "Cannot write 'out.parquet'.*too large"),
        ("apply MODEL . --encoding cp1252", "temporary folder.*too large"),
    ],
)
def test_a_full_disk_is_one_line(model, training, tmp_path, arguments, cause):
    training.write_csv(tmp_path / "in.csv")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)); "
    command = [*COMMAND[:2], limit + COMMAND[2], *arguments.replace("MODEL", str(model)).split()]
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert re.match(f"catsieve: .*{cause}", done.stderr.splitlines()[-1])
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_termination_leaves_no_draft(model, tmp_path):
    stall = "import time, catsieve.cli.export as e; e.write_csv = lambda *_, **__: time.sleep(60); "
    (tmp_path / "in.csv").write_text("job,age\ncook,30\n")
    command = [*COMMAND[:2], stall + COMMAND[2], "apply", model, "in.csv", "-o", "out.csv"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while process.poll() is None and not any(tmp_path.glob(".*out.csv")):
            time.sleep(0.05)
        process.terminate()
    assert (process.returncode, [path.name for path in tmp_path.iterdir()]) == (143, ["in.csv"])


def test_where_sees_a_survey_files_numbers_while_its_codes_are_copied(run, model, training):
    table = training.with_columns(pl.col("age").replace(18, 99)).to_pandas()
    pyreadstat.write_sav(table, "in.sav", variable_value_labels={"age": {99: "Refused"}})
    out = cells(run("apply", model, "in.sav", "--where", "age IS NULL OR age > 78")[1])
    assert {row[1] for row in out[1:]} == {"Refused", "79"}
