"""Opening a file or a folder, with the reader that its first bytes or else its name call for."""

import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, Literal

import polars as pl

from catsieve import limits
from catsieve.errors import FileError, OptionError
from catsieve.inputs.batches import Frame
from catsieve.inputs.files.arff import read_arff
from catsieve.inputs.files.arrow_types import allow_offsets, plain_columns
from catsieve.inputs.files.content import Content, Sheet, reading
from catsieve.inputs.files.databases.addresses import postgres_address
from catsieve.inputs.files.databases.engines import read_duckdb, read_postgres, read_sqlite
from catsieve.inputs.files.databases.streams import Spooled, arrow_batches
from catsieve.inputs.files.folders import files_in, keys_of
from catsieve.inputs.files.grids.chunks import open_csv
from catsieve.inputs.files.grids.excel import read_workbook
from catsieve.inputs.files.options import File, Wishes, option
from catsieve.inputs.files.parquet import ParquetFile
from catsieve.inputs.files.source import Source, decode, reading_path
from catsieve.inputs.files.survey import MAKERS, read_survey
from catsieve.inputs.files.table import FileBatches, Member
from catsieve.runtime.forking import check_polars_can_run
from catsieve.runtime.workers import HERE, Workers
from catsieve.runtime.writing import Scratch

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
    "json": rb'(?:\xef\xbb\xbf)?\s*\[\s*\{\s*"',
    "json lines": rb'(?:\xef\xbb\xbf)?\s*\{ *"[^\n]*\}\s*(?:\n|$)',
    "sqlite": rb"SQLite format 3\x00",
    "duckdb": rb"(?s).{8}DUCK..\x00\x00",
}
_SUFFIXES = {
    ".por": "por",
    ".arff": "arff",
    ".parquet": "parquet",
    ".json": "json",
    ".jsonl": "json lines",
    ".ndjson": "json lines",
}
_NOT_TABLES = (".xml", ".html", ".pdf", ".rds", ".rdata", ".pkl")
_ARROW: dict[str, Callable[..., pl.DataFrame]] = {
    "arrow": pl.read_ipc,
    "arrows": pl.read_ipc_stream,
}
_JSON: dict[str, Callable[..., pl.DataFrame]] = {"json": pl.read_json, "json lines": pl.read_ndjson}
_DATABASES = {"sqlite": read_sqlite, "duckdb": read_duckdb}
_SCHEMA_BYTES = 2**16


def open_files(file: File, wishes: Wishes, workers: Workers = HERE) -> FileBatches:
    """The table in a file or a folder."""
    check_polars_can_run()
    scratch = Scratch()
    if address := postgres_address(file.path):
        _require_here(workers, "a database")
        return FileBatches(
            [Member("", read_postgres(address, file, scratch), {})], file, wishes, workers, scratch
        )
    with reading_path(file.path):
        is_folder = file.path != "-" and (path := Path(file.path).expanduser()).is_dir()
    if not is_folder:
        content = _content(file, wishes, workers, scratch, is_alone=True)
        return FileBatches([Member("", content, {})], file, wishes, workers, scratch)
    paths, notes = files_in(path)
    members = []
    for one in paths:
        content = _content(replace(file, path=one), wishes, workers, scratch, is_alone=False)
        name = one.relative_to(path)
        members.append(Member(name.as_posix(), content, keys_of(name)))
    if len({type(member.content) for member in members}) > 1:
        raise FileError("The folder holds both Parquet and CSV files. Keep one kind in it.")
    return FileBatches(members, file, wishes, workers, scratch, notes)


def open_stream(stream: Any, wishes: Wishes) -> FileBatches:
    """The table in anything that streams Arrow."""
    check_polars_can_run()
    scratch = Scratch()
    with reading("an Arrow stream", "Has it been read already?"):
        content = Spooled(arrow_batches(stream)[1], scratch)
    return FileBatches([Member("", content, {})], File("-"), wishes, HERE, scratch)


def read_file(
    file: File,
    *,
    nominal: Collection[Hashable] | Literal["all"] = (),
    numeric: Collection[Hashable] = (),
) -> Sheet:
    """All of a file, typed.

    Columns in `nominal` become numbers only if that loses no spelling, and columns in `numeric`
    must be numbers. Names that are not in the file are ignored.
    """
    table = open_files(file, Wishes(nominal, numeric))
    return Sheet(table.collect(table.names).native, table.titles, table.notes)


def open_as_written(
    file: File, wishes: Wishes, names: Sequence[Hashable]
) -> tuple[FileBatches, Iterator[tuple[pl.DataFrame, Frame]]]:
    """The table, and each batch with its values as they are written beside its typed columns."""
    table = open_files(file, wishes)
    if table.is_verbatim:
        return table, table.as_written(names)
    return table, table.as_written(names, read_file(replace(file, where=None), nominal="all").frame)


def _content(
    file: File, wishes: Wishes, workers: Workers, scratch: Scratch, is_alone: bool
) -> Content:
    source = Source(file)
    kind = _kind_of(source.head, file)
    if kind not in (None, "parquet") or (file.encoding and not kind) or not source.plain:
        _require_here(workers, repr(str(file.path)))
    if kind == "parquet":
        return ParquetFile(source.plain or source.read())
    if kind is None:
        is_held = is_alone and workers is HERE
        text = source.as_utf8(scratch, limits.CHUNK_BYTES * is_held)
        return open_csv(text, file, wishes, workers, limits.most_bytes_held() * is_held)
    if not is_alone:
        raise FileError(
            f"{str(file.path)!r} is neither Parquet nor CSV. Move it out of the folder."
        )
    if kind == "workbook":
        return read_workbook(source.read(), file, wishes)
    if kind == "arff":
        return read_arff(decode(source.read(), file.encoding))
    if kind in MAKERS:
        return read_survey(source.read(), kind, file.encoding, wishes)
    if kind in _DATABASES:
        if not source.plain:
            raise FileError("A database must be a file of its own. Unpack or save it first.")
        return _DATABASES[kind](source.plain.path, file, scratch)
    if kind in _JSON:
        text = decode(source.read(), file.encoding).encode()
        with reading("JSON", "It must be a list of records, or have one on each line."):
            table = _JSON[kind](text, infer_schema_length=None)
        return Sheet(table, untyped=[one.name for one in table if one.dtype == pl.String])
    allow_offsets(source.head[:_SCHEMA_BYTES])
    with reading("Arrow"):
        return Sheet(plain_columns(_ARROW[kind](source.read())))


def _require_here(workers: Workers, what: str) -> None:
    if workers is not HERE:
        raise FileError(
            f"Dask cannot read {what} in parts. Save it as Parquet or as plain UTF-8 CSV, at a "
            "path that the workers share, or leave out --scheduler."
        )


def _kind_of(head: bytes, file: File) -> str | None:
    """The format of a file that starts with these bytes. None is CSV."""
    suffix = PurePath(file.path).suffix.lower()
    if suffix in _NOT_TABLES:
        raise FileError(f"{suffix} files cannot be read. Save the table as CSV or Parquet.")
    signed = (kind for kind, signature in _SIGNATURES.items() if re.match(signature, head))
    kind = next(signed, _SUFFIXES.get(suffix))
    if kind != "workbook" and file.sheet is not None:
        raise OptionError(f"This file is not a workbook, so leave out {option('sheet')}.")
    for name in ("table", "query"):
        if kind not in _DATABASES and getattr(file, name) is not None:
            raise OptionError(f"This file is not a database, so leave out {option(name)}.")
    return kind
