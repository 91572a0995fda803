"""The `reduct` and `redundancy` commands."""

from typing import Annotated, Unpack

import typer
from typer import Option

import catsieve
from catsieve.api.options import ReductOptions, RedundancyOptions, of_table
from catsieve.cli.options import names_option, with_options
from catsieve.cli.tables import Output, Table
from catsieve.errors import OptionError

commands = typer.Typer()

_DEFAULT_LIMIT = 1000


@commands.command()
@with_options
def reduct(
    table: Table,
    output: Output,
    target: Annotated[
        list[str] | None,
        names_option("The column to explain; without one, find a key.", "--target", "-t"),
    ] = None,
    smallest: Annotated[
        bool, Option("--smallest", help="Find a reduct of least size or cost, with proof.")
    ] = False,
    every: Annotated[
        bool, Option("--all", help="List every reduct, within any --time-limit.")
    ] = False,
    limit: Annotated[
        int | None, Option(help=f"With --all, the most to list; by default, {_DEFAULT_LIMIT}.")
    ] = None,
    max_size: Annotated[int | None, Option(help="With --all, the most columns in one.")] = None,
    **options: Unpack[ReductOptions],
) -> None:
    """Find columns that lose nothing, and which of them cannot be dropped."""
    from catsieve.api.reducing.reducts import list_reducts

    for_one = [options["costs"], options["start"], options["criterion"], options["class_weights"]]
    if every and (smallest or options["keep"] != 1 or any(one is not None for one in for_one)):
        raise OptionError(
            "--all lists exact reducts, so it takes none of --smallest, --costs, --start, "
            "--keep, --criterion and --class-weights. To list only small ones, use --max-size."
        )
    if not every and (limit is not None or max_size is not None):
        raise OptionError("--limit and --max-size are for a list of reducts. Add --all.")
    data, targets = table.data, table.names(target)
    if every:
        most, seconds = _DEFAULT_LIMIT if limit is None else limit, options["time_limit"]
        output.show(list_reducts(data, targets, most, max_size, seconds, **of_table(options)))
    else:
        output.show(catsieve.reduct(data, targets, smallest, **options))


@commands.command()
@with_options
def redundancy(table: Table, output: Output, **options: Unpack[RedundancyOptions]) -> None:
    """Find columns that others stand in for, and a set that can be dropped together."""
    output.show(catsieve.redundancy(table.data, **options))
