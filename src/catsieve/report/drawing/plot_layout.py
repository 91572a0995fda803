"""Keep the text of a plot plain, legible and inside its figure."""

import textwrap
from typing import NamedTuple

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from catsieve.arrays import Floats
from catsieve.report.formatting import text_width, visible

_POINTS_PER_INCH = 72
# Left and below, then right and above, where the caller may add a title.
_MARGIN_INCHES = np.array([[0.12, 0.12], [0.12, 0.35]])


class Size(NamedTuple):
    """The room that the inside of the axes needs, in multiples of the font size."""

    width: float
    height: float


def wrap(label: str, width: int = 32) -> str:
    """The label in lines about as wide as `width` Latin letters."""
    label = visible(label)
    return textwrap.fill(label, max(1, width * len(label) // max(1, text_width(label))))


def keep_plain(ax: Axes) -> None:
    """Read no text as mathematics, and draw every character that an installed font has."""
    texts = _texts(ax)
    families = _font_families("".join(text.get_text() for text in texts))
    for text in texts:
        text.set(parse_math=False, usetex=False, fontfamily=families)


def fit(ax: Axes, size: Size, *, resize_figure: bool) -> None:
    """Give the axes the room that they need, by resizing either the figure or the type."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    margins = _MARGIN_INCHES * figure.dpi
    needed = _inside(ax, size) + (_overhang(ax) + margins).sum(axis=0)
    if resize_figure:
        width, height = needed / figure.dpi
        figure.set_size_inches(max(width, figure.get_figwidth()), height)
        return
    room, spare = _room(ax), margins.sum(axis=0)
    scale = min(1, *(room.size - spare) / (needed - spare))
    for text in _texts(ax):
        text.set_fontsize(scale * text.get_fontproperties().get_size_in_points())
    if figure.get_layout_engine() is None:
        before, after = _overhang(ax) + margins
        position = Bbox([room.min + before, room.max - after])
        ax.set_position(position.transformed(ax.figure.transSubfigure.inverted()))
        ax.set_in_layout(True)  # Setting a position opts out of a later `tight_layout`.


def _texts(ax: Axes) -> list[Text]:
    """All the text but a title, which is the caller's."""
    legend = ax.get_legend()
    return [
        *ax.texts,
        *(text for axis in (ax.xaxis, ax.yaxis) for text in (axis.label, *axis.get_ticklabels())),
        *(legend.get_texts() if legend else ()),
    ]


def _inside(ax: Axes, size: Size) -> Floats:
    """The size in pixels, grown to span the names of the axes and the legend."""
    width, height = np.array(size) * rcParams["font.size"] * ax.figure.dpi / _POINTS_PER_INCH
    beside = [artist for artist in (ax.yaxis.label, ax.get_legend()) if artist is not None]
    return np.array(
        [
            max(width, ax.xaxis.label.get_window_extent().width),
            max(height, *(artist.get_window_extent().height for artist in beside)),
        ]
    )


def _overhang(ax: Axes) -> Floats:
    """How many pixels the text reaches past the axes: left and below, then right and above."""
    outer = ax.get_tightbbox(bbox_extra_artists=[], for_layout_only=True) or ax.bbox
    overhang: Floats = (outer.get_points() - ax.bbox.get_points()) * [[-1], [1]]
    if legend := ax.get_legend():
        overhang[1, 0] = legend.get_window_extent().x1 - ax.bbox.x1
    return overhang


def _room(ax: Axes) -> Bbox:
    """The axes' share of the figure in pixels, with the margins that their labels may use."""
    if (place := ax.get_subplotspec()) is None:
        return ax.bbox.frozen()
    rows, columns = place.get_gridspec().get_geometry()
    share = Bbox.from_extents(
        place.colspan.start / columns,
        1 - place.rowspan.stop / rows,
        place.colspan.stop / columns,
        1 - place.rowspan.start / rows,
    )
    return share.transformed(ax.figure.transSubfigure)


def _font_families(text: str) -> list[str]:
    """The usual families, then others for the scripts that those lack."""
    families = list(rcParams["font.family"])
    usual = font_manager.findfont(font_manager.FontProperties())
    missing = set(map(ord, text.replace("\n", ""))) - _characters(usual)
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        if not missing:
            break
        if (
            font.weight == 400
            and "Sans" in font.name
            and (found := missing & _characters(font.fname))
        ):
            families.append(font.name)
            missing -= found
    return families


def _characters(font_path: str) -> set[int]:
    return set(font_manager.get_font(font_path).get_charmap())
