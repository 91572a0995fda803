"""Weka's ARFF files, whose attributes declare their types and levels."""

import re

import polars as pl

from catsieve.inputs.files.content import Sheet, reading
from catsieve.inputs.text import spellings

_ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+('[^']*'|"[^"]*"|\S+)\s+)"""
_DATE_ATTRIBUTE = re.compile(_ATTRIBUTE + r"date\b.*$")
_INTEGER_ATTRIBUTE = re.compile(_ATTRIBUTE + r"integer\b.*$")


def read_arff(text: str) -> Sheet:
    import arff  # type: ignore[import-untyped]

    # The reader knows no dates, so they pass through it as text.
    dates = {name.strip("'\"") for _, name in _DATE_ATTRIBUTE.findall(text)}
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
            columns.append(pl.Series(name, values, pl.String))
        else:
            columns.append(spellings.whole_if_possible(pl.Series(name, values, pl.Float64)))
    return Sheet(pl.DataFrame(columns), untyped=dates)
