"""The commands that fit a model or bins."""

from pathlib import Path
from typing import Unpack

from typer import Typer

import catsieve
from catsieve.api.options import DiscretizeOptions, ScorecardOptions, SegmentsOptions, SelectOptions
from catsieve.cli.options import Save, Target, with_options
from catsieve.cli.tables import Output, Table

commands = Typer()


@commands.command()
@with_options
def select(
    table: Table,
    output: Output,
    target: Target,
    save: Save = None,
    **options: Unpack[SelectOptions],
) -> None:
    """Find the few columns that explain a target, and how well they will on new data."""
    _deliver(catsieve.select(table.data, table.names(target), **options), output, save)


@commands.command()
@with_options
def scorecard(
    table: Table,
    output: Output,
    target: Target,
    save: Save = None,
    **options: Unpack[ScorecardOptions],
) -> None:
    """Choose a few columns, bin them, and give each bin whole points."""
    _deliver(catsieve.scorecard(table.data, table.names(target), **options), output, save)


@commands.command()
@with_options
def segments(
    table: Table,
    output: Output,
    target: Target,
    save: Save = None,
    **options: Unpack[SegmentsOptions],
) -> None:
    """Split all rows into a few groups that differ in a target, each given by a short rule."""
    _deliver(catsieve.segments(table.data, table.names(target), **options), output, save)


@commands.command()
@with_options
def discretize(
    table: Table,
    output: Output,
    target: Target,
    save: Save = None,
    **options: Unpack[DiscretizeOptions],
) -> None:
    """Cut numbers and group levels to best explain a target."""
    _deliver(catsieve.discretize(table.data, table.names(target), **options), output, save)


def _deliver(
    found: "catsieve.Profile | catsieve.Segments | catsieve.Discretization",
    output: Output,
    save: Path | None,
) -> None:
    output.show(found)
    if save is not None:
        found.save(save)
