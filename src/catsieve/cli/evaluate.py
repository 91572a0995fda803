"""`catsieve evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import catsieve
from catsieve.cli.options import with_options
from catsieve.cli.tables import Input, Output, refuse_to_overwrite
from catsieve.errors import OptionError

commands = Typer()


@commands.command()
@with_options
def evaluate(
    model: Annotated[
        Path, Argument(metavar="MODEL", help="A saved profile, scorecard or segments.")
    ],
    table: Input,
    output: Output,
    target: Annotated[
        list[str] | None, Option("--target", "-t", help="The target, if it has another name here.")
    ] = None,
    by: Annotated[str | None, Option(help="Also give the figures by this column.")] = None,
    period: Annotated[
        Literal["day", "week", "month", "quarter", "year"] | None,
        Option(help="How to gather the dates of --by. By default, by month."),
    ] = None,
    weights: Annotated[str | None, Option(help="A column of sampling weights.")] = None,
    counts: Annotated[str | None, Option(help="A column that counts repeated rows.")] = None,
) -> None:
    """Check that a saved model still holds on new rows, with or without their target."""
    if output.report:
        refuse_to_overwrite(model, output.report)
    if isinstance(loaded := catsieve.load(model), catsieve.Discretization):
        raise OptionError(
            f"{str(model)!r} holds only bins, so it cannot be evaluated. "
            "Pass a profile, a scorecard or segments."
        )
    options = {"by": by, "weights": weights, "counts": counts}
    output.show(loaded.evaluate(table.data, target or None, period=period, **options))
