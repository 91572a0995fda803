"""Telling labels from numbers, dates and truth values.

A column is numbers only if all of it is. Each `*_converter` judges a column from its values (the
distinct ones are enough) and returns an expression builder, so that a decision made once can be
applied to a frame, a lazy scan or a batch.
"""

from collections.abc import Callable
from itertools import product
from typing import Literal

import polars as pl

from catsieve.inputs.text.markers import MISSING_MARKERS

Converter = Callable[[pl.Expr], pl.Expr]
DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]

_PADDING = r"\s\x00\u200b\ufeff"
_UNIT = r"[%\p{Sc}]"
_EXACT_FLOATS = 2**53
_LAST_SHORT_YEAR = 2040  # past it, 1/2/55 is as likely a birth in 1955 as a due date in 2055
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f%#z", "%H:%M%#z")
_DURATION = r"^-?P([0-9]+D)?(T([0-9]+H)?([0-9]+M)?([0-9]+(\.[0-9]+)?S)?)?$"
_CLOCK = r"(?:T|,? )[0-9]{1,2}:[0-9]{2}.*"

# The parser takes "24" for a four-digit year, so a shape picks the formats that may be tried.
# {0} and {1} are the day and the month, in the order asked for.
_CALENDARS = {
    r"\d{4}-\d\d?-\d\d?": ("%Y-%m-%d",),
    r"\d{4}/\d\d?/\d\d?": ("%Y/%m/%d",),
    r"\d{4}\.\d\d\.\d\d": ("%Y.%m.%d",),
    r"\d\d?/\d\d?/\d{4}": ("{0}/{1}/%Y",),
    r"\d\d?-\d\d?-\d{4}": ("{0}-{1}-%Y",),
    r"\d\d?\.\d\d?\.\d{4}": ("{0}.{1}.%Y",),
    r"\d\d?/\d\d?/\d\d": ("{0}/{1}/%y",),
    r"\d\d?[ -]?[A-Za-z]{3,9}[ -]?\d{4}": ("%d %B %Y", "%d-%B-%Y", "%d%B%Y"),
    r"\d\d?[ -][A-Za-z]{3,9}[ -]\d\d": ("%d %B %y", "%d-%B-%y"),
    r"[A-Za-z]{3,9} \d\d?,? \d{4}": ("%B %d, %Y", "%B %d %Y"),
}
_SHAPES = {
    f"^{shape}(?:{_CLOCK})?$".replace(r"\d", "[0-9]"): formats
    for shape, formats in _CALENDARS.items()
}


def tidy(text: pl.Expr) -> pl.Expr:
    """Text without the differences that nobody can see. Nothing left is null."""
    trimmed = text.str.replace_all(f"^[{_PADDING}]+|[{_PADDING}]+$", "")
    plain = trimmed.str.replace_all("[\u00a0\u202f]", " ").str.normalize("NFC")
    return plain.replace("", None)


def may_be_untidy(text: pl.Expr) -> pl.Expr:
    """A quick test that spares most values the cost of `tidy`."""
    edges = text.str.starts_with(" ") | text.str.ends_with(" ") | (text == "")
    return edges | text.str.contains("[^ -~]")


