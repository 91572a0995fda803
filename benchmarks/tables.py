"""The public tables, which are not part of the project."""

import os
from pathlib import Path

FOLDER = Path(os.environ.get("CATSIEVE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def path_of(name):
    """A public file, by its name without the ending."""
    for path in sorted(FOLDER.glob(f"{name}.*")):
        return path
    raise SystemExit(f"{name} is not in {FOLDER}. Point CATSIEVE_DATA at the public tables.")


def print_table(headers, rows):
    """Print rows as Markdown, each as soon as it is ready, and return them."""
    print(f"| {' | '.join(headers)} |\n{'|---' * len(headers)}|", flush=True)
    return [print_row(row) for row in rows]


def print_row(row):
    """Print one row. None, or NaN, is a peer that was not run."""
    print(f"| {' | '.join(map(_text, row))} |", flush=True)
    return row


def _text(value):
    if value is None or value != value:
        return "not run"
    return f"{value:.3f}" if isinstance(value, float) else str(value)
