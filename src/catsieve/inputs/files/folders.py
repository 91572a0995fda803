"""The files of a folder that make up its table."""

from collections.abc import Iterator
from pathlib import Path, PurePath
from urllib.parse import unquote

from catsieve.errors import FileError
from catsieve.inputs.files.content import listed
from catsieve.inputs.files.options import names_a_table
from catsieve.inputs.files.source import reading_path

_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
_VERSIONED = {
    "_delta_log": ("a Delta", ", or pass polars.scan_delta of it"),
    "metadata/*.metadata.json*": ("an Iceberg", ", or pass polars.scan_iceberg of it"),
    ".hoodie": ("a Hudi", ""),
}


def files_in(folder: Path) -> tuple[list[Path], list[str]]:
    """The tables in a folder and below, and a note on other files."""
    for above in folder.resolve().parents:
        _refuse_versioned(above)
    tables, others = list[Path](), list[Path]()
    for path in sorted(_walk(folder, set())):
        name = path.relative_to(folder)
        # Spark and Hive start a name like this for what is no part of the table.
        is_private = any(part[0] == "_" and "=" not in part for part in name.parts)
        with reading_path(path):
            if names_a_table(path) and not is_private and path.stat().st_size:
                tables.append(path)
            elif names_a_table(path) or not is_private:
                others.append(path)
    if not tables:
        raise FileError(f"Cannot read {str(folder)!r}: it holds no .parquet, .csv or .tsv file.")
    names = [path.name for path in others]
    return tables, [f"Other files in the folder are left out: {listed(names)}."] if names else []


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """The files that are not hidden, through links, and each folder once."""
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    _refuse_versioned(folder)
    with reading_path(folder):
        entries = [(path.is_symlink(), path, path.is_dir()) for path in folder.iterdir()]
    for _, path, is_folder in sorted(entries):
        if not path.name.startswith("."):
            yield from _walk(path, visited) if is_folder else [path]


def _refuse_versioned(folder: Path) -> None:
    """Such a table keeps the files of its earlier versions, and only its log tells them apart."""
    for pattern, (kind, advice) in _VERSIONED.items():
        with reading_path(folder):
            is_versioned = any(folder.glob(pattern))
        if is_versioned:
            raise FileError(
                f"{str(folder)!r} is {kind} table, whose files also hold deleted and replaced "
                f"rows. Export its current rows{advice}."
            )


def keys_of(name: PurePath) -> dict[str, str | None]:
    """Columns from folders' names, as text. Polars would take code=007 for the number 7."""
    pairs = (part.partition("=") for part in name.parent.parts if "=" in part[1:])
    return {unquote(key): None if text == _NULL_KEY else unquote(text) for key, _, text in pairs}
