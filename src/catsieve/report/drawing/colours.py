"""The colours of pages and plots, chosen so that colour-blind readers can tell them apart."""

import math
from itertools import cycle

import numpy as np

from catsieve.inputs.text.markers import is_no_answer
from catsieve.report.document import HeatMap, Mix
from catsieve.report.drawing.abridge import telling_values
from catsieve.report.formatting import drawable

# Okabe and Ito's palette, with dark and light in turn. More classes than this get no colours.
CLASSES = ("#0072b2", "#e69f00", "#333333", "#56b4e9", "#d55e00", "#f0e442", "#009e73", "#cc79a7")
BAR = CLASSES[0]
BLANK = "#eeeeee"
# One hue that only darkens, so that it reads in grey, and never so far as to hide black type.
RAMP = ("#ffffff", "#9ccae9", "#3690cf")
SCALE = ("#f6d98a", "#8fc7a4", "#3b93b5", "#1f4f96", "#1b1f4b")

# A matrix of noise must look faint, so the darkest shade never stands for less than this.
_LEAST_DARKEST = 0.3
_GREYS = ("#c4c7cc", "#9a9ea5")


def palette(mix: Mix) -> list[str]:
    """A colour for each class. Ordered ones run from one hue to another, and ever darker."""
    if not mix.is_ordered:
        return list(CLASSES[: len(mix.classes)])
    is_apart = list(map(is_no_answer, mix.classes))  # "Don't know" is not the top of a scale
    shades = (_shade(depth, SCALE) for depth in np.linspace(0, 1, is_apart.count(False)))
    greys = cycle(_GREYS)
    return [next(greys if apart else shades) for apart in is_apart]


def darkest_value(heat_map: HeatMap) -> float:
    """The round value that gets the darkest shade."""
    peak = float(drawable(telling_values(heat_map)).max(initial=_LEAST_DARKEST))
    return math.ceil(round(peak * 10, 6)) / 10


def shades(heat_map: HeatMap) -> list[list[str]]:
    """A colour for each entry. Those that are undefined or trivial are blank."""
    darkest = darkest_value(heat_map)
    return [
        [BLANK if math.isnan(value) else _shade(value / darkest) for value in row]
        for row in telling_values(heat_map)
    ]


def ink(background: str) -> str:
    """Type that reads on the background. On the palest it is grey, to let the rest stand out."""
    linear = ((np.array(_channels(background)) / 255 + 0.055) / 1.055) ** 2.4
    luminance = linear @ (0.2126, 0.7152, 0.0722)
    return "#ffffff" if luminance < 0.18 else "#000000" if luminance < 0.85 else "#606870"


def _shade(depth: float, colours: tuple[str, ...] = RAMP) -> str:
    ramps, stops = zip(*map(_channels, colours), strict=True), np.linspace(0, 1, len(colours))
    return "#" + bytes(round(np.interp(depth, stops, ramp)) for ramp in ramps).hex()


def _channels(colour: str) -> list[int]:
    return list(bytes.fromhex(colour.removeprefix("#")))
