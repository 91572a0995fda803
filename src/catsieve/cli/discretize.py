"""`catsieve discretize`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer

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
from catsieve.cli.shaping import POINTS, Event, Monotone, Special, directions, merges, points

commands = Typer()


@commands.command()
@with_shared_options
def discretize(
    table: Table,
    sampling: Sampling,
    output: Output,
    target: Target,
    given: Annotated[list[str] | None, names_option("Bin for what is added to these.")] = None,
    max_bins: Annotated[int, Option(help="The most bins. The data decide how many.")] = 5,
    bins: Annotated[int | None, Option(help="Exactly this many bins.")] = None,
    search: Annotated[Literal["optimal", "greedy"], Option(help="How to find cuts.")] = "optimal",
    measure: Annotated[
        Literal["tau", "lambda", "entropy"] | None,
        Option(help="What the cuts maximise; by default, tau, or entropy for a rare class."),
    ] = None,
    class_weights: ClassWeights = "gk",
    forward: Annotated[
        bool, Option("--forward", help="Bin each column given those before it.")
    ] = False,
    max_features: Annotated[int | None, Option(help="The most columns, with --forward.")] = None,
    cuts: Annotated[list[str] | None, Option(metavar=POINTS, help="Cuts set by hand.")] = None,
    special: Special = None,
    merge: Annotated[
        list[str] | None,
        Option(metavar="NAME=LEVELS", help="A group set by hand, as in job=a,b,(missing)."),
    ] = None,
    monotone: Monotone = None,
    event: Event = None,
    min_bin_share: Annotated[float, Option(help="The smallest share of rows in a bin.")] = 0.0,
    save: Annotated[Path | None, Option(help="Save the bins here, as JSON.")] = None,
) -> None:
    """Cut numbers and group levels to best explain a target."""
    binning = catsieve.discretize(
        table.data,
        table.names(target),
        given=table.names(given),
        max_bins=max_bins,
        bins=bins,
        search=search,
        measure=measure,
        class_weights=parse_class_weights(class_weights),
        forward=forward,
        max_features=max_features,
        cuts=points(table, cuts),
        special=points(table, special),
        merge=merges(table, merge),
        monotone=directions(table, monotone),
        event=event,
        min_bin_share=min_bin_share,
        **sampling.keywords(table),
    )
    output.show(binning)
    if save is not None:
        binning.save(save)
