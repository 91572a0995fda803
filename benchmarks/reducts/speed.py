"""Reducts against the peers: `python benchmarks/reducts/speed.py [TABLE ...]`.

Each peer needs a virtual environment, benchmarks/.peers/NAME:

    scikit-rough    pip install scikit-rough "scikit-learn<1.7"
    desbordante     pip install desbordante pandas

A peer is timed on a table that it has already loaded, and catsieve on the whole public call.
"""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from peers.timing import best_of_three
from tables import load, path_of

import catsieve as cs

HERE = Path(__file__).parent


def greedy(table):
    return cs.reduct(table, "class").features


def all_reducts(table):
    return list(cs.reducts(table, "class"))


def all_keys(table):
    return list(cs.reducts(table, exclude="class"))


def are_both_reducts(table, ours, theirs):
    return all(cs.is_reduct(table, one, "class") for one in (ours, theirs))


def are_same_sets(table, ours, theirs):
    return sorted(ours) == sorted(map(tuple, theirs))


# Job, table, the peer's environment and script, how answers must agree, and the speed-up wanted.
ROWS = [
    (greedy, "connect-4", "scikit-rough", "scikit_rough", are_both_reducts, 10),
    (all_reducts, "mushroom", "desbordante", "hyfd", are_same_sets, 20),
    (all_reducts, "kr-vs-kp", "desbordante", "hyfd", are_same_sets, 20),
    (all_keys, "connect-4", "desbordante", "hpivalid", are_same_sets, 2),
]


def run_peer(environment, script, name):
    python = HERE.parent / ".peers" / environment / "bin" / "python"
    command = [python, HERE / "peers" / f"{script}.py", path_of(name)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main(names):
    print("| job | table | peer | peer (s) | catsieve (s) | speed-up | target | answers agree |")
    print("|---" * 8 + "|")
    all_agree = True
    for job, name, environment, script, agree, target in ROWS:
        if names and name not in names:
            continue
        table, peer = load(name), run_peer(environment, script, name)
        seconds, answer = best_of_three(partial(job, table))
        agrees = agree(table, answer, peer["answer"])
        all_agree &= agrees
        print(
            f"| {job.__name__} | {name} | {script} | {peer['seconds']:.3f} | {seconds:.4f} | "
            f"{peer['seconds'] / seconds:.1f}x | {target}x | {agrees} |"
        )
    sys.exit(None if all_agree else "Some answers differ.")


if __name__ == "__main__":
    main(sys.argv[1:])
