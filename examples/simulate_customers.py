"""Write customers.csv. The customers are simulated: no real person is in it.

What a customer does next depends on four columns: contract, months (under a year or not),
support_calls and monthly_fee. The rest are an ID, a constant, a copy and noise.
"""

import csv
from pathlib import Path

import numpy as np

ROWS = 3000
OUTCOMES = ["stays", "upgrades", "leaves"]

rng = np.random.default_rng(7)
contract = rng.choice(["monthly", "prepaid", "one year", "two years"], ROWS, p=[0.4, 0.1, 0.3, 0.2])
months = rng.integers(1, 73, ROWS)
calls = rng.poisson(1.3, ROWS)
fee = np.round(rng.lognormal(3.7, 0.4, ROWS), 2)

leaving = -2.6 + 1.9 * np.isin(contract, ["monthly", "prepaid"]) + 1.6 * (months <= 12)
leaving += 2.2 * (calls >= 3)
upgrading = -2.0 + 2.4 * (fee < 32)
scores = np.column_stack([np.zeros(ROWS), upgrading, leaving]) + rng.gumbel(size=(ROWS, 3))


def with_gaps(values, share):
    return np.where(rng.random(ROWS) < share, "", values.astype(str))


columns = {
    "customer_id": rng.permutation(ROWS) + 10_001,
    "country": np.full(ROWS, "NL"),
    "region": rng.choice(["north", "east", "south", "west"], ROWS),
    "shop": np.char.add("shop ", rng.integers(1, 200, ROWS).astype(str)),
    "age": with_gaps(rng.integers(18, 85, ROWS), 0.08),
    "contract": contract,
    "months": months,
    "days": months * 30 + rng.integers(0, 30, ROWS),
    "support_calls": calls,
    "monthly_fee": with_gaps(fee, 0.04),
    "outcome": np.take(OUTCOMES, scores.argmax(1)),
}

with Path(__file__).with_name("customers.csv").open("w", newline="") as file:
    csv.writer(file, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