def is_missing(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().str.to_lowercase().is_in(MISSING_MARKERS).fill_null(True)


def convert(text: pl.Series, converter: Converter) -> pl.Series:
    return text.to_frame("text").select(converter(pl.col("text"))).to_series().alias(text.name)


def present(text: pl.Series) -> pl.Series:
    """The values that are not missing markers."""
    return convert(text, lambda value: value.filter(~is_missing(value)))


def parse_numbers(text: pl.Series, decimal: DecimalMark = ".") -> pl.Series | None:
    """Int64 if all are whole, else Float64, with missing markers as null. None for labels."""
    converter = number_converter(text, decimal)
    return None if converter is None else convert(text, converter)


def whole_if_possible(numbers: pl.Series) -> pl.Series:
    """Floats as Int64 if all are whole, since 12.0 is only another way to write 12."""
    whole = (numbers == numbers.floor()) & (numbers.abs() <= _EXACT_FLOATS)
    return numbers.cast(pl.Int64) if whole.all() else numbers


def first_label(text: pl.Series, decimal: DecimalMark = ".") -> str | None:
    """The first value that keeps a column from being numbers."""
    values = present(text)
    labels = values.filter(~convert(values, lambda value: is_number(value, decimal)))
    if labels.is_empty() and number_converter(values, decimal) is None:
        # Each could be a number, but not beside the others: blame one that is not plain.
        labels = values.filter(convert(values, lambda value: ~is_plain_number(value)))
    return None if labels.is_empty() else str(labels[0])


def is_plain_number(text: pl.Expr, decimal: DecimalMark = ".") -> pl.Expr:
    """Whether a value is a number as programs write them, and short enough to be exact."""
    whole, exponent = "-?(?:0|[1-9][0-9]{0,14})", "[eE][+-]?[0-9]{1,2}"
    return text.str.contains(f"^{whole}(?:[{decimal}][0-9]+)?(?:{exponent})?$")


def is_plain_float(text: pl.Expr, number: pl.Expr) -> pl.Expr:
    """Whether the cast to `number` is all there is to a value. It is quicker than a pattern."""
    is_padded = [(text >= f"{sign}00") & (text < f"{sign}1") for sign in ("", "-")]  # as in 007
    return (number.abs() < 1e15).fill_null(False) & ~pl.any_horizontal(text < "-", *is_padded)


def as_integers(text: pl.Expr) -> pl.Expr:
    """Only for columns known to be numbers: the cast takes 007 for 7, and labels for null."""
    return text.cast(pl.Int64, strict=False)


def as_floats(text: pl.Expr) -> pl.Expr:
    return text.cast(pl.Float64, strict=False).replace(float("nan"), None)


def shows_point(text: pl.Expr) -> pl.Expr:
    """Whether a value is a plain fraction whose point could not separate thousands."""
    number, grouped = as_floats(text), text.str.contains(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$")
    return is_plain_number(text) & (number != number.floor()) & ~grouped


def is_number(text: pl.Expr, decimal: DecimalMark = ".") -> pl.Expr:
    """Whether a value is a number in any spelling. A leading zero makes a label, as in 007."""
    point, comma = (r"\.", ",") if decimal == "." else (",", r"\.")
    groups = "|".join(f"(?:{mark}[0-9]{{3}})+" for mark in (comma, " ", "['\u2019]"))
    lakhs = f"[1-9][0-9]?(?:{comma}[0-9]{{2}})+{comma}[0-9]{{3}}" if decimal == "." else "0"
    whole = f"(?:0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:{groups})|{lakhs})"
    size = f"(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:e[+-]?[0-9]+)?"
    signed = f"[+-]?{size}|{size}-|\\({size}\\)|[+-]?inf(?:inity)?"
    return _bare(text).str.contains(f"^(?:{signed})$")


def is_label(text: pl.Expr) -> pl.Expr:
    """Whether a value cannot be a number, a date, a truth value or a missing marker."""
    number = is_number(text, ".") | is_number(text, ",")
    return ~(
        number | is_date_shaped(text) | _is_duration(text) | _is_truth(text) | is_missing(text)
    )


def number_converter(text: pl.Series, decimal: DecimalMark = ".") -> Converter | None:
    """How to turn this column into numbers, or None if it holds a label or no number at all."""
    plain = convert(text, lambda value: is_plain_number(value, decimal))
    unusual = present(text.filter(~plain))
    if unusual.is_empty():
        if not plain.any():
            return None
        return _narrowest(text.filter(plain), _with_point if decimal == "," else lambda each: each)
    # The first few nearly always give a column of labels away.
    for some in (unusual.head(100), unusual):
        if not convert(some, lambda value: is_number(value, decimal)).all():
            return None
    values = present(text)
    if _mixes_units(values) or _looks_like_grades(values):
        return None
    return _narrowest(values, lambda value: _respelled(value, decimal))


def date_converter(text: pl.Series, order: DateOrder) -> Converter | None:
    """How to turn this column into dates or timestamps. Those with an offset become UTC."""
    values = present(text)
    if values.is_empty() or not convert(values, is_date_shaped).all():
        return None
    parts = ("%d", "%m") if order == "day-first" else ("%m", "%d")
    clocks = [""]
    if values.str.contains(":", literal=True).any():
        clocks += [gap + clock for gap, clock in product(("T", " ", ", "), _CLOCKS)]
    attempts = [
        (shape, calendar.format(*parts) + clock)
        for shape, calendars in _SHAPES.items()
        if values.str.contains(shape).any()
        for calendar, clock in product(calendars, clocks)
    ]

    def attempt(value: pl.Expr, shape: str, form: str) -> pl.Expr:
        shaped = pl.when(value.str.contains(shape)).then(value)
        return shaped.str.to_datetime(form, time_unit="us", strict=False).dt.replace_time_zone(None)

    trials = values.to_frame("text").select(
        attempt(pl.col("text"), *each).alias(str(i)) for i, each in enumerate(attempts)
    )
    moments = trials.select(pl.coalesce(pl.all())).to_series()
    if moments.has_nulls():
        return None
    used = [each for each, got in zip(attempts, trials, strict=True) if got.count()]
    if any("%y" in form for _, form in used) and (moments.dt.year() > _LAST_SHORT_YEAR).any():
        return None
    dtype = pl.Date if (moments.dt.truncate("1d") == moments).all() else pl.Datetime("us")
    return lambda value: pl.coalesce(attempt(value, *each) for each in used).cast(dtype)


def duration_converter(text: pl.Series) -> Converter | None:
    """How to read spans of time as ISO 8601 writes them: P1DT12H is 36 hours."""
    values = present(text)
    if values.is_empty() or not convert(values, _is_duration).all():
        return None

    def spans(value: pl.Expr) -> pl.Expr:
        seconds = pl.sum_horizontal(
            value.str.extract(f"([0-9.]+){unit}").cast(pl.Float64, strict=False) * length
            for unit, length in {"D": 86_400, "H": 3600, "M": 60, "S": 1}.items()
        )
        signed = pl.when(value.str.starts_with("-")).then(-seconds).otherwise(seconds)
        microseconds = pl.when(_is_duration(value)).then((signed * 1e6).round())
        return microseconds.cast(pl.Int64, strict=False).cast(pl.Duration("us"))

    return spans


def _is_duration(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_DURATION) & text.str.contains("[DHMS]$")


def truth_converter(text: pl.Series) -> Converter | None:
    """Only the full words count: F is as likely to be female."""
    words = present(text)
    if words.is_empty() or not convert(words, _is_truth).all():
        return None
    return lambda value: pl.when(~is_missing(value)).then(value.str.to_lowercase() == "true")


def _is_truth(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().is_in(["true", "false"])


def is_date_shaped(text: pl.Expr) -> pl.Expr:
    return text.str.contains("|".join(_SHAPES))


def _bare(text: pl.Expr) -> pl.Expr:
    """A number in ASCII, without its currency or percent sign."""
    folded = text.str.replace_all(
        "[\u2080-\u2089\u2070-\u2079\u00b2\u00b3\u00b9\u2460-\u24ff]", "x"
    )
    folded = folded.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    signed = folded.str.replace("[\u2212\u2013]", "-")
    return signed.str.replace(f"^([(+-]?){_UNIT} ?| ?{_UNIT}([)-]?)$", "${1}${2}")


def _with_point(text: pl.Expr) -> pl.Expr:
    return text.str.replace(",", ".", literal=True)


def _respelled(text: pl.Expr, decimal: DecimalMark) -> pl.Expr:
    grouping = "," if decimal == "." else "."
    digits = _with_point(_bare(text).str.replace_all(f"[{grouping} '\u2019]", ""))
    return digits.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")


def _mixes_units(values: pl.Series) -> bool:
    """$5, 5% and 5 are not on one scale. Zero is on all of them."""
    return values.filter(values.str.contains("[1-9]")).str.extract(f"({_UNIT})").n_unique() > 1


def _looks_like_grades(values: pl.Series) -> bool:
    """2- and (2) are negative among amounts, but not among small whole numbers."""
    small = values.str.contains(r"^\(?[0-9]{1,2}[)-]?$")
    return small.all() and values.str.contains("[)-]$").any()


def _narrowest(values: pl.Series, respell: Converter) -> Converter | None:
    def integers(value: pl.Expr) -> pl.Expr:
        return as_integers(respell(value))

    def floats(value: pl.Expr) -> pl.Expr:
        return as_floats(respell(value))

    if not convert(values, integers).has_nulls():
        return integers
    digits = convert(values, respell)
    numbers = convert(digits, as_floats)
    # Long codes, and hashes such as 12e4567, would be rounded into each other.
    long = digits.str.contains("^[+-]?[0-9]+$") & (numbers.abs() > _EXACT_FLOATS)
    if (long | (numbers.is_infinite() & digits.str.contains("[0-9]"))).any():
        return None
    if whole_if_possible(numbers).dtype == pl.Int64:
        return lambda value: floats(value).cast(pl.Int64)
    return floats
