"""The options that commands share, declared once."""

from __future__ import annotations

import csv
import functools
import inspect
import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_type_hints

from typer import Argument, Option

from catsieve.cli.running import printing
from catsieve.errors import FileError, OptionError

if TYPE_CHECKING:
    from catsieve.api.result import Result
    from catsieve.inputs.batches import Batches
    from catsieve.runtime.workers import Workers

_NAMES = "Repeat the option, or separate names by commas."


def names_option(purpose: str, *flags: str) -> Any:
    """An option that takes column names."""
    return Option(*flags, metavar="NAMES", help=f"{purpose} {_NAMES}", show_default=False)


Target = Annotated[list[str], names_option("The column to explain.", "--target", "-t")]
ClassWeights = Annotated[
    str, Option(help="How much each class counts: gk, equal, inverse, or CLASS=WEIGHT,...")
]


@dataclass(frozen=True)
class Input:
    """The file, and how to read it."""

    file: Annotated[
        str, Argument(metavar="FILE", help="A file, a folder, a database, or - for standard input.")
    ]
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None
    separator: Annotated[str | None, Option(help="The character between fields.")] = None
    decimal: Annotated[Literal[".", ","] | None, Option(help="The decimal mark.")] = None
    encoding: Annotated[str | None, Option(help="The text encoding, if not UTF-8.")] = None
    header_row: Annotated[int | None, Option(help="The row that holds the names.")] = None
    dates: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="How to read 01/02/2024.")
    ] = None
    data_row: Annotated[int | None, Option(help="The row on which the data start.")] = None
    table: Annotated[str | None, Option(help="A table or view of a database.")] = None
    query: Annotated[str | None, Option(help="A SELECT for a database to run.")] = None
    where: Annotated[str | None, Option(help="Use the rows that meet this, in SQL.")] = None

    @property
    def data(self) -> Any:
        """What to pass to a public function as its data."""
        from catsieve.inputs.files.options import File

        return File(*(getattr(self, one.name) for one in fields(Input)))

    def refuse_to_overwrite(self, *outputs: Path | None) -> None:
        """Stop if an output would replace the file, or another output."""
        paths = [output.expanduser() for output in outputs if output]
        for at, path in enumerate(paths):
            refuse_to_overwrite(self.file, path)
            is_device = os.path.exists(path) and not path.is_file()  # noqa: PTH110 (never raises)
            if path.resolve() in map(Path.resolve, paths[:at]) and not is_device:
                raise FileError(f"{str(path)!r} is named for two outputs. Give each its own path.")


def refuse_to_overwrite(source: str | Path, output: Path) -> None:
    """Stop if an output would replace a file that is read, or a table in a folder that is."""
    path = Path(source).expanduser()
    if source != "-" and os.path.isdir(path):  # noqa: PTH112 (never raises)
        from catsieve.inputs.files.options import names_a_table

        if names_a_table(output) and output.resolve().is_relative_to(path.resolve()):
            raise FileError(f"{str(output)!r} is in the input folder. Write to another path.")
    try:
        status = os.fstat(sys.stdin.fileno()) if source == "-" else path.stat()
    except OSError:  # reading it will say what is wrong
        return
    if os.path.isfile(output) and os.path.samestat(status, output.stat()):  # noqa: PTH113
        raise FileError(f"{str(output)!r} is the input. Write to another path.")


