"""`catsieve reduct` and `catsieve redundancy`."""

import json

import pytest
from typer.testing import CliRunner

from catsieve import OptionError
from catsieve.cli import app


@pytest.fixture
def run(tmp_path):
    path = tmp_path / "xor.csv"
    path.write_text('a,b,"c,d",y\n0,0,p,no\n0,1,q,yes\n1,0,p,yes\n1,1,q,no\n')

    def run(*options):
        return (
            CliRunner().invoke(app, ["reduct", str(path), *options], catch_exceptions=False).stdout
        )

    return run


def test_one_reduct(run, tmp_path):
    page = tmp_path / "page.html"
    assert "about y: a and b." in run("--target", "y", "--report", str(page))
    assert "about y: a and b." in page.read_text(encoding="utf-8")
    assert json.loads(run("-t", "y", "--class-weights", "no=1,yes=2", "--json"))["measure"] == "tau"


def test_costs(run):
    found = json.loads(run("-t", "y", "--smallest", "--costs=a=1,b=5", "--costs=c,d=2", "--json"))
    assert (found["features"], found["cost"], found["proven_smallest"]) == (["a", "c,d"], 3, True)


def test_an_earlier_reduct_is_mended(run):
    found = json.loads(run("-t", "y", "--start", "c,d", "--start", "gone", "--json"))
    assert (found["features"], list(found["came"]), list(found["went"])) == (
        ["a", "c,d"],
        ["a"],
        ["gone"],
    )


def test_a_list_that_ran_out_of_time_says_so(run):
    found = json.loads(run("--all", "--time-limit", "0", "--json"))
    assert (found["complete"], found["timed_out"]) == (False, True)
    assert "may not be whole" in run("--all", "--time-limit", "0")


def test_redundancy(tmp_path):
    path = tmp_path / "ages.csv"
    path.write_text("age,band\n" + "".join(f"{at % 20},{at % 20 // 5}\n" for at in range(200)))
    printed = CliRunner().invoke(app, ["redundancy", str(path), "--min-tau", "1", "--json"]).stdout
    assert json.loads(printed)["stand_ins"] == {"band": ["age"]}


def test_all_keys(run):
    found = json.loads(run("--all", "--exclude", "y", "--json"))
    assert (found["reducts"], found["complete"]) == ([["a", "b"], ["a", "c,d"]], True)
    assert "There are more" in run("--all", "--limit", "1")
    assert "Found 0 reducts" in run("--all", "--max-size", "1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--all", "--smallest"], "lists exact reducts"),
        (["--limit", "3"], "Add --all"),
        (["--smallest", "--costs", "a"], "Write costs like"),
    ],
)
def test_bad_options(run, options, message):
    with pytest.raises(OptionError, match=message):
        run(*options)
