"""`catsieve segments`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import catsieve
from catsieve.cli.options import Output, Sampling, Table, Target, with_shared_options

commands = Typer()


@commands.command()
@with_shared_options
def segments(
    table: Table,
    sampling: Sampling,
    output: Output,
    target: Target,
    max_segments: Annotated[int, Option(help="Make at most this many segments.")] = 8,
    of: Annotated[
        list[str] | None,
        Option(metavar="CLASS", help="A class to look for. Repeat the option to join several."),
    ] = None,
    seed: Annotated[int, Option(help="For the choice of held-out rows.")] = 0,
    save: Annotated[Path | None, Option(help="Save the model here, as JSON.")] = None,
) -> None:
    """Split all rows into a few groups that differ in a target, each given by a short rule."""
    found = catsieve.segments(
        table.data,
        table.names(target),
        max_segments=max_segments,
        of=of or None,
        seed=seed,
        **sampling.keywords(table),
    )
    output.show(found)
    if save is not None:
        found.save(save)
