"""Writing a table to CSV or Parquet, a batch at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl

from catsieve.errors import FileError
from catsieve.inputs.text import spellings

_TEXT = (pl.String, pl.Categorical, pl.Enum)


def write_parquet(batches: Iterable[pl.DataFrame], path: Path) -> None:
    """Polars cannot append to a file, so the batches wait on disk and are then streamed to one."""
    with TemporaryDirectory(prefix=".catsieve-", dir=path.parent) as folder:
        parts = []
        for number, batch in enumerate(batches):
            parts.append(Path(folder) / f"{number}.parquet")
            with _as_os_error():
                batch.write_parquet(parts[-1], compression="lz4", statistics=False)
        with path.open("wb") as stream, _as_os_error():
            pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(stream)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Polars reports a full disk as an error of its own."""
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise OSError(str(error).partition("\n")[0]) from error


def write_csv(
    batches: Iterable[pl.DataFrame], stream: BinaryIO, separator: str, *, verbatim: bool
) -> int:
    """Write UTF-8. Unless `verbatim`, mark formulas as text, and return how many there were."""
    marked = 0
    for number, batch in enumerate(batches):
        _require_flat(batch)
        header = [pl.DataFrame([batch.columns], orient="row")] if number == 0 else []
        for table in (*header, batch):
            if not verbatim:
                table, formulas = _with_formulas_marked(table)
                marked += formulas
            stream.write(table.write_csv(include_header=False, separator=separator).encode())
    return marked


def _require_flat(table: pl.DataFrame) -> None:
    for name, kind in table.schema.items():
        if kind.is_nested() or kind in (pl.Binary, pl.Duration, pl.Object):
            raise FileError(f"CSV cannot hold column {name!r}, of type {kind}. Write Parquet.")


def _with_formulas_marked(table: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Put an apostrophe, the spreadsheets' sign for text, before each cell that one would run."""
    columns, marked = [], 0
    for at, named in enumerate(table):
        column = named.alias(str(at))  # Polars reads a name such as ^a$ as a pattern
        if column.dtype in _TEXT:
            column = column.cast(pl.String)
            suspects = column.str.contains(r"^\s*[-+=@].").arg_true()
            formulas = suspects.filter(spellings.convert(column.gather(suspects), _is_formula))
            if len(formulas):
                column = column.clone().scatter(formulas, "'" + column.gather(formulas))
                marked += len(formulas)
        columns.append(column)
    return pl.DataFrame(columns), marked


def _is_formula(text: pl.Expr) -> pl.Expr:
    """Of cells that start like one. Signed numbers, phone numbers and dashes call nothing."""
    figures = text.str.contains(r"^\s*[-+][-0-9 .,:/()]*$") | spellings.is_missing(text)
    return ~(figures | spellings.is_number(text, ".") | spellings.is_number(text, ","))
