"""How the options that are not plain numbers or choices are written on a command line."""

import csv
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import catsieve
from catsieve.cli.tables import Table
from catsieve.errors import OptionError


@dataclass(frozen=True)
class Form:
    """One way to write an option.

    Attributes:
        kind: What Typer collects: a text, the texts of a repeated option, or a path.
        metavar: What stands for that in `--help`.
        read: From the table and what was typed to the value for the public function.
        hint: What to add to the option's help.
    """

    kind: Any
    metavar: str
    read: Callable[[Table, Any], Any]
    hint: str = ""


def _names_or_all(table: Table, typed: list[str]) -> Any:
    return "all" if typed == ["all"] else table.names(typed)


def _orders(table: Table, typed: list[str]) -> dict[Any, list[str] | None]:
    orders: dict[Any, list[str] | None] = {}
    for text in typed:
        name, _, levels = text.partition("=")
        if levels and table.name(text) not in table.header:
            # As in a CSV file, quotes keep a comma inside a level.
            orders[table.name(name)] = next(csv.reader([levels], skipinitialspace=True))
        else:
            orders |= dict.fromkeys(table.names([text]) or ())
    return orders


def _class_weights(_: Table, text: str) -> Any:
    """A scheme's name, or a mapping from "CLASS=WEIGHT,..."."""
    if "=" not in text:
        return text
    try:
        pairs = (pair.rpartition("=") for pair in text.split(","))
        return {name: float(weight) for name, _, weight in pairs}
    except ValueError:
        raise OptionError(f"Write class weights like yes=3,no=1, not {text!r}.") from None


def _base(_: Table, text: str) -> tuple[float, float]:
    try:
        score, odds = map(float, text.split(","))
    except ValueError:
        raise OptionError(f"Write --base like 600,50, not {text!r}.") from None
    return score, odds


def _costs(table: Table, typed: list[str]) -> dict[str | None, float]:
    """A comma inside a column's name is kept if that column has an option to itself."""
    split = [[one] if one.rpartition("=")[0] in table.data else one.split(",") for one in typed]
    pairs = [pair.rpartition("=") for part in split for pair in part]
    try:
        return {table.name(name): float(cost) for name, _, cost in pairs}
    except ValueError:
        raise OptionError(f"Write costs like age=1,scan=250, not {','.join(typed)!r}.") from None


def _directions(table: Table, typed: list[str]) -> Any:
    """The value of `monotone`."""
    if typed == ["auto"]:
        return "auto"
    if wrong := [text for text in typed if "=" not in text]:
        raise OptionError(f"Write --monotone like income=down, or once as auto; not {wrong[0]!r}.")
    return {table.name(name): way for name, _, way in (text.rpartition("=") for text in typed)}


def _merges(table: Table, typed: list[str]) -> dict[Any, list[list[Any]]]:
    """The value of `merge`. Beside (missing), a lone number or date stands for its bin."""
    found: dict[Any, list[list[Any]]] = {}
    for text in typed:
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


def _bins(_: Table, path: Path) -> Any:
    model = catsieve.load(path)
    return model if isinstance(model, catsieve.Discretization) else model.binning


def _points(table: Table, typed: list[str]) -> dict[str | None, list[float | datetime]]:
    """Numbers or dates by column."""
    found: dict[str | None, list[float | datetime]] = {}
    for text in typed:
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


NAMES_HINT = "Repeat the option, or separate names by commas."

FORMS = {
    "name": Form(str, "NAME", Table.name),
    "names": Form(list[str], "NAMES", Table.names, NAMES_HINT),
    "names or all": Form(list[str], "NAMES", _names_or_all, NAMES_HINT),
    "orders": Form(list[str], "NAME=LEVELS", _orders, "Write health=Poor,Fair,Good."),
    "class": Form(str, "CLASS", lambda _, text: text),
    "classes": Form(list[str], "CLASS", lambda _, texts: texts, "Repeat the option for several."),
    "class weights": Form(str, "SCHEME", _class_weights, "Write weights as yes=3,no=1."),
    "base": Form(str, "SCORE,ODDS", _base),
    "costs": Form(list[str], "NAME=COST,...", _costs),
    "directions": Form(list[str], "NAME=WAY", _directions),
    "merges": Form(
        list[str], "NAME=LEVELS", _merges, "Write job=a,b,(missing), with (missing) for None."
    ),
    "points": Form(list[str], "NAME=VALUE,...", _points),
    "bins": Form(Path, "FILE", _bins, "Name the file that --save wrote."),
}
