import io
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest

from catsieve.report.document import Bars, Table
from catsieve.report.drawing.plots import plot
from tests.report.documents import DOCUMENTS, MARKUP, mix

# Which scripts can be drawn depends on the machine's fonts.
pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing from")

FIGURES = {
    f"{name} {at}": section.figure
    for name, document in DOCUMENTS.items()
    for at, section in enumerate(document.sections)
    if not isinstance(section.figure, Table)
}


@pytest.fixture(autouse=True)
def off_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def faults(figure):
    """Each text that leaves the figure or overlaps another."""
    figure.draw_without_rendering()
    texts = []
    for ax in figure.axes:
        low, high = ax.get_xlim()
        texts += [tick for tick in ax.get_xticklabels() if low <= tick.get_position()[0] <= high]
        texts += [*ax.get_yticklabels(), *ax.texts, ax.xaxis.label, ax.yaxis.label, ax.title]
        texts += ax.get_legend().get_texts() if ax.get_legend() else []
    boxes = [(t.get_text(), t.get_window_extent().padded(-0.5)) for t in texts if t.get_text()]
    clipped = [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4]
    edges = [(text, *box.extents.tolist()) for text, box in boxes]
    return clipped + [
        (a[0], b[0])
        for a, b in combinations(edges, 2)
        if a[1] < b[3] and b[1] < a[3] and a[2] < b[4] and b[2] < a[4]
    ]


def test_the_check_finds_clipped_and_overlapping_labels():
    figure, ax = plt.subplots()
    ax.set_yticks([0.5, 0.51, 0.9], ["under", "over", "long " * 20])
    assert faults(figure) == ["long " * 20, ("under", "over")]


@pytest.mark.parametrize("name", FIGURES)
def test_a_new_figure_has_room_for_every_label_and_a_title(name):
    ax = plot(FIGURES[name])
    ax.set_title("A title")
    assert faults(ax.figure) == []


@pytest.mark.parametrize("layout", [None, "constrained"])
@pytest.mark.parametrize("names", [("survey 2", "survey 3"), ("long 1", "letters 2")])
def test_given_axes_are_used_and_keep_clear_of_their_neighbours(names, layout):
    figure, axes = plt.subplots(1, 2, figsize=(12, 5), layout=layout)
    for name, ax in zip(names, axes, strict=True):
        assert plot(FIGURES[name], ax) is ax
        ax.set_title("A title")
    assert tuple(figure.get_size_inches()) == (12, 5)
    assert faults(figure) == []


def test_bars_run_from_the_top_at_their_own_lengths():
    ax = plot(FIGURES["survey 0"])
    assert [bar.get_width() for bar in ax.patches] == [0.112, 0.039, 0.012]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["polviews", "religion", "age"]
    assert ax.yaxis_inverted()


def test_a_mix_is_stacked_in_the_order_of_its_legend():
    figure = mix("bin", ["low", "high"], MARKUP[-4:])
    ax = plot(figure)
    ends = [[bar.get_x() + bar.get_width() for bar in bars] for bars in ax.containers]
    assert np.allclose(np.transpose(ends), figure.shares.cumsum(axis=1))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == MARKUP[-4:]


def test_a_heat_map_has_each_value_in_its_place():
    figure = FIGURES["long 3"]
    written = {text.get_position(): float(text.get_text()) for text in plot(figure).texts}
    expected = {(column, row): value for (row, column), value in np.ndenumerate(figure.values)}
    assert written == pytest.approx(expected, abs=0.005)


def test_dollar_signs_are_not_mathematics():
    ax = plot(Bars("$a$", ["$x$", "$y$"], "$b$", np.array([0.2, 0.1])))
    picture = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture, format="svg")
    assert all(f">${name}$</text>" in picture.getvalue() for name in "abxy")


def test_a_big_figure_says_what_it_leaves_out():
    assert "40 highest of 5,000" in plot(FIGURES["wide 1"]).get_xlabel()
