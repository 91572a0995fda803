"""`catsieve reduct`."""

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
