"""What reading adds to `rank`: from CSV, Parquet and Categoricals, and from awkward files.

Each figure is the best of three turns in CPU seconds, taken in alternation with its yardstick.
"""

import sys
import time

import numpy as np
import polars as pl

import catsieve as cs
from benchmarks.processes import added_peak, in_fresh_process
from benchmarks.tables import print_table, verdict

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def table_of(rows):
    """Fifteen columns of text, of which the first is the target, and five of floats."""
    rng, words = np.random.default_rng(0), pl.Series([f"level {at}" for at in range(16)])
    labels = {f"label{at}": words.gather(rng.integers(0, at + 2, rows)) for at in range(15)}
    return pl.DataFrame(labels | {f"amount{at}": rng.normal(size=rows) for at in range(5)})


def rank(data):
    return cs.rank(data, "label0")


def as_categories(table):
    return table.cast({pl.String: pl.Categorical})


def compare(job, ours, yardstick, target):
    def seconds(call):
        start = time.process_time()
        call()
        return time.process_time() - start

    mine, other = np.min([(seconds(ours), seconds(yardstick)) for _ in range(3)], axis=0).tolist()
    return job, mine, other, f"{mine / other:.1f}x", f"{target}x, {verdict(mine <= target * other)}"


def timings(folder, rows):
    table, csv, parquet = table_of(rows), folder / "a.csv", folder / "a.parquet"
    table.write_csv(csv)
    yield compare("CSV, over read_csv", lambda: rank(csv), lambda: pl.read_csv(csv), 2.5)

    table_of(rows * 13 // 10).write_parquet(parquet)
    yield compare(
        "Parquet, over reading and casting",
        lambda: rank(parquet),
        lambda: as_categories(pl.read_parquet(parquet)),
        1.6,
    )

    categories = as_categories(table_of(4 * rows)[:, :15])
    codes = categories.select(pl.all().to_physical().cast(pl.UInt8))
    yield compare("Categoricals, over bytes", lambda: rank(categories), lambda: rank(codes), 1.5)

    csv.write_text(text := table.head(rows // 5).write_csv())
    header, _, body = text.partition("\n")
    (trailing := folder / "trailing.csv").write_text(f"{header}\n" + body.replace("\n", ",\n"))
    yield compare("Trailing commas, over none", lambda: rank(trailing), lambda: rank(csv), 1.5)


def peak_mebibytes(path):
    return added_peak(lambda: rank(path)) >> 20


def peaks(folder, rows):
    """A file that is far larger than it looks takes no more memory than its plain copy."""
    text = b"label0,b,c\n" + b"yes,north,1\nno,south,2\n" * (13 * rows)
    for name, content in {"plain.csv": text, "small.csv.zst": zstd.compress(text)}.items():
        (folder / name).write_bytes(content)
        yield name, len(content), in_fresh_process(peak_mebibytes, folder / name)


def files(folder, rows=1_000_000):
    print_table(
        ["`rank` from", "CPU seconds", "yardstick", "ratio", "limit"], timings(folder, rows)
    )
    print()
    print_table(["file", "bytes", "added MiB"], peaks(folder, rows))
