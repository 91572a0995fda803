"""`catsieve select`."""

from pathlib import Path
from typing import Annotated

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
from catsieve.cli.shaping import Event, GivenBins, Monotone, Special, directions, given_bins, points

commands = Typer()


@commands.command()
@with_shared_options
def select(
    table: Table,
    sampling: Sampling,
    output: Output,
    target: Target,
    max_features: Annotated[int | None, Option(help="Choose at most this many columns.")] = None,
    k: Annotated[int | None, Option("--k", "-k", help="Choose exactly this many.")] = None,
    keep: Annotated[list[str] | None, names_option("Always include these columns.")] = None,
    class_weights: ClassWeights = "gk",
    time: Annotated[
        str | None, Option(help="A column of dates or numbers. Check on the later rows.")
    ] = None,
    no_time: Annotated[
        bool, Option("--no-time", help="Do not check a chosen date on the later rows.")
    ] = False,
    pair_columns: Annotated[int, Option(help="Try all pairs of this many columns.")] = 128,
    interactions: Annotated[bool, Option(help="Whether columns may act together.")] = True,
    binning: GivenBins = None,
    special: Special = None,
    monotone: Monotone = None,
    event: Event = None,
    seed: Annotated[int, Option(help="For the choice of held-out rows.")] = 0,
    save: Annotated[Path | None, Option(help="Save the model here, as JSON.")] = None,
) -> None:
    """Find the few columns that explain a target, and how well they will on new data."""
    profile = catsieve.select(
        table.data,
        table.names(target),
        max_features=max_features,
        k=k,
        keep=table.names(keep),
        class_weights=parse_class_weights(class_weights),
        time=False if no_time and time is None else table.name(time),
        pair_columns=pair_columns,
        interactions=interactions,
        binning=given_bins(binning, output.report, save),
        special=points(table, special),
        monotone=directions(table, monotone),
        event=event,
        seed=seed,
        **sampling.keywords(table),
    )
    output.show(profile)
    if save is not None:
        profile.save(save)
