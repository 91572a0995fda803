"""What the peers' scripts share. It runs in their environments, without catsieve."""

import json
import time

import pandas as pd


def read_codes(path):
    """A CSV file as small integers, with missing as a level."""
    labels = pd.read_csv(path, dtype=str, keep_default_na=False)
    return labels.apply(lambda column: pd.factorize(column)[0])


def best_of_three(job):
    """The least seconds that a job took, and its answer."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        answer = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer


def report(seconds, answer):
    print(json.dumps({"seconds": seconds, "answer": answer}))
