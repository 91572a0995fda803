"""The `reduct` and `redundancy` commands."""

from typing import Annotated, Literal

import typer
from typer import Option

import catsieve
from catsieve.cli.options import (
    Output,
    Table,
    names_option,
    parse_class_weights,
    with_shared_options,
)
from catsieve.errors import OptionError

commands = typer.Typer()

_DEFAULT_LIMIT = 1000


@commands.command()
@with_shared_options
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
    costs: Annotated[
        list[str] | None,
        Option(metavar="NAME=COST,...", help="With --smallest, the cost of each column."),
    ] = None,
    time_limit: Annotated[
        float | None, Option(help="With --smallest or --all, the seconds to search for.")
    ] = None,
    start: Annotated[list[str] | None, names_option("An earlier reduct, to mend.")] = None,
    keep: Annotated[float, Option(help="The share of the association to keep.")] = 1.0,
    criterion: Annotated[
        Literal["entropy", "tau", "ep"] | None,
        Option(help="What ranks the columns; by default, entropy."),
    ] = None,
    class_weights: Annotated[
        str | None, Option(help="For tau: gk, equal, inverse, or CLASS=WEIGHT,...")
    ] = None,
    every: Annotated[bool, Option("--all", help="List every reduct.")] = False,
    limit: Annotated[
        int | None, Option(help=f"With --all, the most to list; by default, {_DEFAULT_LIMIT}.")
    ] = None,
    max_size: Annotated[int | None, Option(help="With --all, the most columns in one.")] = None,
) -> None:
    """Find columns that lose nothing, and which of them cannot be dropped."""
    from catsieve.api.reducing import reducts as reduction

    for_one = [costs, start, criterion, class_weights]
    if every and (smallest or keep != 1 or any(option is not None for option in for_one)):
        raise OptionError(
            "--all lists exact reducts, so it takes none of --smallest, --costs, --start, "
            "--keep, --criterion and --class-weights. To list only small ones, use --max-size."
        )
    if not every and (limit is not None or max_size is not None):
        raise OptionError("--limit and --max-size are for a list of reducts. Add --all.")
    targets, keywords = table.names(target), table.keywords()
    if every:
        most = _DEFAULT_LIMIT if limit is None else limit
        output.show(
            reduction.list_reducts(table.data, targets, most, max_size, time_limit, **keywords)
        )
        return
    found = reduction.reduct(
        table.data,
        targets,
        smallest,
        criterion=criterion,
        class_weights=None if class_weights is None else parse_class_weights(class_weights),
        keep=keep,
        costs=None if costs is None else _parse_costs(costs, table),
        time_limit=time_limit,
        start=table.names(start),
        **keywords,
    )
    output.show(found)


@commands.command()
@with_shared_options
def redundancy(
    table: Table,
    output: Output,
    min_tau: Annotated[
        float, Option(help="How much of a column its stand-ins must explain.")
    ] = 0.9,
) -> None:
    """Find columns that others stand in for, and a set that can be dropped together."""
    output.show(catsieve.redundancy(table.data, min_tau=min_tau, **table.keywords()))


def _parse_costs(typed: list[str], table: Table) -> dict[str | None, float]:
    """A comma inside a column's name is kept if that column has an option to itself."""
    split = [[one] if one.rpartition("=")[0] in table.data else one.split(",") for one in typed]
    pairs = [pair.rpartition("=") for part in split for pair in part]
    try:
        return {table.name(name): float(cost) for name, _, cost in pairs}
    except ValueError:
        raise OptionError(f"Write costs like age=1,scan=250, not {','.join(typed)!r}.") from None
