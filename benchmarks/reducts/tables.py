"""The public tables, as frames of categorical columns whose last one is the target."""

import os
from pathlib import Path

import pandas as pd

FOLDER = Path(os.environ.get("CATSIEVE_DATA", Path(__file__).parents[3] / "shared" / "data"))


def path_of(name):
    for path in FOLDER.glob(f"{name}.csv*"):
        return path
    raise SystemExit(f"{name} is not in {FOLDER}. Point CATSIEVE_DATA at the public tables.")


def load(name):
    return pd.read_csv(path_of(name), dtype="category", keep_default_na=False, na_values=[""])
