import io
import re
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from catsieve.report.document import Bars, Document, HeatMap, Section, Table
from catsieve.report.drawing.terminal import show, to_text
from tests.report.documents import DOCUMENTS, MARKUP, about, pairwise


def only(figure):
    return Document("", [], [Section("", "", figure)])


def shown(document, width=80, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLUMNS", str(width))
        patch.delenv("FORCE_COLOR", raising=False)
        patch.setattr(sys, "stdout", stream)
        show(document)
    stream.seek(0)
    return stream.read()


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "cp1252"])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_piped_output_is_plain_and_fits(name, encoding):
    lines = shown(DOCUMENTS[name], encoding=encoding).split("\n")
    assert max(map(cell_len, lines)) <= 80
    assert all(line.isprintable() and line == line.rstrip() for line in lines)
    assert not any("…" in line for line in lines)


def test_the_findings_come_first_and_details_are_kept_back():
    document = DOCUMENTS["survey"]
    text = to_text(document)
    assert text.startswith(f"{document.title}\n\n{document.findings[0]}\n")
    assert "Bins of religion" in text
    assert "in each bin" not in text
    assert "With --details or to_text(): Bins of age." in text
    assert "in each bin" in to_text(document, details=True)
    assert re.search(r"polviews +0\.112 +▇{16} +0\.112 +4 +4 +<0\.001", text)
    assert text.endswith(document.notes[-1])


def test_users_text_is_not_markup():
    text = to_text(about(MARKUP))
    assert all(text.count(label) >= 6 for label in MARKUP)


def test_control_characters_are_spelt_out():
    assert r"\x1b[31mred\x1b]0;title\x07\x9b2J" in to_text(DOCUMENTS["hostile"])


def test_what_the_stream_cannot_carry_is_spelt_out():
    assert shown(Document("é 東", []), encoding="cp1252") == "é \\u6771\n"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    labels=st.lists(st.text("ab東 ", max_size=70), min_size=1, max_size=9),
    numbers=st.lists(st.integers(1, 10**12).map("{:,}".format), max_size=9),
    width=st.integers(40, 100),
)
def test_nothing_is_cut_and_numbers_stay_whole(labels, numbers, width):
    row = [*labels, *numbers]
    table = Table(["Header"] * len(row), [row], numbers=range(len(labels), len(row)))
    text = shown(only(table), width)
    assert all(text.count(letter) == "".join(labels).count(letter) for letter in "b東")
    assert Counter(re.findall(r"[\d,]+", text)) == Counter(numbers)


def test_a_matrix_with_long_names_gets_numbered_columns():
    text = shown(DOCUMENTS["survey"])
    assert re.search(r"True class +\(1\) +\(2\)", text)
    assert re.search(r"\(8\) Other party( +0\.\d\d){8}\n", text)


def test_a_wide_matrix_lists_the_largest_entries_off_a_trivial_diagonal():
    text = to_text(only(pairwise(50)))
    assert re.search(r"question_49 +question_48 \(0\.97\)", text)
    assert "(1.00)" not in text
    assert "3 of its 50 values" in text


def test_a_huge_matrix_keeps_its_strongest_row():
    names = [f"c{at}" for at in range(5_000)]
    values = np.zeros((5_000, 5_000))
    values[4_321, 7] = 0.9
    text = to_text(only(HeatMap("Row", names, "Column", names, values)))
    assert re.search(r"c4321 +c7 \(0\.90\)", text)
    assert "20 of 5,000 rows" in text


def test_many_bars_keep_the_highest_with_their_details():
    names = [f"c{at}" for at in range(5_000)]
    details = Table(["Twin"], [[f"twin-{name}"] for name in names])
    document = only(Bars("Column", names, "Tau", np.arange(5_000) / 5_000, details))
    text = to_text(document)
    assert re.search(r"c4980 +0\.996 +▇+ +twin-c4980", text)
    assert "c4979" not in text
    assert "20 highest of 5,000" in text
    assert "With --details or to_text(): more rows." in text
    assert "200 highest of 5,000" in to_text(document, details=True)
