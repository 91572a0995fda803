"""`select` on large Parquet tables: memory and time on one machine, and on a local cluster.

    python -m benchmarks.scale machine [--rows 10_000_000 100_000_000]
    python -m benchmarks.scale cluster [--rows 5_000_000 20_000_000]

The tables are made in a temporary folder (about 31 bytes a row), which TMPDIR places. Each figure
comes from a fresh process, after a small run that loads the kernels. Unix only.
"""

import argparse
import logging
import os
import pickle
import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import catsieve as cs
from benchmarks.processes import in_fresh_process

FILE_ROWS = 1_000_000
WARM_UP_ROWS = 200_000


def write_table(folder, rows):
    """Thirty columns and a target of four classes, which four of them explain."""
    folder.mkdir()
    for number, start in enumerate(range(0, rows, FILE_ROWS)):
        rng, size = np.random.default_rng(number), min(FILE_ROWS, rows - start)
        levels = [2, 3, 4, 5, 6, 8, 10, 12, 20, 50]
        codes = {f"code{at}": rng.integers(0, levels[at % 10], size) for at in range(18)}
        picks = [rng.integers(0, count, size) for count in levels[2:8]]
        words = pl.Series([f"level {at}" for at in range(12)])
        labels = {f"label{at}": words.gather(one) for at, one in enumerate(picks)}
        amounts = {f"amount{at}": rng.normal(size=size).astype(np.float32) for at in range(6)}
        score = (codes["code3"] > 2) + 0.8 * (codes["code1"] == 1) + 0.7 * (picks[2] % 2)
        score = score + 0.9 * (amounts["amount0"] > 0.3) + rng.normal(0, 0.7, size)
        target = pl.Series(list("abcd")).gather(np.digitize(score, [0.6, 1.3, 2.0]))
        table = pl.DataFrame({**codes, **labels, **amounts, "y": target})
        table.write_parquet(folder / f"{number:04}.parquet")
    return folder


def timed_select(data):
    start = time.perf_counter()
    profile = cs.select(data, "y")
    return profile, time.perf_counter() - start


def peak_gibibytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 2**30 if sys.platform == "darwin" else peak / 2**20


def on_machine(small, folder, held_out):
    timed_select(small)
    cpu = time.process_time()
    profile, seconds = timed_select(folder)
    figures = {"seconds": seconds, "CPU seconds": time.process_time() - cpu}
    figures["peak GiB"] = peak_gibibytes()
    if held_out:
        start = time.perf_counter()
        figures["held-out tau"] = profile.held_out_tau
        figures["its seconds"] = time.perf_counter() - start
        figures["peak GiB with it"] = peak_gibibytes()
    return figures | {"features": profile.features}


class Traffic(logging.Handler):
    """The pickled size of all that a client gathers, from one progress message to the next."""

    def __init__(self, client):
        super().__init__()
        self.steps, self.requests, gather = [0], 0, client.gather

        def measured_gather(*arguments, **options):
            answers = gather(*arguments, **options)
            self.steps[-1] += len(pickle.dumps(answers))
            self.requests += 1
            return answers

        client.gather = measured_gather

    def emit(self, record):
        if self.steps[-1]:
            self.steps.append(0)


def on_cluster(small, folder, through_dask):
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    from catsieve.inputs.frames import open_batches
    from catsieve.runtime.dask_workers import DaskWorkers

    def opened(path):
        if through_dask:
            return dd.read_parquet(path)
        return open_batches(path, workers=DaskWorkers(client))  # as --scheduler does

    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, **loopback) as two,
        Client(two) as client,
    ):
        timed_select(opened(small).repartition(npartitions=2) if through_dask else opened(small))
        logger = logging.getLogger("catsieve")
        logger.addHandler(traffic := Traffic(client))
        logger.setLevel(logging.INFO)
        profile, seconds = timed_select(opened(folder))
    figures = {"seconds": seconds, "requests": traffic.requests}
    kilobytes = [round(size / 1000) for size in traffic.steps]
    return figures | {"kB to the client, by step": kilobytes, "features": profile.features}


def measure(title, function, *arguments):
    load = os.getloadavg()[0]
    figures = in_fresh_process(function, *arguments)
    shown = {
        name: round(one, 3) if isinstance(one, float) else one for name, one in figures.items()
    }
    print(f"{title}: {shown}, load before {load:.1f}", flush=True)
    return figures["seconds"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("where", choices=["machine", "cluster"])
    parser.add_argument("--rows", type=int, nargs="+")
    options = parser.parse_args()
    is_machine = options.where == "machine"
    for rows in options.rows or ([10**7, 10**8] if is_machine else [5 * 10**6, 2 * 10**7]):
        with TemporaryDirectory() as name:
            small = write_table(Path(name) / "small", WARM_UP_ROWS)
            folder = write_table(Path(name) / "table", rows)
            local = measure(f"{rows:,} rows, one machine", on_machine, small, folder, is_machine)
            print(f"  {local / rows * 1e9:.0f} ns a row")
            for source in () if is_machine else ("Dask DataFrame", "--scheduler"):
                title = f"{rows:,} rows, two workers, {source}"
                seconds = measure(title, on_cluster, small, folder, source == "Dask DataFrame")
                print(f"  {seconds / local:.2f} times the time on one machine")


if __name__ == "__main__":
    main()
