"""What reports say, for a reader who has never heard of tau."""

import re

import numpy as np
import pytest

import catsieve as cs
from catsieve.report.colours import ink, palette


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


def test_very_many_levels_give_a_small_page():
    codes = np.arange(60_000) // 2
    table = {"x": np.char.add("level ", codes.astype(str)), "y": codes % 2}
    keywords = {"columns": ["x"], "groups": False}
    for result in (
        cs.discretize(table, "y", bins=2, **keywords),
        cs.associate(table, "y", **keywords),
    ):
        assert len(result.to_html()) < 100_000
