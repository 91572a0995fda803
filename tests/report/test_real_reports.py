"""The pages of real results, in a browser."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import catsieve as cs
from tests.report.browser import DESKTOP, PAPER, PHONE, chromium, faults, opened

EXAMPLE = Path(__file__).parents[2] / "examples" / "customers.csv"
RESULTS = {
    "select": lambda: cs.select(EXAMPLE, "outcome"),
    "segments": lambda: cs.segments(EXAMPLE, "outcome"),
    "evaluate": lambda: cs.select(EXAMPLE, "outcome").evaluate(EXAMPLE),
    "scorecard": lambda: cs.scorecard(EXAMPLE, cs.read(EXAMPLE)["outcome"] == "leaves", event=True),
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


def check_page(browser, result, folder, widths=(DESKTOP, PHONE)):
    """Assert that a result's page has no faults, and return the text that it shows."""
    path = folder / "report.html"
    result.to_html(path)
    assert [faults(browser, path, width) for width in widths] == [[]] * len(widths)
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


HEALTH = ["Poor", "Fair", "Good", "Vgood", "Excellent"]
CLIENTS = {
    "nhanes-2009-2012": (
        "HealthGen",
        {
            "ordered": {"HealthGen": HEALTH},
            "columns": ["Education", "BMI", "Poverty", "PhysActive", "Depressed"],
            "weights": "WTMEC2YR",
        },
        'The share whose HealthGen is "Vgood" or "Excellent"',
    ),
    "credit-data": ("Status", {}, 'The share whose Status is "bad"'),
    "diamonds": ("price", {"columns": ["carat", "clarity", "cut"]}, "price rises with carat"),
}


@pytest.mark.parametrize("name", CLIENTS)
def test_a_clients_page_opens_with_the_finding(browser, tmp_path, public_data, name):
    target, keywords, opening = CLIENTS[name]
    table = cs.read(public_data / f"{name}.csv.gz").sample(4000, seed=0)
    profile = cs.select(table, target, groups=False, **keywords)
    text = check_page(browser, profile, tmp_path, (DESKTOP, PAPER, PHONE))
    assert opening in profile.describe().findings[0]
    titles = ["What matters most", "\nBy ", "\nSegments", "How the columns were chosen"]
    assert sorted(titles, key=text.index) == titles
    assert len(repr(profile).splitlines()) <= 70 < len(profile.to_text().splitlines())


TITLES = ["How old are you?", "How helpful were our staff?", "Would you come again?"]


def survey(path, titles=TITLES):
    pyreadstat, pandas = pytest.importorskip("pyreadstat"), pytest.importorskip("pandas")
    rng = np.random.default_rng(0)
    age, help_ = rng.integers(18, 80, 1500), rng.integers(1, 5, 1500)
    again = 1 + (rng.random(1500) < 0.05 + 0.2 * (age > 50) + 0.15 * (help_ - 1))
    answers = {"Q5": {1: "Not", 2: "A bit", 3: "Quite", 4: "Very"}, "Q9": {1: "No", 2: "Yes"}}
    table = pandas.DataFrame({"Q1": age, "Q5": help_, "Q9": again})
    pyreadstat.write_sav(table, path, column_labels=titles, variable_value_labels=answers)
    return path


@pytest.mark.parametrize(
    "verb",
    [
        lambda path: cs.rank(path, "Q9"),
        lambda path: cs.pairwise(path),
        lambda path: cs.associate(path, "Q9", by=["Q1", "Q5"]),
        lambda path: cs.discretize(path, "Q9"),
        lambda path: cs.scorecard(path, "Q9", event="No"),
        lambda path: cs.select(path, "Q9").evaluate(cs.read(path), by="Q5"),
    ],
    ids=["rank", "pairwise", "associate", "discretize", "scorecard", "evaluate"],
)
def test_every_report_has_a_survey_files_wording(tmp_path, verb):
    text = repr(replace(verb(survey(tmp_path / "survey.sav")).describe(), notes=()))
    assert all(title in text for title in TITLES)
    assert not any(name in text for name in ("Q1", "Q5", "Q9"))


def test_columns_that_share_their_wording_keep_their_names(tmp_path):
    path = survey(tmp_path / "survey.sav", ["Rate these", "Rate these", "Again?"])
    labels = cs.rank(path, "Q9").describe().sections[0].figure.labels
    assert sorted(labels) == ["Rate these (Q1)", "Rate these (Q5)"]


def test_a_survey_files_scale_is_spoken_of_in_its_order(tmp_path):
    path = survey(tmp_path / "survey.sav")
    headline = cs.select(path, "Q9").describe().findings[0]
    assert re.search(
        r'rises from .* "How helpful were our staff\?" goes from Not to Very', headline
    )
    headline = cs.associate(path, "Q5", by="Q9").describe().findings[0]
    assert headline.startswith('The share who answer "Quite" or "Very"')


def test_a_survey_files_wording_replaces_its_names(browser, tmp_path):
    path = survey(tmp_path / "survey.sav")
    for verb in cs.select, cs.segments:
        verb(path, "Q9", groups=False).save(tmp_path / "model.json")
        loaded = cs.load(tmp_path / "model.json")
        text = check_page(browser, loaded, tmp_path, (DESKTOP, PAPER, PHONE))
        assert all(title in text for title in TITLES)
        assert not any(name in text for name in ("Q1", "Q5", "Q9"))
