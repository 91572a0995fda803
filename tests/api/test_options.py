"""An option that is declared once reaches its function, its command and the estimators."""

import inspect
import pydoc
import re

import pytest
from typer.testing import CliRunner

import catsieve as cs
from catsieve import sklearn as estimators
from catsieve.cli import app

VERBS = ["select", "scorecard", "segments", "discretize", "associate", "rank", "pairwise"]
VERBS += ["equivalence", "redundancy", "reduct"]
TABLE = {"x": [1, 2], "y": ["a", "b"]}


def keywords(function):
    parameters = inspect.signature(function).parameters.values()
    return {one.name: one.default for one in parameters if one.kind == one.KEYWORD_ONLY}


@pytest.mark.parametrize("verb", [*VERBS, "reducts", "is_reduct"])
def test_help_describes_every_keyword(verb):
    function = getattr(cs, verb)
    text = pydoc.render_doc(function, renderer=pydoc.plaintext).partition("Args:")[2]
    assert {"weights", "threads"} <= keywords(function).keys()
    assert keywords(function).keys() <= set(re.findall(r"^ {8}(\w+): \S", text, re.MULTILINE))


@pytest.mark.parametrize("verb", VERBS)
def test_a_command_has_a_flag_for_every_keyword(verb):
    flags = re.findall(
        r"^  (?:-\w, )?--([\w-]+)", CliRunner().invoke(app, [verb, "--help"]).stdout, re.M
    )
    assert {name.replace("_", "-") for name in keywords(getattr(cs, verb))} <= set(flags)


@pytest.mark.parametrize(
    ("estimator", "function"),
    [
        (estimators.Selector, cs.select),
        (estimators.ProfileClassifier, cs.select),
        (estimators.ProfileRegressor, cs.select),
        (estimators.Discretizer, cs.discretize),
        (estimators.ReductSelector, cs.reduct),
    ],
)
def test_an_estimator_has_its_functions_defaults(estimator, function):
    own = estimator().get_params()
    shared = own.keys() - {"weight_kind", "woe"}
    theirs = inspect.signature(function).parameters
    assert {name: own[name] for name in shared} == {name: theirs[name].default for name in shared}


@pytest.mark.parametrize(
    ("verb", "name", "least"),
    [
        ("select", "k", 1),
        ("select", "pair_columns", 0),
        ("scorecard", "max_bins", 2),
        ("segments", "seed", 0),
        ("discretize", "bins", 1),
    ],
)
def test_a_count_out_of_range_is_refused(verb, name, least):
    for value in least - 1, 2.5:
        with pytest.raises(cs.OptionError, match=f"{name} must be a whole number, {least} or more"):
            getattr(cs, verb)(TABLE, "y", **{name: value})


@pytest.mark.parametrize("name", ["time", "groups", "monotone"])
def test_an_option_and_its_denial_are_refused_together(name, tmp_path):
    (path := tmp_path / "table.csv").write_text("x,y\n1,a\n2,b\n")
    arguments = ["scorecard", str(path), "-t", "y", f"--{name}", "x", f"--no-{name}"]
    error = CliRunner().invoke(app, arguments).exception
    assert str(error) == f"Give --{name} or --no-{name}, not both."
