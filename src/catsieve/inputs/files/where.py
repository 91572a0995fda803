"""A condition on rows, in Polars' SQL."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import polars as pl

from catsieve.errors import OptionError
from catsieve.inputs.files.options import option

_ROW = "catsieve row"


@dataclass(frozen=True)
class Where:
    """Chooses among the rows of any batch."""

    condition: str

    def __post_init__(self) -> None:
        from sqlglot import ErrorLevel, errors, exp, parse_one

        with suppress(errors.SqlglotError):  # Polars will say what is wrong
            tree = parse_one(self.condition, error_level=ErrorLevel.IGNORE)
            if other := tree.find(exp.AggFunc, exp.Window, exp.Select):  # it would see one batch
                raise OptionError(
                    f"{option('where')} judges each row by itself, so it cannot use "
                    f"{other.sql()!r}. Put that value in its place."
                )

    @property
    def names(self) -> list[str]:
        """The columns that it reads."""
        with self._explained():
            return list(dict.fromkeys(pl.sql_expr(self.condition).meta.root_names()))

    def rows(self, table: pl.DataFrame) -> pl.Series:
        """The positions of the rows that meet it."""
        labels = pl.selectors.categorical() | pl.selectors.enum()
        numbered = table.with_columns(labels.cast(pl.String)).with_row_index(_ROW)
        with self._explained():  # only a whole query knows the types, so as to read '2024-01-31'
            return numbered.sql(
                f'SELECT "{_ROW}" FROM self WHERE (\n{self.condition}\n)'
            ).to_series()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0][:200]
            raise OptionError(
                f"{option('where')} cannot use {self.condition!r} ({cause}). Write it like "
                """job = 'cook' AND "Net pay" >= 20."""
            ) from error
