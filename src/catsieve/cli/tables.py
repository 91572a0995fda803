"""The table that a command reads, and where its result goes."""

from __future__ import annotations

import functools
import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from catsieve.cli.running import printing
from catsieve.errors import FileError

if TYPE_CHECKING:
    from catsieve.api.result import Result
    from catsieve.inputs.batches import Batches
    from catsieve.runtime.workers import Workers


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

    @functools.cached_property
    def resources(self) -> ExitStack:
        """What to close when the command ends."""
        return ExitStack()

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
    """The file, and what typed names mean in it. `typed` are the command's options as text."""

    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run on this Dask cluster, whose workers can read FILE."),
    ] = None
    typed: Mapping[str, Any] = field(default_factory=dict)

    @functools.cached_property
    def data(self) -> Any:
        """The table, with its text typed as the options ask."""
        nominal, numeric = self._declared(self.names)
        as_typed = self._declared(_spellings)
        is_same = all(name in as_typed[0] for name in nominal) and set(numeric) <= set(as_typed[1])
        return self.header if is_same else self._open(nominal, numeric)

    @functools.cached_property
    def header(self) -> Batches:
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
        nominal, numeric = self.typed["nominal"], self.typed["numeric"]
        return "all" if nominal == ["all"] else names(nominal) or (), names(numeric) or ()

    def _open(self, nominal: Any, numeric: Any) -> Batches:
        from catsieve.inputs.frames import open_batches

        return open_batches(super().data, nominal=nominal, numeric=numeric, workers=self._workers)

    def name(self, typed: str | None) -> str | None:
        """The column that a typed name means: itself, or the only one that differs by case."""
        if typed is None or typed in self.header:
            return typed
        wanted = typed.strip().casefold()
        alike = [name for name in self.header.names if str(name).casefold() == wanted]
        return str(alike[0]) if len(alike) == 1 else typed

    def names(self, typed: Sequence[str] | None) -> list[Any] | None:
        """The columns that a repeated option means. A comma inside a column's name is kept."""
        if not typed:
            return None
        split = [[one] if self.name(one) in self.header else one.split(",") for one in typed]
        return [self.name(name) for names in split for name in names]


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


def _spellings(typed: Sequence[str] | None) -> set[str]:
    return {name for one in typed or () for name in (one, *one.split(","))}
