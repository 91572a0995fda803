"""catsieve beside its fastest peers: `python -m benchmarks.speed [JOB ...]`.

A peer is timed on a table that it has already loaded, and catsieve on the whole public call.
Each time is the best of three. The command fails if answers disagree.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import catsieve as cs
from benchmarks.environments import run_peer
from benchmarks.peers.timing import best_of
from benchmarks.tables import print_table, read_categories, verdict, workload

SIGNAL = set(range(5))
CATEGORICALS = "tall, as Polars Categoricals"


@dataclass(frozen=True)
class Table:
    """The predictors and target for catsieve, and the same as a matrix for the peers."""

    x: Any
    y: Any
    columns: np.ndarray


@cache
def load(name):
    if name == CATEGORICALS:
        tall = load("tall")
        labels = pl.Series([f"level {code}" for code in range(tall.columns.max() + 1)])
        text = pl.DataFrame(
            [labels.gather(one).alias(str(at)) for at, one in enumerate(tall.columns[:-1])]
        )
        return replace(tall, x=text.cast(pl.Categorical))
    if name in ("tall", "wide", "numeric"):
        columns, y = workload(name)
        columns = np.stack([*columns.values(), y])
        x = np.ascontiguousarray(columns[:-1].T)
        if name != "wide":
            x = pd.DataFrame(x, dtype="category" if name == "tall" else None)
        return Table(x, y, columns)
    frame = read_categories(name)
    frame.columns = range(frame.shape[1])
    codes = np.stack([column.cat.codes for _, column in frame.items()])
    return Table(frame.iloc[:, :-1], frame.iloc[:, -1], codes)


def same_matrix(table, ours, theirs):
    bits = cs.pairwise(table.x, "mutual_information").values[:50, :50]
    return np.allclose(bits.ravel() * np.log(2), theirs, rtol=0, atol=1e-6), "same information"


def same_scores(table, ours, theirs):
    ranking = cs.rank(table.x, table.y, measure="mutual_information")
    nats = ranking.scores * np.log(2)
    return np.allclose(
        nats, np.take(theirs, list(map(int, ranking.features))), atol=1e-9
    ), "same information"


def both_find_signal(table, ours, theirs):
    found = [len(SIGNAL & set(chosen)) for chosen in (ours.features, theirs)]
    return found[0] >= found[1], "{} and {} of the 5 true columns".format(*found)


def tau_no_lower(table, ours, theirs):
    def total_tau(cuts):
        bins = map(np.searchsorted, cuts, table.columns)
        return sum(cs.associate({"bin": one}, table.y).tau for one in bins)

    taus = total_tau(ours.cuts[column] for column in table.x), total_tau(theirs)
    return taus[0] >= taus[1], "summed tau {:.4f} and {:.4f}".format(*taus)


def both_reducts(table, ours, theirs):
    are_reducts = all(cs.is_reduct(table.x, one, table.y) for one in (ours.features, theirs))
    return are_reducts, f"reducts of {len(ours.features)} and {len(theirs)} columns"


def same_sets(table, ours, theirs):
    return sorted(map(sorted, ours)) == sorted(map(sorted, theirs)), f"same {len(ours)} sets"


@dataclass(frozen=True)
class Peer:
    name: str
    environment: str
    command: tuple


def praznik(function, *k):
    return Peer(f"praznik `{function}`", "praznik", ("praznik_timed.R", function, *k))


ONE_HOT = Peer("NumPy one-hot product", "numpy", ("one_hot.py",))
OPTBINNING = Peer("optbinning", "optbinning", ("optbinning_five.py",))
SCIKIT_ROUGH = Peer("scikit-rough", "scikit-rough", ("scikit_rough.py",))
HYFD = Peer("HyFD", "desbordante", ("hyfd.py",))
HPIVALID = Peer("HPIValid", "desbordante", ("hpivalid.py",))


@dataclass(frozen=True)
class Job:
    """A call, a check of its answer against a peer's, and each table's peer and speed-up wanted."""

    call: Callable
    check: Callable
    rivals: dict[str, tuple[Peer, int]]


JOBS = {
    "pairwise": Job(
        lambda x, y: cs.pairwise(x),
        same_matrix,
        {"tall": (praznik("miMatrix"), 15), "wide": (ONE_HOT, 15)},
    ),
    "rank": Job(
        cs.rank,
        same_scores,
        {
            "tall": (praznik("miScores"), 3),
            CATEGORICALS: (praznik("miScores"), 3),
            "wide": (praznik("miScores"), 2),
        },
    ),
    "select": Job(  # on tall, CMI crashes with k=10
        cs.select,
        both_find_signal,
        {"tall": (praznik("CMI", 5), 4), "wide": (praznik("CMI", 10), 8)},
    ),
    "select-ten": Job(
        lambda x, y: cs.select(x, y, k=10),
        both_find_signal,
        {"tall": (praznik("JMI", 10), 3), "wide": (praznik("JMI", 10), 3)},
    ),
    "discretize": Job(cs.discretize, tau_no_lower, {"numeric": (OPTBINNING, 10)}),
    "reduct": Job(cs.reduct, both_reducts, {"connect-4": (SCIKIT_ROUGH, 10)}),
    "reducts": Job(
        lambda x, y: list(cs.reducts(x, y)),
        same_sets,
        {"mushroom": (HYFD, 20), "kr-vs-kp": (HYFD, 20)},
    ),
    "keys": Job(lambda x, y: list(cs.reducts(x)), same_sets, {"connect-4": (HPIVALID, 2)}),
}
HEADERS = ["job", "table", "peer", "peer (s)", "catsieve (s)", "ratio", "target", "answers"]
DISAGREE = "**disagree**"


def compare(name, table_name):
    job, table = JOBS[name], load(table_name)
    peer, target = job.rivals[table_name]
    with TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "table.npy", table.columns)
        script, *arguments = peer.command
        theirs = run_peer(peer.environment, script, path, *arguments)
    job.call(table.x, table.y)  # loads the kernels
    seconds, ours = best_of(lambda: job.call(table.x, table.y))
    if theirs is None:
        return name, table_name, peer.name, None, seconds, None, f"{target}x", None
    agree, answers = job.check(table, ours, theirs["answer"])
    ratio = theirs["seconds"] / seconds
    return (
        *(name, table_name, peer.name, theirs["seconds"], seconds, f"{ratio:.1f}x"),
        f"{target}x, {verdict(ratio >= target)}",
        answers if agree else DISAGREE,
    )


def main(names):
    if not set(names) <= set(JOBS):
        sys.exit(f"The jobs are {', '.join(JOBS)}.")
    rows = (compare(name, table) for name in names or JOBS for table in JOBS[name].rivals)
    if any(DISAGREE in row for row in print_table(HEADERS, rows)):
        sys.exit("Some answers disagree.")


if __name__ == "__main__":
    main(sys.argv[1:])
