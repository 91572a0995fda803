"""`catsieve sql`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import catsieve
from catsieve.cli.running import printing

commands = Typer()

Dialect = Literal["duckdb", "sqlite", "postgres", "spark", "bigquery", "snowflake"]


@commands.command()
def sql(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file that --save wrote.")],
    table: Annotated[str, Option(help="The table to read, such as sales.orders.")] = "data",
    dialect: Annotated[Dialect, Option(help="The engine that will run the query.")] = "duckdb",
    bins: Annotated[bool, Option("--bins", help="Give each bin beside the prediction.")] = False,
    woe: Annotated[bool, Option("--woe", help="Give the bins' weights of evidence.")] = False,
) -> None:
    """Print a saved model as a query for its predictions, or for its bins."""
    loaded = catsieve.load(model)
    if isinstance(loaded, catsieve.Discretization):
        query = loaded.to_sql(table, dialect=dialect, woe=woe)
    elif woe:
        query = loaded.binning.to_sql(table, dialect=dialect, woe=True)
    else:
        query = loaded.to_sql(table, dialect=dialect, bins=bins)
    with printing():  # engines read UTF-8, whatever the console shows
        sys.stdout.buffer.write(f"{query}\n".encode())
