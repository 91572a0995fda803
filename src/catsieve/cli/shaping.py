"""The options with which an analyst shapes bins."""

import csv
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import catsieve
from catsieve.cli.options import Table, refuse_to_overwrite
from catsieve.errors import OptionError

POINTS = "NAME=VALUE,..."

Event = Annotated[str | None, Option(help="The class that is the event, such as bad.")]
Special = Annotated[list[str] | None, Option(metavar=POINTS, help="Values that get a bin each.")]
Monotone = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=WAY",
        help="Whether the event's rate goes up or down along a column, or either way (auto). "
        "Just auto is for all columns.",
    ),
]
GivenBins = Annotated[
    Path | None, Option(metavar="FILE", help="Keep the bins of this saved binning or model.")
]


def directions(table: Table, typed: list[str] | None) -> Any:
    """The value of `monotone`."""
    if not typed or typed == ["auto"]:
        return "auto" if typed else None
    if wrong := [text for text in typed if "=" not in text]:
        raise OptionError(f"Write --monotone like income=down, or once as auto; not {wrong[0]!r}.")
    return {table.name(name): way for name, _, way in (text.rpartition("=") for text in typed)}


def merges(table: Table, typed: list[str] | None) -> dict[Any, list[list[Any]]]:
    """The value of `merge`. Beside (missing), a lone number or date stands for its bin."""
    found: dict[Any, list[list[Any]]] = {}
    for text in typed or ():
        name, _, levels = text.partition("=")
        if not levels:
            raise OptionError(f"Write --merge like job=a,b,(missing), not {text!r}.")
        labels = next(csv.reader([levels], skipinitialspace=True))
        group: list[Any] = [None if one == "(missing)" else one for one in labels]
        if len(group) == 2 and None in group:
            with suppress(ValueError):
                group = [one and _point(one) for one in group]
        found.setdefault(table.name(name), []).append(group)
    return found


def given_bins(path: Path | None, *outputs: Path | None) -> Any:
    """The bins in a saved model."""
    if path is None:
        return None
    for output in filter(None, outputs):
        refuse_to_overwrite(path, output)
    model = catsieve.load(path)
    return getattr(model, "binning", model)


def points(table: Table, typed: list[str] | None) -> dict[str | None, list[float | datetime]]:
    """Numbers or dates by column."""
    found: dict[str | None, list[float | datetime]] = {}
    for text in typed or ():
        name, _, values = text.rpartition("=")
        try:
            found.setdefault(table.name(name), []).extend(map(_point, values.split(",")))
        except ValueError:
            example = "age=30,50 or day=2024-01-31"
            raise OptionError(f"Write values like {example}, not {text!r}.") from None
    return found


def _point(text: str) -> float | datetime:
    try:
        return float(text)
    except ValueError:
        return datetime.fromisoformat(text)
