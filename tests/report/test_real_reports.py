"""The pages of real results, in a browser."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import catsieve as cs
from tests.report.browser import DESKTOP, PHONE, chromium, faults, opened

EXAMPLE = Path(__file__).parents[2] / "examples" / "customers.csv"
RESULTS = {
    "select": lambda: cs.select(EXAMPLE, "outcome"),
    "evaluate": lambda: cs.select(EXAMPLE, "outcome").evaluate(EXAMPLE),
    "discretize": lambda: cs.discretize(EXAMPLE, "outcome"),
    "associate": lambda: cs.associate(EXAMPLE, "outcome", by="contract"),
    "rank": lambda: cs.rank(EXAMPLE, "outcome"),
    "pairwise": lambda: cs.pairwise(EXAMPLE),
    "reduct": lambda: cs.reduct(EXAMPLE, "outcome"),
}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def check_page(browser, result, folder):
    """Assert that a result's page has no faults, and return the text that it shows."""
    path = folder / "report.html"
    result.to_html(path)
    assert [faults(browser, path, width) for width in (DESKTOP, PHONE)] == [[], []]
    with opened(browser, path) as (page, _):
        return page.inner_text("body")


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_has_a_page(browser, tmp_path, name):
    result = RESULTS[name]()
    text = check_page(browser, result, tmp_path)
    assert result.describe().findings[0] in text


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_plots_on_the_axes_given(name):
    axes = Figure().subplots()
    assert RESULTS[name]().plot(axes) is axes
    assert axes.has_data()


@pytest.mark.parametrize(("name", "target"), [("gss-2016", "partyid"), ("letter", "letter")])
def test_public_tables(browser, tmp_path, public_data, name, target):
    profile = cs.select(public_data / f"{name}.csv.gz", target, max_features=3)
    assert "held-out tau" in check_page(browser, profile, tmp_path)


def test_long_foreign_and_hostile_labels_stay_text(browser, tmp_path):
    labels = ["<b>bold</b>", "非常满意" * 12, "راضٍ جدًا عن الخدمة", "Donaudampfschiff" * 6, "$x$"]
    x = np.arange(1000) % 5
    table = {"<img src=x>": np.take(labels, x), "[red]Удовлетворённость": np.take(labels, x // 2)}
    text = check_page(browser, cs.select(table, "[red]Удовлетворённость"), tmp_path)
    assert all(label in text for label in [*labels, *table])


def test_nothing_chosen(browser, tmp_path):
    profile = cs.select(EXAMPLE, "region", columns=["age", "shop"])
    assert "No column explains region" in check_page(browser, profile, tmp_path)
