"""The public tables and the synthetic workloads, which are not part of the project."""

import os
import runpy
from pathlib import Path

import pandas as pd

FOLDER = Path(os.environ.get("CATSIEVE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def path_of(name):
    """A public file, by its name without the ending."""
    for path in sorted(FOLDER.glob(f"{name}.*")):
        return path
    raise SystemExit(f"{name} is not in {FOLDER}. Point CATSIEVE_DATA at the public tables.")


def read_categories(name):
    """A public CSV file as a frame of categorical columns, whose last is the target."""
    return pd.read_csv(path_of(name), dtype="category", keep_default_na=False, na_values=[""])


def workload(name, **shape):
    """The columns and target of `tall`, `wide` or `numeric`, made by the file beside the tables."""
    path = FOLDER.parent / "workloads.py"
    if not path.exists():
        raise SystemExit(f"{path} is missing. Point CATSIEVE_DATA at the folder beside it.")
    return runpy.run_path(str(path))[name](**shape)


def verdict(is_met):
    return "met" if is_met else "**missed**"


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
