"""The files of a folder that make up its table."""

from pathlib import Path, PurePath
from urllib.parse import unquote

from catsieve.errors import FileError
from catsieve.inputs.files.content import listed
from catsieve.inputs.files.options import names_a_table

_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"


def files_in(folder: Path) -> tuple[list[Path], list[str]]:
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


def keys_of(name: PurePath) -> dict[str, str | None]:
    """Columns from folders' names, as text. Polars would take code=007 for the number 7."""
    pairs = (part.partition("=") for part in name.parent.parts if "=" in part[1:])
    return {unquote(key): None if text == _NULL_KEY else unquote(text) for key, _, text in pairs}
