"""Weka's ARFF files, whose attributes declare their types and levels."""

import re

import polars as pl

from catsieve.inputs.files.content import Sheet, reading
from catsieve.inputs.text import spellings

_ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+('[^']*'|"[^"]*"|\S+)\s+)"""
_DATE_ATTRIBUTE = re.compile(_ATTRIBUTE + r"date\b(.*)$")
_INTEGER_ATTRIBUTE = re.compile(_ATTRIBUTE + r"integer\b.*$")
_JAVA_FIELDS = {
    "yyyy": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "a": "%p",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%3f",
}


def read_arff(text: str) -> Sheet:
    import arff  # type: ignore[import-untyped]

    # The reader knows no dates, so they pass through it as text.
    dates = {name.strip("'\""): form.strip() for _, name, form in _DATE_ATTRIBUTE.findall(text)}
    with reading("ARFF", "Correct that line."):
        text = _DATE_ATTRIBUTE.sub(r"\1string", text.replace("\r\n", "\n"))
        # It would also cut 2.6 to 2 where an attribute claims to be an integer.
        content = arff.loads(_INTEGER_ATTRIBUTE.sub(r"\1numeric", text))
    columns = []
    for position, (name, kind) in enumerate(content["attributes"]):
        values = [row[position] for row in content["data"]]
        if isinstance(kind, list):
            levels = pl.Enum(
                pl.Series(kind, dtype=pl.String).drop_nulls().unique(maintain_order=True)
            )
            columns.append(pl.Series(name, values, levels))
        elif kind == "STRING":
            column = pl.Series(name, values, pl.String)
            columns.append(_as_declared(column, dates[name]) if dates.get(name) else column)
        else:
            columns.append(spellings.whole_if_possible(pl.Series(name, values, pl.Float64)))
    return Sheet(
        pl.DataFrame(columns),
        untyped=[name for name in dates if not dates[name]],
        no_answers={one.name: () for one in columns if one.dtype == pl.Enum},
    )


def _as_declared(text: pl.Series, pattern: str) -> pl.Series:
    """Dates by their pattern in Java's notation, or labels if it does not account for them all."""
    pattern = pattern[1:-1] if pattern[0] in "'\"" else pattern
    tokens = [match[0] for match in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", pattern)]
    if "yyyy" not in tokens or any(one.isalpha() and one not in _JAVA_FIELDS for one in tokens):
        return text
    form = "".join(_JAVA_FIELDS.get(one, one.strip("'").replace("%", "%%")) for one in tokens)
    try:
        moments = spellings.convert(text, lambda value: value.str.to_datetime(form, time_unit="us"))
    except pl.exceptions.PolarsError:
        return text
    return moments if re.search("%[HI]", form) else moments.cast(pl.Date)
