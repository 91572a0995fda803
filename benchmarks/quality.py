"""How well the chosen columns predict: `python -m benchmarks.quality [PART ...] [--seed N]`."""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import mutual_info_classif

import catsieve as cs
from benchmarks.environments import run_peer
from benchmarks.tables import path_of, print_row, print_table

TABLES = [
    *("adult", "bank-marketing", "connect-4", "diabetes-130", "german-credit", "gss-2016"),
    *("kr-vs-kp", "letter", "nhanes-2009-2012", "splice"),
]
IDENTIFIERS = ["id", "ID", "Instance_name"]
# Each table's quantity, and the columns that would give it away.
QUANTITIES = {
    "diamonds": ["price"],
    "nhanes-2009-2012": ["BPSysAve", "BPSys1", "BPSys2", "BPSys3"],
    "adult": ["hours-per-week"],
    "diabetes-130": ["num_medications"],
    "german-credit": ["credit_amount"],
}


def load(name, seed, target=None, *left_out):
    """A table with its target last, and how many of its first rows are for fitting."""
    table = cs.read(path_of(name)).drop("encounter_id", "patient_nbr", strict=False)
    table = table.drop(target, *left_out).with_columns(table[target]) if target else table
    table = table.drop_nulls(table.columns[-1])
    table = table[np.random.default_rng(seed).permutation(len(table))[:30_000]]
    return table, int(0.7 * len(table))


def held_out_tau(table, fitted, classes, probabilities):
    """One less the Brier score on the other rows over that of the fitted rows' class shares."""
    target = table[:, -1].to_numpy()
    one_hot = target[:, None] == np.asarray(classes)
    truth, shares = one_hot[fitted:], one_hot[:fitted].mean(0)
    new_classes = (~truth.any(1)).sum()
    model, plain = (((guess - truth) ** 2).sum() + new_classes for guess in (probabilities, shares))
    return float(1 - model / plain)


def dense_codes(column):
    return column.rank("dense").fill_null(0)


def all_columns(name, seed, folder):
    """With no limit; and how far the figures that a profile shows are from those on other rows."""
    table, fitted = load(name, seed)
    profile = cs.select(table[:fitted], table.columns[-1])
    tau = held_out_tau(table, fitted, profile.classes, profile.predict_proba(table[fitted:]))
    observed = profile.evaluate(table[fitted:]).observed
    misses = np.abs(profile.association.matrix - observed).diagonal()
    gains = sum(step.gain for step in profile.steps)
    size = len(profile.to_sql("t", dialect="snowflake").encode()) // 1000
    return name, tau, len(profile.features), abs(gains - tau), float(np.nanmean(misses)), size


def quantities(name, seed, folder):
    table, fitted = load(name, seed, *QUANTITIES[name])
    profile, values = cs.select(table[:fitted], table.columns[-1]), table[:, -1].to_numpy()
    guesses = profile.predict(table[fitted:]), values[:fitted].mean()
    model, plain = (float(((guess - values[fitted:]) ** 2).sum()) for guess in guesses)
    share = 1 - model / plain
    return (
        name,
        share,
        len(profile.features),
        profile.held_out_tau,
        abs(profile.held_out_tau - share),
    )


def five_columns(name, seed, folder):
    table, fitted = load(name, seed)
    profile = cs.select(table[:fitted], table.columns[-1], max_features=5)
    ours = held_out_tau(table, fitted, profile.classes, profile.predict_proba(table[fitted:]))
    coded = table.with_columns(
        ("L" + dense_codes(column).cast(str)).alias(column.name)
        for column in table
        if not column.dtype.is_numeric() or column.name == table.columns[-1]
    )
    coded[:fitted].write_csv(folder / "train.csv")
    coded[fitted:].write_csv(folder / "test.csv")
    peer = run_peer("khiops", "khiops_five.py", folder / "train.csv", folder / "test.csv")
    theirs = held_out_tau(coded, fitted, **peer) if peer else np.nan
    return name, ours, theirs, profile.held_out_tau, abs(profile.held_out_tau - ours)


def boosted_tau(table, fitted, names):
    """The held-out tau of gradient boosting on some columns, which it gets unbinned."""
    names = [name for name in table.columns if name in names]
    is_label = [not table[name].dtype.is_numeric() for name in names]
    columns = [
        common_codes(table[name]) if label else table[name]
        for name, label in zip(names, is_label, strict=True)
    ]
    rows = pl.DataFrame(columns).cast(float).to_numpy()
    model = HistGradientBoostingClassifier(
        categorical_features=is_label, early_stopping=True, l2_regularization=1, random_state=0
    )
    model.fit(rows[:fitted], table[:fitted, -1].to_numpy())
    return held_out_tau(table, fitted, model.classes_, model.predict_proba(rows[fitted:]))


def common_codes(column):
    """Codes for the commonest levels, as many as boosting takes; the rest are missing."""
    counts = column.drop_nulls().value_counts(name="_rows").sort("_rows", column.name)
    levels = counts[-250:, 0]
    return column.replace_strict(levels, range(len(levels)), default=None)


def deciles(column):
    if not column.dtype.is_numeric() or column.n_unique() <= 20:
        return dense_codes(column)
    return dense_codes(column.rank("min") * 10 // (column.count() + 1))


def ten_columns(name, seed, folder):
    table, fitted = load(name, seed)
    choices = [cs.select(table[:fitted], table.columns[-1], k=10).features]
    binned = pl.DataFrame(map(deciles, table[:fitted].drop(IDENTIFIERS, strict=False)))
    binned.write_csv(folder / "binned.csv")
    praznik = run_peer("praznik", "praznik_ten.R", folder / "binned.csv") or {}
    information = mutual_info_classif(binned[:, :-1], binned[:, -1], discrete_features=True)
    for places in (praznik.get("JMI"), praznik.get("CMIM"), np.argsort(-information)[:10]):
        choices.append(None if places is None else [binned.columns[at] for at in places])
    return name, *(boosted_tau(table, fitted, names) if names else np.nan for names in choices)


PARTS = {
    "all": (all_columns, ["tau", "columns", "error of the gains", "of the diagonal", "SQL kB"]),
    "quantities": (quantities, ["R²", "columns", "`held_out_tau`", "its error"]),
    "five": (five_columns, ["catsieve", "Khiops", "`held_out_tau`", "its error"]),
    "ten": (ten_columns, ["catsieve", "JMI", "CMIM", "mutual information"]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", cs.UnseenLevelWarning)
    with tempfile.TemporaryDirectory() as folder:
        for measure, headers in (PARTS[part] for part in arguments.parts):
            names = QUANTITIES if measure is quantities else TABLES
            rows = (measure(name, arguments.seed, Path(folder)) for name in names)
            figures = [row[1:] for row in print_table(["table", *headers], rows)]
            print_row(["mean", *np.mean(figures, 0)])
            print()


if __name__ == "__main__":
    main()
