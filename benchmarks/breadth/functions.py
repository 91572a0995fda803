"""Each function on many kinds of table, best of three; and limits on time and memory."""

from functools import partial

import numpy as np
import polars as pl

import catsieve as cs
from benchmarks import processes
from benchmarks.peers.timing import best_of
from benchmarks.quality import TABLES
from benchmarks.tables import path_of, print_table, verdict, workload
from catsieve.coding.request import Request
from catsieve.counting.opening import open_counter

MILLION = 1_000_000
FUNCTIONS = {
    "select": lambda data, **more: cs.select(data, "y", **more),
    "segments": lambda data, **more: cs.segments(data, "y", **more),
    "rank": lambda data, **more: cs.rank(data, "y", **more),
    "pairwise": cs.pairwise,
    "discretize": lambda data, **more: cs.discretize(data, "y", **more),
    "associate": lambda data, **more: cs.associate(data, "y", by=["x0", "x1"], **more),
    "equivalence": lambda data, **more: cs.equivalence(data, "y", "x0", "x1", **more),
    "redundancy": cs.redundancy,
    "reduct": lambda data, **more: cs.reduct(data, "y", **more),
}


def seconds(function, *arguments, **keywords):
    return best_of(partial(function, *arguments, **keywords))[0]


def synthetic(name="tall", **shape):
    columns, target = workload(name, **shape)
    return pl.DataFrame({**columns, "y": target})


def as_text(table):
    return table.select(pl.format("level {}", name).alias(name) for name in table.columns)


def print_functions(title, cases):
    """Each function's time on each named table, under its keywords."""
    rows = (
        [name, *(seconds(function, data, **more) for function in FUNCTIONS.values())]
        for name, data, more in cases
    )
    print_table([title, *(f"`{name}`" for name in FUNCTIONS)], rows)


def inputs(folder):
    def cases():
        table = synthetic(width=20)
        yield "Polars integers", table
        yield "pandas categories", table.to_pandas().astype("category")
        text = as_text(table)
        yield "Polars categories", text.cast(pl.Categorical)
        yield "Polars strings", text
        yield "pandas strings", text.to_pandas()
        text.write_parquet(folder / "table.parquet")
        yield "Parquet", folder / "table.parquet"
        text.write_csv(folder / "table.csv")
        yield "CSV", folder / "table.csv"

    print_functions("a million rows by 20, as", ((*case, {}) for case in cases()))


def shapes(folder):
    def cases():
        table, rng = synthetic(width=20), np.random.default_rng(0)
        yield "a million rows by 20", table, {}
        yield "with weights", table, {"weights": rng.lognormal(0, 0.5, MILLION)}
        classes = (table["y"].to_numpy() * 6 + rng.integers(0, 8, MILLION)) % 26
        yield "with 26 classes", table.with_columns(y=classes), {"nominal": "y"}
        many = {f"x{at}": rng.integers(0, 10_000, MILLION) for at in range(15, 20)}
        yield "with five columns of 10,000 levels", table.with_columns(**many), {"nominal": "all"}
        skewed = {f"x{at}": rng.zipf(2.5, MILLION).clip(max=50) for at in range(5, 20)}
        yield "with skewed levels", table.with_columns(**skewed), {"nominal": "all"}
        yield "a million rows by 10 floats", synthetic("numeric"), {}
        yield "1,000 rows by 20", synthetic(rows=1000, width=20), {}

    print_functions("table", cases())


def real(folder):
    def case(name):
        table = cs.read(path_of(name))
        names = {table.columns[-1]: "y", table.columns[-2]: "x0", table.columns[-3]: "x1"}
        return name, table.rename(names), {}

    print_functions("table", map(case, TABLES))


def limits(folder):
    def ratios():
        text = as_text(synthetic(width=20))
        cast = seconds(text.cast, pl.Categorical)
        for name, data in {"Polars": text, "pandas": text.to_pandas()}.items():
            coding = seconds(open_counter, data, Request(target="y"))
            yield f"coding {name} strings, over Polars' cast", coding, cast, 1.5
        for name in ("tall", "numeric"):
            table = synthetic(name)
            search = seconds(cs.select, table, "y")
            both = seconds(lambda data: cs.select(data, "y").held_out_tau, table)
            yield f"`held_out_tau` on {name}, over the search", both - search, search, 2

    rows = (
        [name, ours, base, f"{ours / base:.1f}x", f"{most}x, {verdict(ours <= most * base)}"]
        for name, ours, base, most in ratios()
    )
    print_table(["cost", "seconds", "against", "ratio", "limit"], rows)


def peak_beyond_input(name, rows, width):
    """The bytes that a call adds to the peak of a fresh process."""
    function = FUNCTIONS[name]
    function(synthetic(rows=100_000, width=width))
    table = synthetic(rows=rows, width=width).to_pandas().astype("category")
    return processes.added_peak(partial(function, table))


def memory(folder, rows=5 * MILLION, width=20):
    def row(name):
        peak = processes.in_fresh_process(peak_beyond_input, name, rows, width) / rows
        most = 2 * (width + 1) + 40
        return f"`{name}`", round(peak), f"{most}, {verdict(peak <= most)}"

    print_table([f"{rows:,} rows by {width}", "peak bytes a row", "limit"], map(row, FUNCTIONS))
