"""The commands that measure association."""

from typing import Annotated, Unpack

import typer
from typer import Option

import catsieve
from catsieve.api.options import AssociateOptions, DesignOptions, EquivalenceOptions, RankOptions
from catsieve.cli.options import Target, names_option, with_options
from catsieve.cli.tables import Output, Table
from catsieve.errors import OptionError

commands = typer.Typer()


@commands.command()
@with_options
def associate(
    table: Table,
    output: Output,
    target: Annotated[
        list[str] | None, names_option("The column to explain.", "--target", "-t")
    ] = None,
    by: Annotated[list[str] | None, names_option("The predictors, read jointly.")] = None,
    crosstab: Annotated[
        bool, Option("--crosstab", help="FILE holds counts: levels down, classes across.")
    ] = False,
    subset: Annotated[
        list[str] | None, names_option("Bootstrap the share of tau that these predictors retain.")
    ] = None,
    **options: Unpack[AssociateOptions],
) -> None:
    """Measure how well some columns together explain a target."""
    if crosstab == bool(target):
        raise OptionError("Give either --target, or --crosstab for a ready table of counts.")
    association = catsieve.associate(table.data, table.names(target), table.names(by), **options)
    output.show(association.retained(table.names(subset)) if subset else association)


@commands.command()
@with_options
def rank(
    table: Table,
    output: Output,
    target: Target,
    given: Annotated[list[str] | None, names_option("Score what each adds to these.")] = None,
    **options: Unpack[RankOptions],
) -> None:
    """Order the columns by how well each explains a target."""
    ranking = catsieve.rank(table.data, table.names(target), table.names(given), **options)
    output.show(ranking)


@commands.command()
@with_options
def pairwise(
    table: Table,
    output: Output,
    measure: Annotated[
        str,
        Option(
            help="One of tau_adjusted, tau, lambda, theil_u, mutual_information, rho, cramers_v."
        ),
    ] = "tau_adjusted",
    **options: Unpack[DesignOptions],
) -> None:
    """Measure how well each column explains each other."""
    output.show(catsieve.pairwise(table.data, measure, **options))


@commands.command()
@with_options
def equivalence(
    table: Table,
    output: Output,
    target: Target,
    a: Annotated[list[str], names_option("One predictor.", "--a", "-a")],
    b: Annotated[list[str], names_option("The other.", "--b", "-b")],
    **options: Unpack[EquivalenceOptions],
) -> None:
    """Say in which senses two predictors of a target are equivalent."""
    relations = catsieve.equivalence(
        table.data, table.names(target), table.names(a), table.names(b), **options
    )
    output.show(relations)
