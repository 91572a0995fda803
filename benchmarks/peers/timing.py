"""What the timed scripts share. It runs in the peers' environments, without catsieve.

Each script takes a .npy file with a row for each column, the target last, and names columns by
their positions.
"""

import json
import sys
import time

import numpy as np


def read_table():
    """The table named by the first argument, as a matrix of rows by columns."""
    return np.load(sys.argv[1]).T


def best_of(job, runs=3):
    """The least seconds that a job took, and its answer."""
    seconds = []
    for _ in range(runs):
        answer = None  # freed before the clock starts
        start = time.perf_counter()
        answer = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer


def clock_and_processor(job):
    """The same, with the least seconds by the clock and then by the processor."""
    used = []

    def timed():
        start = time.process_time()
        answer = job()
        used.append(time.process_time() - start)
        return answer

    seconds, answer = best_of(timed)
    return [seconds, min(used)], answer


def report(seconds, answer):
    print(json.dumps({"seconds": seconds, "answer": answer}))
