"""CSV and its relatives: find the layout, then read the cells as text."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from io import StringIO
from itertools import islice
from statistics import mode

import polars as pl

from catsieve.errors import FileError, OptionError
from catsieve.inputs.files.grids import margins
from catsieve.inputs.files.grids.header import HEAD_ROWS, Header, find_header, head_rows
from catsieve.inputs.files.grids.rows import Row
from catsieve.inputs.files.options import File, option
from catsieve.inputs.files.source import decode, undecodable

_SEPARATORS = ",;\t|"
_DIALECT_SAMPLE = 20_000
_QUOTED = re.compile(rf'"(?<![^{_SEPARATORS} \r\n]")(?:[^"]++|"")*+"')  # at a field's start
_LONGEST_FIELD = 2**31 - 1


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Header
    skipped_lines: int  # above the first row of data
    width: int  # fields in a row, with the empty one after a trailing separator


def read_body(
    data: bytes, layout: Layout, lines_above: int, is_last: bool
) -> tuple[pl.DataFrame, bool, list[str]]:
    """The cells in some of a file's lines, whether `scan_text` gives the same, and notes."""
    if (body := _read_regular(data, layout)) is not None:
        return body, True, []
    body, notes = _read_row_by_row(decode(data, None), layout, lines_above, is_last)
    return body, False, notes


def find_layout(head: str, file: File) -> Layout:
    """The separator and the header, from the first lines of a file."""
    if "\0" in head[:4]:  # UTF-16 without its mark is valid UTF-8
        raise undecodable(file.encoding)
    separator = _separator(head, file.separator)
    rows = list(islice(_rows(head, separator), head_rows(file)))
    if file.header_row != 0 and _has_row_names(rows, head, separator):
        rows[0] = Row(rows[0].line, ["", *rows[0].cells])
    header = find_header(rows, file)
    if separator == " " and file.separator is None:
        note = f"Fields are taken to be separated by spaces. If not, set {option('separator')}."
        header = replace(header, notes=[note, *header.notes])
    below = rows[header.first_data :]
    skipped = below[0].line - 1 if below else len(StringIO(head, newline="").readlines())
    usual = mode([len(row.cells) for row in below if row.filled] or [0])
    return Layout(separator, header, skipped, max(usual, len(header.names)))


def _has_row_names(rows: Sequence[Row], head: str, separator: str) -> bool:
    """Whether each row starts with a name of its own, for which the header has no field."""
    below = [row for row in rows[1:] if row.filled]
    if not below or {len(row.cells) for row in below} != {len(rows[0].cells) + 1}:
        return False
    lines = StringIO(head, newline="").readlines()
    are_names = len({row.cell(0) for row in below} - {""}) == len(below)
    # Unless text is quoted, one comma too many is as likely to belong inside a value.
    is_sure = separator != "," or all(lines[row.line - 1][0] == '"' for row in (rows[0], *below))
    is_header = len(rows[0].cells) > 1 or lines[0][0] == '"'
    return are_names and is_sure and is_header and any(row.cells[-1].strip() for row in below)


def scan_text(source: bytes, layout: Layout) -> pl.LazyFrame:
    """The rows below the header of a UTF-8 file, as text, with columns named by position."""
    return pl.scan_csv(
        source,
        has_header=False,
        separator=layout.separator,
        skip_lines=layout.skipped_lines,
        schema=_schema(layout.width),
    )


def _schema(width: int) -> pl.Schema:
    return pl.Schema({str(position): pl.String() for position in range(width)})


def _separator(head: str, given: str | None) -> str:
    if given is not None:
        separator = "\t" if given in (r"\t", "tab") else given
        if len(separator) != 1 or separator in '"\r\n':
            raise OptionError(
                f"{option('separator')} must be one character or 'tab', not {given!r}."
            )
        return separator
    # What is inside quotes says nothing of the separator, however many lines it takes.
    text = StringIO(_QUOTED.sub('"x"', head.replace("\0", "")), newline=None)
    first = [*islice(text, 3), *text.readlines(_DIALECT_SAMPLE)[:HEAD_ROWS]]
    lines = [line for line in first if line.strip()]
    sample = "".join(lines)
    # Lists such as a;b;c inside cells can outnumber the separator, but are not in the header too.
    everywhere = [mark for mark in _SEPARATORS if all(mark in line for line in lines)]
    candidates = everywhere or [mark for mark in _SEPARATORS if mark in sample]
    if not candidates:
        widths = [len(line.split()) for line in lines]
        is_regular = len(set(widths[1:])) == 1 and widths[1] > 1 and widths[1] - widths[0] in (0, 1)
        return " " if is_regular and (widths[0] > 1 or lines[0][0] == '"') else ","
    if len(candidates) == 1:  # nothing to choose, and the import takes as long as that of Polars
        return candidates[0]
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=candidates)
    if dialect is None:
        raise FileError(
            f"Fields could be separated by any of {candidates}. Set {option('separator')}."
        )
    return dialect.delimiter or ","


