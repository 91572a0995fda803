"""`catsieve apply`."""

import logging
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import catsieve
from catsieve.cli.options import with_options
from catsieve.cli.tables import Input, refuse_to_overwrite
from catsieve.errors import OptionError
from catsieve.runtime.writing import replacing

commands = Typer()

_SEPARATORS = {".csv": ",", ".tsv": "\t", "": ","}


@commands.command()
@with_options
def apply(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file that --save wrote.")],
    table: Input,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .csv, .tsv or .parquet file. By default, print CSV."),
    ] = None,
    bins: Annotated[bool, Option("--bins", help="Give each bin beside the prediction.")] = False,
    verbatim: Annotated[
        bool, Option("--verbatim", help="Do not mark cells such as =1+1 as text, in CSV.")
    ] = False,
) -> None:
    """Write a table with a saved model's predictions, or its bins, as further columns."""
    from catsieve.api.modelling.applying import Application
    from catsieve.cli.export import write_csv, write_parquet

    output = None if output == Path("-") else output
    suffix = output.suffix.lower() if output else ""
    if suffix not in (*_SEPARATORS, ".parquet"):
        raise OptionError(f"Cannot write {suffix} files. End the name in .csv, .tsv or .parquet.")
    if output:
        refuse_to_overwrite(model, output)
    batches, marked = Application(catsieve.load(model), table.data, bins=bins), 0
    if output is None:
        marked = write_csv(batches, sys.stdout.buffer, ",", verbatim=verbatim)
    elif suffix == ".parquet":
        with replacing(output) as draft:
            write_parquet(batches, draft)
    else:
        with replacing(output) as draft, draft.open("wb") as stream:
            marked = write_csv(batches, stream, _SEPARATORS[suffix], verbatim=verbatim)
    notes = batches.notes
    if marked:
        notes.append(
            f"Cells that a spreadsheet would run as formulas have an apostrophe in front: "
            f"{marked:,}. To leave them as they are, write Parquet or add --verbatim."
        )
    for note in notes:
        logging.getLogger("catsieve").warning("%s", note)
