"""Choosing the reader for a file, by its first bytes or else its name."""

import re
from pathlib import PurePath

import polars as pl

from catsieve.errors import FileError, OptionError
from catsieve.inputs.files.arff import read_arff
from catsieve.inputs.files.columns import Wishes, with_numbers
from catsieve.inputs.files.delimited import read_delimited
from catsieve.inputs.files.excel import read_workbook
from catsieve.inputs.files.options import File, option
from catsieve.inputs.files.sheet import Sheet, reading
from catsieve.inputs.files.source import decode, load
from catsieve.inputs.files.survey import read_survey

# Content comes first: standard input has no name, and many an "Excel" export is CSV.
_SIGNATURES = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1\x15",
    "arrow": rb"ARROW1\x00",
    "arrows": rb"\xff\xff\xff\xff",
    "sav": rb"\$FL[23]@",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "arff": rb"(?i)(?:\xef\xbb\xbf)?(?:\s|%[^\n]*\n)*+@relation\s",
}
_SUFFIXES = {".por": "por", ".arff": "arff", ".parquet": "parquet"}
_NOT_TABLES = (".json", ".jsonl", ".ndjson", ".xml", ".html", ".pdf", ".rds", ".rdata", ".pkl")
_COLUMNAR = {
    "parquet": ("Parquet", pl.read_parquet),
    "arrow": ("Arrow", pl.read_ipc),
    "arrows": ("an Arrow stream", pl.read_ipc_stream),
}


def kind_of(head: bytes, file: File) -> str | None:
    """The format of a file that starts with these bytes. None is CSV."""
    suffix = PurePath(file.path).suffix.lower()
    if suffix in _NOT_TABLES:
        raise FileError(f"{suffix} files cannot be read. Save the table as CSV or Parquet.")
    signed = (kind for kind, signature in _SIGNATURES.items() if re.match(signature, head))
    kind = next(signed, _SUFFIXES.get(suffix))
    if kind != "workbook" and file.sheet is not None:
        raise OptionError(f"This file is not a workbook, so leave out {option('sheet')}.")
    return kind


def read_any(file: File, wishes: Wishes) -> Sheet:
    data = load(file)
    kind = kind_of(data, file)
    if kind == "workbook":
        return read_workbook(data, file, wishes)
    if kind is None:
        return read_delimited(data, file, wishes)
    if kind == "arff":
        return read_arff(decode(data, file.encoding), wishes)
    if kind in _COLUMNAR:
        title, read = _COLUMNAR[kind]
        with reading(title):
            frame = read(data)
        return Sheet(with_numbers(frame, wishes))
    return read_survey(data, kind, file.encoding, wishes)