def _rows(text: str, separator: str, lines_above: int = 0) -> Iterator[Row]:
    lines = StringIO(text, newline="").readlines()
    csv.field_size_limit(_LONGEST_FIELD)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if reader.line_num > start + 1 or '\\"' in lines[start]:
                # A stray quote is harmless within a line. Across lines it would swallow rows.
                record = lines[start : reader.line_num]
                next(csv.reader(record, reader.dialect, strict=True))
            yield Row(lines_above + start + 1, cells)
            start = reader.line_num
    except csv.Error as error:
        fault = f"a quote that is not closed ({error})."
        if '\\"' in lines[start]:
            fault = (
                "a backslash before a quote, where CSV has two quotes. Save the table as Parquet "
                """or, from Spark, with option("escape", '"')."""
            )
        raise FileError(f"Line {lines_above + start + 1} has {fault}") from error


def _read_regular(data: bytes, layout: Layout) -> pl.DataFrame | None:
    """The body at Polars' speed, or None unless every row is well formed."""
    separator, quoted = layout.separator.encode(), b'"' in data
    if (
        len(separator) > 1
        or separator == b" "
        or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n"))
        or (quoted and (separator + b' "' in data or b'  "' in data or b'\\"' in data))
    ):
        return None
    try:
        body = scan_text(data, layout).collect()
    except pl.exceptions.PolarsError:
        return None
    width = len(layout.header.names)
    if any(cells.count() for cells in body.get_columns()[width:]):  # more than trailing separators
        return None
    if not body.to_series(-1).has_nulls():
        return body
    # Polars pads a short row without a word, so see that no separator is lacking.
    *_, rest = data.split(b"\n", layout.skipped_lines)
    found = rest.count(separator)
    if quoted:
        found -= sum(
            int(cells.str.count_matches(layout.separator, literal=True).sum()) for cells in body
        )
    rows = (body.height, body.height - int(margins.is_blank(body).sum()))
    return body[:, :width] if found in (count * (layout.width - 1) for count in rows) else None


def _read_row_by_row(
    text: str, layout: Layout, lines_above: int, is_last: bool
) -> tuple[pl.DataFrame, list[str]]:
    """The body of an irregular file, or an error that names the line at fault."""
    skipped = lines_above + layout.skipped_lines
    rows = [row for row in _rows(text, layout.separator, lines_above) if row.line > skipped]
    names = layout.header.names
    footnotes: list[str] = []
    may_have_footnotes = is_last and len(names) > 2
    while may_have_footnotes and len(rows) > 1 and len(rows[-1].cells) <= 1 and rows[-1].is_remark:
        footnotes[:0] = rows.pop().words
    cells = [_fitted(row, names, layout.width) for row in rows]
    body = pl.DataFrame(cells, schema=_schema(len(names)), orient="row")
    return body, [margins.footnote_note(footnotes)] if footnotes else []


def _fitted(row: Row, names: Sequence[str], usual: int) -> list[str]:
    count, width = len(row.cells), len(names)
    if count == width:
        return row.cells
    unnamed_rest = count < width and not any(names[count:]) and any(names)
    trailing_separator = count == usual and not any(map(str.strip, row.cells[width:]))
    if not (unnamed_rest or trailing_separator or not row.filled):
        raise FileError(
            f"Line {row.line} has {count} field{'s' * (count != 1)}, but the header has {width}. "
            "Correct the line, with quotes around any value that holds the separator, or check "
            f"{option('separator')} and {option('header_row')}."
        )
    return (row.cells + [""] * width)[:width]
