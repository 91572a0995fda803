"""The commands that measure association."""

from typing import Annotated

import typer
from typer import Option

import catsieve
from catsieve.cli.options import (
    ClassWeights,
    Output,
    Sampling,
    Table,
    Target,
    names_option,
    parse_class_weights,
    with_shared_options,
)
from catsieve.errors import OptionError

commands = typer.Typer()

_DIRECTED = "tau_adjusted, tau, lambda, theil_u, mutual_information"


@commands.command()
@with_shared_options
def associate(
    table: Table,
    sampling: Sampling,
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
    class_weights: ClassWeights = "gk",
) -> None:
    """Measure how well some columns together explain a target."""
    if crosstab == bool(target):
        raise OptionError("Give either --target, or --crosstab for a ready table of counts.")
    association = catsieve.associate(
        table.data,
        table.names(target),
        table.names(by),
        class_weights=parse_class_weights(class_weights),
        **sampling.keywords(table),
    )
    output.show(association.retained(table.names(subset)) if subset else association)


@commands.command()
@with_shared_options
def rank(
    table: Table,
    sampling: Sampling,
    output: Output,
    target: Target,
    given: Annotated[list[str] | None, names_option("Score what each adds to these.")] = None,
    measure: Annotated[str, Option(help=f"One of {_DIRECTED}, iv.")] = "tau_adjusted",
    class_weights: ClassWeights = "gk",
) -> None:
    """Order the columns by how well each explains a target."""
    ranking = catsieve.rank(
        table.data,
        table.names(target),
        table.names(given),
        measure=measure,
        class_weights=parse_class_weights(class_weights),
        **sampling.keywords(table),
    )
    output.show(ranking)


@commands.command()
@with_shared_options
def pairwise(
    table: Table,
    sampling: Sampling,
    output: Output,
    measure: Annotated[str, Option(help=f"One of {_DIRECTED}, rho, cramers_v.")] = "tau_adjusted",
) -> None:
    """Measure how well each column explains each other."""
    output.show(catsieve.pairwise(table.data, measure, **sampling.keywords(table)))


@commands.command()
@with_shared_options
def equivalence(
    table: Table,
    output: Output,
    target: Target,
    a: Annotated[list[str], names_option("One predictor.", "--a", "-a")],
    b: Annotated[list[str], names_option("The other.", "--b", "-b")],
    class_weights: ClassWeights = "gk",
) -> None:
    """Say in which senses two predictors of a target are equivalent."""
    relations = catsieve.equivalence(
        table.data,
        table.names(target),
        table.names(a),
        table.names(b),
        class_weights=parse_class_weights(class_weights),
        **table.keywords(),
    )
    output.show(relations)