@dataclass(frozen=True)
class Table(Input):
    """The file, and the keywords that every public function takes."""

    columns: Annotated[list[str] | None, names_option("Use only these columns.")] = None
    exclude: Annotated[list[str] | None, names_option("Leave these columns out.")] = None
    nominal: Annotated[list[str] | None, names_option("Take these, or all, as labels.")] = None
    numeric: Annotated[list[str] | None, names_option("Take these as numbers.")] = None
    ordered: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=LEVELS",
            help="A column's levels from low to high, as in health=Poor,Fair,Good. Or just names.",
            show_default=False,
        ),
    ] = None
    weights: Annotated[str | None, Option(help="A column of sampling weights.")] = None
    counts: Annotated[str | None, Option(help="A column that counts repeated rows.")] = None
    missing: Annotated[
        Literal["level", "drop"], Option(help="Keep missing as a level, or drop such rows.")
    ] = "level"
    threads: Annotated[int | None, Option(help="The most threads to use.")] = None
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run on this Dask cluster, whose workers can read FILE."),
    ] = None

    @functools.cached_property
    def data(self) -> Any:
        """The table, with its text typed as the options ask."""
        nominal, numeric = self._declared(self.names)
        as_typed = self._declared(_spellings)
        is_same = all(name in as_typed[0] for name in nominal) and set(numeric) <= set(as_typed[1])
        return self._header if is_same else self._open(nominal, numeric)

    @functools.cached_property
    def resources(self) -> ExitStack:
        """What to close when the command ends."""
        return ExitStack()

    @functools.cached_property
    def _header(self) -> Batches:
        """The table before names are matched. Of a large one, only the header has been read."""
        return self._open(*self._declared(_spellings))

    @functools.cached_property
    def _workers(self) -> Workers:
        from catsieve.runtime.dask_workers import DaskWorkers
        from catsieve.runtime.workers import HERE

        return (
            self.resources.enter_context(DaskWorkers.at(self.scheduler)) if self.scheduler else HERE
        )

    def _declared(self, names: Callable[[list[str] | None], Any]) -> tuple[Any, Any]:
        nominal = "all" if self.nominal == ["all"] else names(self.nominal) or ()
        return nominal, names(self.numeric) or ()

    def _open(self, nominal: Any, numeric: Any) -> Batches:
        from catsieve.inputs.frames import open_batches

        return open_batches(super().data, nominal=nominal, numeric=numeric, workers=self._workers)

    def name(self, typed: str | None) -> str | None:
        """The column that a typed name means: itself, or the only one that differs by case."""
        if typed is None or typed in self._header:
            return typed
        wanted = typed.strip().casefold()
        alike = [name for name in self._header.names if str(name).casefold() == wanted]
        return str(alike[0]) if len(alike) == 1 else typed

    def names(self, typed: Sequence[str] | None) -> list[Any] | None:
        """The columns that a repeated option means. A comma inside a column's name is kept."""
        if not typed:
            return None
        split = [[one] if self.name(one) in self._header else one.split(",") for one in typed]
        return [self.name(name) for names in split for name in names]

    def _orders(self) -> dict[Any, list[str] | None]:
        orders: dict[Any, list[str] | None] = {}
        for typed in self.ordered or ():
            name, _, levels = typed.partition("=")
            if levels and self.name(typed) not in self._header:
                # As in a CSV file, quotes keep a comma inside a level.
                orders[self.name(name)] = next(csv.reader([levels], skipinitialspace=True))
            else:
                orders |= dict.fromkeys(self.names([typed]) or ())
        return orders

    def keywords(self) -> dict[str, Any]:
        """The keywords to pass to a public function."""
        return {
            "columns": self.names(self.columns),
            "exclude": self.names(self.exclude),
            "nominal": "all" if self.nominal == ["all"] else self.names(self.nominal),
            "numeric": self.names(self.numeric),
            "ordered": self._orders() or None,
            "weights": self.name(self.weights),
            "counts": self.name(self.counts),
            "missing": self.missing,
            "threads": self.threads,
        }


@dataclass(frozen=True)
class Sampling:
    """How the rows were sampled."""

    groups: Annotated[
        str | None, Option(help="A column that marks rows which belong together.")
    ] = None
    strata: Annotated[
        str | None, Option(help="A column that marks the parts which were sampled apart.")
    ] = None
    no_groups: Annotated[
        bool, Option("--no-groups", help="Take rows as independent, whatever the table shows.")
    ] = False

    def keywords(self, table: Table) -> dict[str, Any]:
        """The table's keywords, with `groups` and `strata`."""
        if self.no_groups and self.groups is not None:
            raise OptionError("Give --groups or --no-groups, not both.")
        groups = False if self.no_groups else table.name(self.groups)
        return table.keywords() | {"groups": groups, "strata": table.name(self.strata)}


@dataclass(frozen=True)
class Output:
    """Where a result goes."""

    as_json: Annotated[bool, Option("--json", help="Print JSON, for programs.")] = False
    report: Annotated[Path | None, Option(help="Also write an HTML page here.")] = None
    details: Annotated[bool, Option("--details", help="Print every section.")] = False

    def show(self, result: Result) -> None:
        """Print the result, and write its page if one was asked for."""
        with printing():
            if self.as_json:
                print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
            else:
                from catsieve.report.drawing.terminal import show

                show(result.describe(), self.details)
        if self.report is not None:
            result.to_html(self.report)


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter that is one of the groups above into its fields' options."""
    hints = get_type_hints(command, include_extras=True)
    shared = {
        name: hint for name, hint in hints.items() if hint in (Input, Table, Sampling, Output)
    }
    parameters = [
        parameter.replace(annotation=hints[name], kind=parameter.KEYWORD_ONLY)
        for name, parameter in inspect.signature(command).parameters.items()
        if name not in shared
    ]
    for group in shared.values():
        types = get_type_hints(group, include_extras=True)
        parameters += [
            parameter.replace(annotation=types[name], kind=parameter.KEYWORD_ONLY)
            for name, parameter in inspect.signature(group).parameters.items()
        ]

    def expanded(**values: Any) -> None:
        outputs = [values.get(name) for name in ("report", "save", "output")]
        for name, group in shared.items():
            values[name] = group(**{one.name: values.pop(one.name) for one in fields(group)})
            if isinstance(values[name], Input):
                values[name].refuse_to_overwrite(*outputs)
        with ExitStack() as stack:
            for value in values.values():
                if isinstance(value, Table):
                    stack.enter_context(value.resources)
            command(**values)

    functools.update_wrapper(expanded, command)
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


def parse_class_weights(text: str) -> Any:
    """A scheme's name, or a mapping from "CLASS=WEIGHT,..."."""
    if "=" not in text:
        return text
    try:
        pairs = (pair.rpartition("=") for pair in text.split(","))
        return {name: float(weight) for name, _, weight in pairs}
    except ValueError:
        raise OptionError(f"Write class weights like yes=3,no=1, not {text!r}.") from None


def _spellings(typed: Sequence[str] | None) -> set[str]:
    return {name for one in typed or () for name in (one, *one.split(","))}
