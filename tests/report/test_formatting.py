from itertools import combinations

import numpy as np
import pytest

from catsieve.report.document import HeatMap
from catsieve.report.drawing import colours
from catsieve.report.formatting import bar_spans, number, percent, short_percent

# Linear RGB as it is seen without each kind of cone (Machado, Oliveira and Fernandes, 2009).
VISION = {
    "typical": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def seen(colour, vision="typical"):
    """CIE XYZ, relative to white."""
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return TO_XYZ @ np.clip(VISION[vision] @ linear, 0, 1) / TO_XYZ.sum(axis=1)


def least_difference(palette, vision):
    """The smallest CIELAB distance. About 2 is just noticeable."""
    roots = [np.cbrt(seen(colour, vision)) for colour in palette]
    points = [np.array([116 * y, 500 * (x - y), 200 * (y - z)]) for x, y, z in roots]
    return min(np.linalg.norm(a - b) for a, b in combinations(points, 2))


def shades(values):
    names = [str(value) for value in values]
    return colours.shades(HeatMap("", ["row"], "", names, np.array([values])))[0]


@pytest.mark.parametrize("vision", VISION)
def test_colour_blind_readers_can_tell_classes_apart(vision):
    assert least_difference(colours.CLASSES, vision) > 15


def test_that_check_rejects_orange_beside_green():
    assert least_difference(["#ff7f0e", "#2ca02c"], "protanopia") < 15


def test_type_has_enough_contrast_on_every_colour():
    for colour in [*colours.CLASSES, colours.BLANK, *shades(np.linspace(0, 1, 101))]:
        dark, light = sorted([seen(colour)[1], seen(colours.ink(colour))[1]])
        assert (light + 0.05) / (dark + 0.05) >= 4.5


def test_larger_values_are_darker_and_noise_stays_faint():
    assert np.all(np.diff([seen(shade)[1] for shade in shades(np.linspace(0, 1, 21))]) < 0)
    assert min(seen(shade)[1] for shade in shades([0.001, 0.004])) > 0.95


def test_numbers():
    values = [-1e-9, -0.25, 1234.5, np.nan]
    assert [*map(number, values)] == ["0.000", "-0.250", "1,234.500", "n/a"]


def test_percentages_keep_none_and_all_exact():
    shares = [0, 0.001, 0.5, 0.999, 1 - 1e-16, np.nan]
    assert [*map(percent, shares)] == ["0%", "0.10%", "50%", "99.90%", "100%", "n/a"]


def test_small_percentages_are_told_apart():
    shares = [0.0024, 0.0085, 0.085, 0.0996, 1e-7, 1 - 1e-7]
    assert [*map(percent, shares)] == ["0.24%", "0.85%", "8.5%", "10%", "<0.001%", ">99.999%"]


def test_a_percentage_is_no_finer_than_its_rows():
    assert [percent(0.0009, rows) for rows in (20, 106, 230, 5000)] == [
        "<5%",
        "<1%",
        "<0.5%",
        "0.090%",
    ]
    assert [percent(share, 230) for share in (0, 1 / 230, 0.9991)] == ["0%", "0.43%", ">99.5%"]


def test_a_grid_tells_small_percentages_apart():
    shares = [0, 1e-6, 0.0024, 0.0085, 0.0096, 0.9999, 1]
    assert [*map(short_percent, shares)] == ["0%", "·", "0.2%", "0.9%", "1%", "99.9%", "100%"]


def test_negative_bars_end_where_positive_ones_start():
    assert bar_spans(np.array([3, -1, np.nan])) == [(0.25, 0.75), (0, 0.25), (0.25, 0)]


def test_rounding_error_draws_no_bar():
    assert bar_spans(np.array([1e-17]))[0] == pytest.approx((0, 0))
