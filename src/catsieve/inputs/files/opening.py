"""Choosing how to read a path: whole if it is small or its format demands it, else in batches."""

import weakref
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import polars as pl

from catsieve.errors import FileError
from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.files import chunks
from catsieve.inputs.files.chunks import ChunkedFile
from catsieve.inputs.files.columns import Wishes
from catsieve.inputs.files.formats import kind_of, read_any
from catsieve.inputs.files.options import File, names_a_table
from catsieve.inputs.files.parquet import ParquetFile
from catsieve.inputs.files.sheet import listed
from catsieve.inputs.files.source import as_utf8, copy_as_utf8, load, peek
from catsieve.inputs.files.streaming import FileBatches, Member
from catsieve.runtime.forking import check_polars_can_run
from catsieve.runtime.workers import HERE, Workers

_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
_LIKELY_COMPRESSION = 8


def open_files(file: File, wishes: Wishes, workers: Workers = HERE) -> Batches:
    """The table in a file or a folder."""
    check_polars_can_run()
    if table := _in_batches(file, wishes, workers, however_small=workers is not HERE):
        return table
    if workers is not HERE:
        raise _not_for_workers(file)
    sheet = read_any(file, wishes)
    return Frame.of_polars(sheet.frame, titles=sheet.titles, notes=sheet.notes)


def open_as_written(
    file: File, wishes: Wishes, names: Sequence[Hashable]
) -> tuple[Batches, Iterator[tuple[pl.DataFrame, Frame]]]:
    """The table, and each batch with its values as they are written beside its typed columns."""
    if table := _in_batches(file, wishes, HERE, however_small=True):
        return table, table.as_written(names)
    typed = open_files(file, wishes).collect(names)
    return typed, iter([(read_any(file, replace(wishes, nominal="all", numeric=())).frame, typed)])


def _in_batches(
    file: File, wishes: Wishes, workers: Workers, however_small: bool
) -> FileBatches | None:
    path = Path(file.path).expanduser()
    is_folder = file.path != "-" and path.is_dir()
    paths, notes = _files_in(path) if is_folder else ([path], [])
    members = []
    for one in paths:
        part = replace(file, path=one) if is_folder else file
        content = _content(part, wishes, workers, however_small or is_folder)
        if content is None and not is_folder:
            return None
        if content is None:
            raise FileError(f"{str(one)!r} is neither Parquet nor CSV. Move it out of the folder.")
        name = one.relative_to(path if is_folder else path.parent)
        members.append(Member(name.as_posix(), content, _keys(name)))
    if len({type(member.content) for member in members}) > 1:
        raise FileError("The folder holds both Parquet and CSV files. Keep one kind in it.")
    return FileBatches(members, wishes, workers, notes)


def _content(
    file: File, wishes: Wishes, workers: Workers, however_small: bool
) -> ParquetFile | ChunkedFile | None:
    """A file that can be read in parts, if it is one and that is worthwhile."""
    path = Path(file.path).expanduser().absolute()
    if file.path == "-" or not path.is_file() or path.suffix.lower() == ".zip":
        if workers is not HERE or not however_small or kind_of(data := load(file), file):
            return None
        return ChunkedFile(as_utf8(data, file), file, wishes, workers)
    head, is_compressed = peek(path)
    kind = kind_of(head, file)
    if kind == "parquet" and not is_compressed:
        return ParquetFile(path)
    size = path.stat().st_size * (_LIKELY_COMPRESSION if is_compressed else 1)
    if kind or not (however_small or size > chunks.CHUNK_BYTES):
        return None
    if not (is_compressed or file.encoding):
        return ChunkedFile(path, file, wishes, workers)
    if workers is not HERE:
        raise _not_for_workers(file)
    # Each pass would decompress or decode it again, and could not start in the middle.
    folder = TemporaryDirectory(prefix="catsieve-")
    copy_as_utf8(file, plain := Path(folder.name) / path.name)
    content = ChunkedFile(plain, file, wishes, workers)
    weakref.finalize(content, folder.cleanup)
    return content


def _files_in(folder: Path) -> tuple[list[Path], list[str]]:
    """The tables in a folder and below, and a note on other files. Hidden ones are no part."""
    tables, others = list[Path](), list[Path]()
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        hidden = any(part[0] == "." or (part[0] == "_" and "=" not in part) for part in name.parts)
        if path.is_file() and not hidden:
            (tables if names_a_table(path) and path.stat().st_size else others).append(path)
    if not tables:
        raise FileError(f"Cannot read {str(folder)!r}: it holds no .parquet, .csv or .tsv file.")
    names = [path.name for path in others]
    return tables, [f"Other files in the folder are left out: {listed(names)}."] if names else []


def _keys(name: PurePath) -> dict[str, str | None]:
    pairs = (part.partition("=") for part in name.parent.parts if "=" in part[1:])
    return {unquote(key): None if text == _NULL_KEY else unquote(text) for key, _, text in pairs}


def _not_for_workers(file: File) -> FileError:
    return FileError(
        f"A cluster cannot read {str(file.path)!r} in parts. Save it as Parquet or as plain UTF-8 "
        "CSV, at a path that the workers share, or leave out --scheduler."
    )
