"""What reports say, for a reader who has never heard of tau."""

import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest

import catsieve as cs
from catsieve.report.drawing.colours import ink, palette


def ages(rates):
    rng = np.random.default_rng(0)
    age = rng.integers(21, 81, 6000)
    is_ill = rng.random(6000) < np.take(rates, (age - 21) // 20)
    return {"age": age, "ill": np.where(is_ill, "yes", "no")}


@pytest.mark.parametrize(
    ("rates", "sentence"),
    [
        ([0.1, 0.3, 0.5], r"rises with age, from (.*)% \(up to \d+\) to (.*)% \(over \d+\)"),
        ([0.5, 0.3, 0.1], r"falls with age, from (.*)% \(up to \d+\) to (.*)% \(over \d+\)"),
        (
            [0.3, 0.1, 0.5],
            r"runs from (.*)% where age is over \d+, up to \d+ to (.*)% where age is over",
        ),
    ],
)
def test_the_headline_gives_the_direction_and_true_percentages(rates, sentence):
    headline = cs.select(ages(rates), "ill", groups=False).describe().findings[0]
    found = re.match(f'The share whose ill is "yes" {sentence}', headline)
    assert sorted(map(float, found.groups())) == pytest.approx([10, 50], abs=3)


@pytest.mark.parametrize("seed", range(3))
def test_the_headline_follows_an_effect_that_lies_in_few_rows(seed):
    rng = np.random.default_rng(seed)
    x = rng.random(20_000)
    is_case = rng.random(20_000) < np.where(x > 0.985, 0.9, 0.2 - 0.05 * x)
    headline = cs.select({"x": x}, is_case).describe().findings[0]
    assert float(re.search(r"rises with x, from .* to (.*?)%", headline)[1]) > 80


def survey_answers():
    """Both scales start at their best, and "Don't know" has the last code."""
    rng = np.random.default_rng(0)
    visits, liking = ["Daily", "Weekly", "Monthly", "Never"], ["Love", "Like", "Hate", "Don't know"]
    rarity = rng.integers(4, size=4000)
    dislike = np.digitize(rarity / 2 + rng.normal(size=4000), [0.3, 1.3])
    dislike[(rarity == 0) & (rng.random(4000) < 0.4)] = 3
    return pl.DataFrame(
        [
            pl.Series("visits", np.take(visits, rarity), pl.Enum(visits)),
            pl.Series("liking", np.take(liking, dislike), pl.Enum(liking)),
        ]
    )


def test_a_scale_of_labels_is_spoken_of_by_its_ends():
    table = survey_answers()
    answered = table.filter(pl.col("liking") != "Don't know")
    found, plain = (cs.associate(one, "liking", "visits") for one in (table, answered))
    assert found.somers_d == pytest.approx(plain.somers_d)
    assert 'As visits goes from Daily to Never, liking moves towards "Hate"' in " ".join(
        found.describe().findings
    )
    assert plain.describe().findings[0].endswith("as visits goes from Daily to Never.")


def test_a_name_that_is_a_question_is_worded_as_one():
    table = survey_answers().rename({"visits": "How often?", "liking": "Do you like it?"})
    document = cs.select(table, "Do you like it?", groups=False).describe()
    assert re.match(
        r'The share who answer .* to "Do you like it\?" .*"How often\?"', document.findings[0]
    )
    assert "How often?" in [section.title for section in document.sections]


def test_dont_know_is_grey_beside_a_scale():
    mix = cs.associate(survey_answers(), "liking", "visits").describe().sections[0].figure
    assert palette(mix)[:3] == palette(replace(mix, classes=mix.classes[:3]))
    assert np.ptp(list(bytes.fromhex(palette(mix)[3][1:]))) < 16


def test_a_cross_table_keeps_every_class_however_long_their_names():
    classes = [f"{letter * 20} answer" for letter in "abcde"]
    shares = np.repeat(classes, [2, 10, 18, 30, 40]).tolist()
    found = cs.associate({"x": ["p"] * 100 + ["q"] * 100}, shares * 2)
    assert re.search(r"2\.0% +10% +18% +30% +40%", str(found))
    assert all(f"({at}) {one}" in str(found) for at, one in enumerate(classes, 1))
    assert '<span class="share">2.0%</span>' in found.to_html()


def test_times_are_said_to_be_in_utc():
    hours = pl.datetime_range(
        datetime(2024, 3, 1), datetime(2024, 3, 5), "1h", time_zone="America/New_York", eager=True
    )
    found = cs.segments({"at": hours}, np.arange(len(hours)) > 40)
    assert "in UTC" in " ".join(found.notes)


def test_a_profiles_cuts_are_written_round_and_kept_exact():
    rng = np.random.default_rng(0)
    bmi = rng.normal(27, 6, 8000)
    profile = cs.select({"bmi": bmi}, rng.random(8000) < (bmi / 60).clip(0, 1), groups=False)
    bars = profile.describe().sections[0].figure
    cuts = [float(label.split()[-1]) for label in bars.labels[:-1]]
    assert all(cut == round(cut, 1) for cut in cuts)
    assert any(cut != round(cut, 1) for cut in profile.binning.cuts["bmi"])
    counted = np.bincount(np.searchsorted(cuts, bmi))
    assert np.abs(counted - bars.bases).max() < 0.01 * len(bmi)


def test_a_lone_cut_is_rounded_by_its_columns_spread_also_after_saving(tmp_path):
    rng = np.random.default_rng(0)
    codes = rng.integers(1000, size=8000)
    target = rng.random(8000) < 0.1 + 0.7 * (codes > 321)
    for values, cut in (codes / 10, "32"), (40 + codes / 10_000, "40.032"):
        cs.select({"x": values}, target, groups=False).save(tmp_path / "model.json")
        assert f"(up to {cut})" in cs.load(tmp_path / "model.json").describe().findings[0]


def test_a_cross_table_of_a_measurement_has_short_ends():
    x = np.random.default_rng(0).normal(50, 10, 2000)
    labels = cs.associate({"x": x}, x > 50).describe().sections[0].figure.labels
    assert all(re.fullmatch(r"\d+(\.\d\d?)? to \d+(\.\d\d?)?", label) for label in labels)


def test_rounding_keeps_a_heap_on_its_side():
    weight = np.tile(np.arange(50, 150) / 100, 40)
    headline = cs.select({"weight": weight}, weight >= 1, groups=False).describe().findings
    assert any("(up to 0.99)" in one and "(over 0.99)" in one for one in headline)


def test_an_association_opens_with_its_direction():
    table = ages([0.1, 0.3, 0.5])
    headline = cs.associate(table, "ill", groups=False).describe().findings[0]
    is_ill, age = table["ill"] == "yes", table["age"]
    figures = re.fullmatch(
        r'The share whose ill is "yes" rises with age, from (.*)% \(21 to (\d+)\) '
        r"to (.*)% \((\d+) to 80\)\.",
        headline,
    )
    low, young, high, old = map(float, figures.groups())
    rates = 100 * is_ill[age <= young].mean(), 100 * is_ill[age >= old].mean()
    assert (low, high) == pytest.approx(rates, abs=0.5)


def test_an_association_claims_no_direction_for_noise():
    headline = cs.associate(ages([0.3] * 3), "ill", groups=False).describe().findings[0]
    assert headline.startswith("Knowing age removes")


def test_a_contingency_table_is_spoken_of_by_its_labels():
    table = {"shop": ["north", "south"], "no": [80, 40], "yes": [20, 60]}
    headline = cs.associate(table).describe().findings[0]
    assert "from 20% where shop is north to 60% where shop is south" in headline


def test_missing_values_are_named_in_the_bin_that_took_them():
    job = np.tile(np.array(["a", "b", "c", None]), 250)
    table = {"job": job, "y": np.arange(1000) % 20 < np.tile([4, 4, 12, 12], 250)}
    binning = cs.discretize(table, "y", merge={"job": [["a", "b"], ["c", None]]}, groups=False)
    for result in binning, cs.select(table, "y", binning=binning, groups=False):
        document = result.describe()
        assert "where job is c or missing" in document.findings[0]
        assert "c or missing" in document.sections[0].figure.labels


def test_a_leak_is_not_also_called_a_skipped_question():
    is_ill = np.arange(1000) % 4 == 0
    ward = np.where(is_ill, np.arange(1000) % 3, np.nan)
    findings = " ".join(cs.select({"ward": ward}, is_ill, groups=False).describe().findings)
    assert "Possible leak: ward" in findings
    assert "only some were asked" not in findings


def test_labels_without_an_order_are_shown_from_the_highest_rate():
    job = np.repeat(["a", "b", "c"], 1000)
    target = np.arange(3000) % 10 < np.repeat([3, 1, 6], 1000)
    for keywords, labels in ({}, "cab"), ({"ordered": {"job": list("abc")}}, "abc"):
        profile = cs.select({"job": job}, target, groups=False, **keywords)
        assert profile.describe().sections[0].figure.labels == list(labels)


def test_a_heavy_person_is_one_thin_row():
    x = np.repeat(["a", "b", "c"], [500, 500, 1])
    y = np.append(np.arange(1000) % 10 < np.repeat([2, 7], 500), True)
    text = repr(cs.associate({"x": x}, y, weights=np.where(x == "c", 100, 1)))
    assert re.search(r"a +500 \(45%\) +80% +20%", text)
    assert re.search(r"c \* +1 \(9.1%\) +0% +100%", text)
    assert "* Fewer than 30 rows" in text


def test_bins_count_rows_and_not_weights(tmp_path):
    table = ages([0.1, 0.3, 0.5])
    weights = np.where(table["age"] > 60, 5, 1)
    cs.discretize(table, "ill", cuts={"age": [40, 60]}, weights=weights).save(tmp_path / "b.json")
    text = repr(cs.load(tmp_path / "b.json"))
    assert re.search(rf"over 60 +\d+% +▇+ +{(table['age'] > 60).sum():,} +7\d%", text)
    assert "over 40, up to 60" in text


def test_a_cross_table_of_a_quantity_has_means():
    x = np.arange(400) % 2
    text = repr(cs.associate({"x": np.take(["a", "b"], x)}, 100.5 * x + np.arange(400) / 400))
    assert re.search(r"b +101 +▇+ +101 to 101 +200 +50%", text)


def test_ordered_classes_get_ever_darker_colours():
    rng = np.random.default_rng(0)
    table = {"x": rng.integers(2, size=500), "y": rng.choice(list("abcde"), 500)}
    mix = cs.associate(table, "y", ordered={"y": list("abcde")}).describe().sections[0].figure
    brightness = [sum(bytes.fromhex(colour[1:])) for colour in palette(mix)]
    assert brightness == sorted(brightness, reverse=True)
    assert ink(palette(mix)[-1]) == "#ffffff"


@pytest.mark.parametrize(
    "verb",
    [
        lambda table: cs.discretize(table, "y", bins=2, columns=["x"], groups=False),
        lambda table: cs.associate(table, "y", columns=["x"], groups=False),
        lambda table: cs.segments(table, "y", columns=["x"], groups=False),
        lambda table: cs.select(table, "y", keep=["x"], groups=False),
        lambda table: cs.scorecard(table, "y", event=1, keep=["x"], groups=False),
        lambda table: cs.reduct(table, "y", columns=["x"]),
    ],
    ids=["discretize", "associate", "segments", "select", "scorecard", "reduct"],
)
def test_a_page_does_not_grow_with_a_labels_levels(verb):
    """Writing each level out once would take 120 kB."""
    codes = np.arange(24_000) // 8
    table = {"x": np.char.add("a level with a rather long name, no. ", codes.astype(str))}
    result = verb(table | {"y": codes % 2})
    assert len(result.to_html()) < 60_000
    assert len(result.to_text()) < 20_000
