import json

import polars as pl
import pytest
from typer.testing import CliRunner

import catsieve as cs
from catsieve.cli import app
from tests.api.measuring.tables import survey

COMMANDS = [
    ("associate -t y --by a,b", lambda path: cs.associate(path, "y", ["a", "b"])),
    (
        "associate -t y --by a --class-weights 0=1,1=0,2=3 --weights noise",
        lambda path: cs.associate(
            path, "y", "a", class_weights={0: 1, 1: 0, 2: 3}, weights="noise"
        ),
    ),
    (
        "associate -t y --by a,b --subset a",
        lambda path: cs.associate(path, "y", ["a", "b"]).retained("a"),
    ),
    (
        "rank -t y --given a --measure lambda",
        lambda path: cs.rank(path, "y", "a", measure="lambda"),
    ),
    ("pairwise --measure rho", lambda path: cs.pairwise(path, "rho")),
    (
        "equivalence -t y -a a,b -b b,a",
        lambda path: cs.equivalence(path, "y", list("ab"), list("ba")),
    ),
]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.parametrize(("command", "call"), COMMANDS)
def test_commands_mirror_the_functions(command, call, tmp_path):
    path, page = tmp_path / "survey.csv", tmp_path / "page.html"
    pl.DataFrame(survey()).rename({"amount": "<b>$x$"}).write_csv(path)
    expected = call(path)
    assert json.loads(run(*command.split(), path, "--json")) == expected.to_dict()
    assert expected.describe().title in run(*command.split(), path, "--report", page)
    assert "<b>$x$" not in page.read_text()
    assert expected.to_frame().height


def test_a_file_of_counts(tmp_path):
    path = tmp_path / "counts.csv"
    path.write_text("region,no,yes,Total\nNA,30,10,40\nEU,5,55,60\nTotal,35,65,100\n")
    found = json.loads(run("associate", path, "--crosstab", "--json"))
    assert found["classes"] == ["no", "yes"]
    assert found["tau"] == cs.associate([[30, 10], [5, 55]]).tau
    path.write_text("grade,no,yes\n1,30,10\n2,5,55\n")
    with pytest.raises(cs.DataError, match="labels or counts"):
        run("associate", path, "--crosstab")
    labelled = json.loads(run("associate", path, "--crosstab", "--by", "grade", "--json"))
    assert labelled["tau"] == found["tau"]
    with pytest.raises(cs.OptionError, match="--target"):
        run("associate", path)
