"""Draw a figure with Matplotlib."""

from collections.abc import Callable, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from catsieve.arrays import Floats
from catsieve.report.document import Bars, Curve, HeatMap, Mix
from catsieve.report.drawing import abridge, colours
from catsieve.report.drawing.plot_layout import Size, fit, keep_plain, wrap
from catsieve.report.formatting import (
    SHORTEST_AXIS,
    drawable,
    matrix_entry,
    percent,
    short_percent,
    text_width,
)

_MAX_ROWS = 40
_LEAST_LABELLED_SHARE = 0.09

# Lengths are in multiples of the font size.
_BARS_WIDTH = 26
_LINE_HEIGHT = 1.45
_ROW_GAP = 0.6
_CELL_WIDTH = 2.9


def plot(figure: Bars | HeatMap | Mix | Curve, ax: Axes | None = None) -> Axes:
    """Draw on `ax`, with type small enough to fit it, or else on a new figure of the right size."""
    target = plt.figure(layout="constrained").add_subplot() if ax is None else ax
    match figure:
        case Bars():
            size = _bars(target, figure)
        case HeatMap():
            heat_map, remarks = abridge.crop(figure)
            size = _heat_map(target, heat_map, [*map(wrap, heat_map.rows)], matrix_entry, remarks)
        case Mix():
            size = _mix(target, figure)
        case Curve():
            size = _curve(target, figure)
    target.tick_params(axis="y", length=0)
    target.spines[["top", "right", "left"]].set_visible(False)
    keep_plain(target)
    fit(target, size, resize_figure=ax is None)
    return target


def _curve(ax: Axes, curve: Curve) -> Size:
    ax.plot([0, curve.extent], [0, curve.extent], color="lightgrey")
    ax.plot(curve.x, curve.y, marker=".", color=colours.BAR)
    _name_axes(ax, [curve.x_name], curve.y_name)
    return Size(_BARS_WIDTH, _BARS_WIDTH)


def _bars(ax: Axes, bars: Bars) -> Size:
    bars, remarks = abridge.limit_bars(bars, _MAX_ROWS)
    positions, height = _rows(ax, [*map(wrap, bars.labels)])
    drawn = ax.barh(positions, drawable(bars.values), height=_LINE_HEIGHT, color=colours.BAR)
    ax.bar_label(drawn, bars.texts, padding=3)
    ax.margins(x=0.22)
    ax.set_xlim(right=max(ax.get_xlim()[1], SHORTEST_AXIS))
    _name_axes(ax, [bars.value_name, *remarks], bars.label_name)
    return Size(_BARS_WIDTH, height)


def _mix(ax: Axes, mix: Mix) -> Size:
    mix, remarks = abridge.limit_mix(mix, _MAX_ROWS)
    rows = [
        f"{wrap(label)}\n({percent(size)} of rows)"
        for label, size in zip(mix.labels, mix.sizes, strict=True)
    ]
    if len(mix.classes) <= len(colours.CLASSES):
        return _stacked_bars(ax, mix, rows, remarks)
    heat_map, left_out = abridge.mix_as_heat_map(mix)
    return _heat_map(ax, heat_map, rows, short_percent, remarks + left_out)


def _stacked_bars(ax: Axes, mix: Mix, rows: Sequence[str], remarks: Sequence[str]) -> Size:
    positions, height = _rows(ax, rows)
    palette = colours.palette(mix)
    starts = np.zeros(len(mix.labels))
    for shares, colour in zip(drawable(mix.shares).T, palette, strict=True):
        drawn = ax.barh(
            positions, shares, 1.6 * _LINE_HEIGHT, starts, color=colour, edgecolor="white"
        )
        labels = [percent(share) if share >= _LEAST_LABELLED_SHARE else "" for share in shares]
        ax.bar_label(drawn, labels, label_type="center", color=colours.ink(colour), size="small")
        starts = starts + shares
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(xmax=1))
    legend = ax.legend(
        [Patch(color=colour) for colour in palette],
        ["class"] * len(palette),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
    )
    # Named afterwards, because a legend may drop names that begin with an underscore.
    for text, name in zip(legend.get_texts(), mix.classes, strict=True):
        text.set_text(wrap(name))
    _name_axes(ax, ["Mix of classes", *remarks], mix.label_name)
    return Size(_BARS_WIDTH, height)


def _heat_map(
    ax: Axes,
    heat_map: HeatMap,
    rows: Sequence[str],
    write: Callable[[float], str],
    remarks: Sequence[str],
) -> Size:
    columns = [*map(wrap, heat_map.columns)]
    shades = colours.shades(heat_map)
    if heat_map.values.size:
        pixels = [[to_rgb(shade) for shade in row] for row in shades]
        ax.imshow(pixels, aspect="auto", interpolation="nearest")
    for (row, column), value in np.ndenumerate(heat_map.values):
        ink = colours.ink(shades[row][column])
        ax.text(column, row, write(value), color=ink, size="small", ha="center", va="center")
    is_level = all(text_width(column) <= 4 for column in heat_map.columns)
    ax.set_xticks(range(len(columns)), columns, rotation=0 if is_level else 90, ma="right")
    ax.set_yticks(range(len(rows)), rows)
    ax.tick_params(axis="x", length=0)
    ax.spines["bottom"].set_visible(False)
    ax.grid(False)
    _name_axes(ax, [heat_map.column_name, *remarks], heat_map.row_name)
    return Size(
        len(columns) * _heights(columns).max(initial=_CELL_WIDTH),
        len(rows) * _heights(rows).max(initial=0),
    )


def _rows(ax: Axes, wrapped: Sequence[str]) -> tuple[Floats, float]:
    """Label rows from the top, each as tall as its label. Gives their middles and total height."""
    heights = _heights(wrapped)
    middles, total = np.cumsum(heights) - heights / 2, max(float(heights.sum()), _ROW_GAP)
    ax.set_yticks(middles, wrapped)
    ax.set_ylim(total, 0)
    return middles, total


def _heights(wrapped: Sequence[str]) -> Floats:
    return np.array([(label.count("\n") + 1) * _LINE_HEIGHT + _ROW_GAP for label in wrapped])


def _name_axes(ax: Axes, below: Sequence[str], beside: str) -> None:
    ax.set_xlabel("\n".join(wrap(line, width=60) for line in below))
    ax.set_ylabel(wrap(beside))
