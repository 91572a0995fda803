"""`catsieve scorecard`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import catsieve
from catsieve.cli.options import Output, Sampling, Table, Target, names_option, with_shared_options
from catsieve.cli.shaping import Event, GivenBins, Monotone, Special, directions, given_bins, points
from catsieve.errors import OptionError

commands = Typer()


@commands.command()
@with_shared_options
def scorecard(
    table: Table,
    sampling: Sampling,
    output: Output,
    target: Target,
    event: Event = None,
    pdo: Annotated[float, Option(help="The points that double the odds against the event.")] = 20,
    base: Annotated[
        str, Option(metavar="SCORE,ODDS", help="A score, and the odds against the event there.")
    ] = "600,50",
    monotone: Monotone = None,
    no_monotone: Annotated[
        bool, Option("--no-monotone", help="Let points rise and fall freely.")
    ] = False,
    binning: GivenBins = None,
    special: Special = None,
    max_bins: Annotated[int, Option(help="The most bins of a column.")] = 10,
    min_events: Annotated[int, Option(help="The fewest events in a bin.")] = 5,
    max_features: Annotated[int | None, Option(help="Choose at most this many columns.")] = None,
    keep: Annotated[list[str] | None, names_option("Always include these columns.")] = None,
    time: Annotated[str | None, Option(help="Check on the later rows by this column.")] = None,
    no_time: Annotated[bool, Option("--no-time", help="Never check on the later rows.")] = False,
    seed: Annotated[int, Option(help="For the choice of held-out rows.")] = 0,
    save: Annotated[Path | None, Option(help="Save the scorecard here, as JSON.")] = None,
) -> None:
    """Choose a few columns, bin them, and give each bin whole points."""
    try:
        score, odds = map(float, base.split(","))
    except ValueError:
        raise OptionError(f"Write --base like 600,50, not {base!r}.") from None
    if no_monotone and monotone:
        raise OptionError("Give --monotone or --no-monotone, not both.")
    card = catsieve.scorecard(
        table.data,
        table.names(target),
        event=event,
        pdo=pdo,
        base=(score, odds),
        monotone=False if no_monotone else directions(table, monotone),
        binning=given_bins(binning, output.report, save),
        special=points(table, special),
        max_bins=max_bins,
        min_events=min_events,
        max_features=max_features,
        keep=table.names(keep),
        time=False if no_time and time is None else table.name(time),
        seed=seed,
        **sampling.keywords(table),
    )
    output.show(card)
    if save is not None:
        card.save(save)
