"""Whether the headline holds when rows are not independent: `python -m benchmarks.headlines`."""

import warnings

import numpy as np
import polars as pl

import catsieve as cs
from benchmarks.tables import path_of, print_table, verdict

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


def people(rng):
    table = cs.read(path_of("psid"))
    is_new = table["id"].is_in(rng.permutation(table["id"].unique(maintain_order=True))[:180])
    return table.filter(~is_new), table.filter(is_new), "union"


def noise(rng, rows):
    return {f"x{at}": rng.integers(2 + 3 * at, size=rows) for at in range(8)} | {
        f"z{at}": rng.normal(size=rows) for at in range(2)
    }


def households(rng):
    def draw(first, count):
        shared = pl.DataFrame(noise(rng, count) | {"y": rng.integers(2, size=count)})
        own = pl.DataFrame(noise(rng, 3 * count)).select(pl.all().name.prefix("own_"))
        return shared.with_row_index("household", first)[np.arange(3 * count) // 3].hstack(own)

    return draw(0, 800), draw(800, 5000), "y"


def oversampled(rng):
    def draw(rows):
        table = pl.DataFrame(noise(rng, rows) | {"y": rng.random(rows) < 0.1})
        rare, common = table.filter("y"), table.filter(~pl.col("y"))
        return pl.concat([common, rare[rng.integers(len(rare), size=len(common))]])

    return draw(1000), draw(20_000), "y"


def tripled(rng):
    table = cs.read(path_of("german-credit"))[rng.permutation(1000)]
    return pl.concat([table[:700]] * 3), table[700:], table.columns[-1]


def dated(rng):
    table = cs.read(path_of("bank-marketing"))
    month = pl.col("month").replace_strict(MONTHS, range(1, 13), return_dtype=pl.Int32)
    year = 2008 + (month.diff() < 0).fill_null(False).cum_sum()
    table = table.with_columns(date=pl.date(year, month, pl.col(r"^day.*$")))
    earlier = int(0.7 * len(table))
    return table[:earlier], table[earlier:], table.columns[-2]


def headline(name, make):
    fitting, new, target = make(np.random.default_rng(0))
    profile = cs.select(fitting, target)
    shown, error, truth = profile.held_out_tau, profile.held_out_tau_se, profile.evaluate(new).tau
    holds = verdict(shown - truth <= max(2 * error, 0.03))
    return name, len(profile.features), shown, error, truth, holds


def main():
    warnings.simplefilter("ignore")
    tables = {
        "psid, by person": people,
        "800 households of 3": households,
        "noise, a class oversampled": oversampled,
        "german-credit three times": tripled,
        "bank-marketing with its date": dated,
    }
    headers = ["table", "columns", "`held_out_tau`", "standard error", "new rows", "holds"]
    print_table(headers, (headline(*one) for one in tables.items()))


if __name__ == "__main__":
    main()
