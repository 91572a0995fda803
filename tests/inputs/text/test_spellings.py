from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catsieve.inputs.text import spellings
from catsieve.inputs.text.spellings import first_label, parse_numbers


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        (["1", "NA", "?", None, "#DIV/0!", "NaN"], [1, None, None, None, None, None]),
        (["12.0", "1e3", "+4"], [12, 1000, 4]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        ([".5", "2.", "-inf"], [0.5, 2.0, float("-inf")]),
        (["1,234.5", "12,34,567", "1'000", "2 000"], [1234.5, 1234567.0, 1000.0, 2000.0]),
        (["\N{MINUS SIGN}1.5", "(2.5)", "3.5-", "\uff14"], [-1.5, -2.5, -3.5, 4.0]),
        (["$1,200", "-$5", "($7)", "0"], [1200, -5, -7, 0]),
        (["12%", "7.5 %"], [12.0, 7.5]),
    ],
)
def test_spellings_of_numbers(text, numbers):
    assert parse_numbers(pl.Series(text)).equals(pl.Series(numbers), check_dtypes=True)
    assert first_label(pl.Series(text)) is None


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (["7", "007", "07"], "007"),
        (["250.1", "250.10", "V57"], "V57"),
        (["1", "1-5"], "1-5"),
        (["1", "2-", "2"], "2-"),
        (["1", "1,2"], "1,2"),
        (["5", "5%"], "5%"),
        (["102", "10\N{SUPERSCRIPT TWO}"], "10\N{SUPERSCRIPT TWO}"),
        (["1", "12345678901234567890123"], "12345678901234567890123"),
        (["1", "12e4567"], "12e4567"),
    ],
)
def test_one_label_makes_a_column_of_labels(text, label):
    assert parse_numbers(pl.Series(text)) is None
    assert first_label(pl.Series(text)) == label


def test_markers_alone_are_labels():
    assert parse_numbers(pl.Series(["NA", "None"])) is None


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_written_floats_come_back_exactly(numbers):
    assert parse_numbers(pl.Series([repr(each) for each in numbers])).to_list() == numbers


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        *[
            (text, date(2024, 1, 31))
            for text in (
                *("2024-01-31", "2024/1/31", "31/01/2024", "31.1.2024", "31/1/24", "31 Jan 2024"),
                *("31-Jan-24", "31JAN2024", "January 31, 2024", "2024-01-31 00:00:00"),
            )
        ],
        ("2024-01-31T10:20:30.5", datetime(2024, 1, 31, 10, 20, 30, 500_000)),
        ("2024-01-31T10:20:30+02:00", datetime(2024, 1, 31, 8, 20, 30)),
        ("2024-01-31T10:20:30Z", datetime(2024, 1, 31, 10, 20, 30)),
        ("31/01/2024 1:05 PM", datetime(2024, 1, 31, 13, 5)),
    ],
)
def test_spellings_of_dates(text, moment):
    column = pl.Series([text, "NA"])
    converter = spellings.date_converter(column, "day-first")
    assert spellings.convert(column, converter).to_list() == [moment, None]


@pytest.mark.parametrize("text", ["1.2.10", "1/2/55", "1-5", "2024-02-30", "10 boxes 20", "May"])
def test_other_text_is_no_date(text):
    assert spellings.date_converter(pl.Series([text]), "day-first") is None
