"""Costs that could grow far faster than the job needs: very many classes, or levels."""

import time
from functools import partial

import numpy as np
import polars as pl

import catsieve as cs
from benchmarks.breadth.functions import MILLION
from benchmarks.processes import added_peak, in_fresh_process
from benchmarks.tables import print_table


def measured(call):
    start = time.perf_counter()
    peak = added_peak(call)
    return time.perf_counter() - start, peak >> 20


def many_classes():
    """A million rows of two labels, whose 1,000 pairs mostly decide among 1,000 classes."""
    rng = np.random.default_rng(0)
    pair, other = rng.integers(0, 1000, (2, MILLION))
    columns = {
        "a": pair // 20,
        "b": pair % 20,
        "y": np.where(rng.random(MILLION) < 0.2, other, pair),
    }
    return pl.DataFrame(columns).select(pl.format("v{}", name).alias(name) for name in columns)


def predicting(path, **options):
    profile, table = cs.load(path), many_classes()
    profile.predict(table.head(10_000))  # loads the kernels
    return measured(lambda: profile.predict(table, **options))


def loading(path):
    return measured(lambda: cs.load(path))


def saving(path):
    profile = cs.select(many_classes(), "y")
    assert len(profile.features) == 2
    profile.to_dict()  # finishes the fit, and its held-out figures
    return measured(lambda: profile.save(path))


def reporting(path):
    rng = np.random.default_rng(0)
    label = rng.permutation(np.arange(4 * MILLION) % MILLION)
    y = (label % 2 == 0) ^ (rng.random(len(label)) < 0.1)
    table = pl.DataFrame({"label": label, "y": y}).with_columns(label=pl.format("v{}", "label"))
    profile = cs.select(table, "y", groups=False)
    profile.to_dict()
    return measured(lambda: profile.to_html(path))


def extremes(folder):
    model, page = folder / "model.json", folder / "page.html"
    jobs = {
        "`save`, for a table of 1,000 cells by 1,000 classes": (saving, model),
        "`load`, of that model": (loading, model),
        "`predict`, with it on a million rows": (predicting, model),
        "the same, with a draw for each row": (partial(predicting, method="proportional"), model),
        "`to_html`, for a label with a million levels": (reporting, page),
    }
    rows = (
        (name, *in_fresh_process(job, path), f"{path.stat().st_size // 1000:,}")
        for name, (job, path) in jobs.items()
    )
    print_table(["job", "seconds", "added MiB", "its file, kB"], rows)
