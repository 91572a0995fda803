"""Every job through Python, an estimator and the command line, at two sizes."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

import catsieve as cs
from benchmarks.breadth.functions import FUNCTIONS, MILLION, seconds, synthetic
from benchmarks.tables import print_table, verdict
from catsieve import sklearn

MOST_GROWTH = 12
PROGRAM = Path(sys.executable).with_name("catsieve")


class Case:
    """A table of 20 columns with three targets, as frames and files, and what is fitted to it."""

    def __init__(self, folder, rows):
        self.folder = folder / str(rows)
        self.folder.mkdir()
        table = synthetic(rows=rows, width=20)
        self.y = table["y"].to_numpy()
        self.event = self.y // 2
        self.amount = self.y + np.random.default_rng(0).normal(size=rows)
        for name in ("y", "event", "amount"):
            table.with_columns(y=getattr(self, name)).write_parquet(self.folder / f"{name}.parquet")
        table.write_csv(self.folder / "y.csv")
        self.table = table.to_pandas().astype("category")
        self.x = self.table.drop(columns="y")

    def run(self, command):
        subprocess.run(
            [PROGRAM, *command.split()], check=True, capture_output=True, cwd=self.folder
        )

    @cached_property
    def classifier(self):
        return self._saved(sklearn.ProfileClassifier().fit(self.x, self.y), "profile_", "profile")

    @property
    def profile(self):
        return self.classifier.profile_

    @cached_property
    def regressor(self):
        return self._saved(
            sklearn.ProfileRegressor().fit(self.x, self.amount), "profile_", "amount"
        )

    @cached_property
    def discretizer(self):
        return self._saved(sklearn.Discretizer().fit(self.x, self.y), "binning_", "bins")

    @cached_property
    def card(self):
        return self._saved(cs.scorecard(self.x, self.event, event=1), None, "card")

    @cached_property
    def segments(self):
        return self._saved(cs.segments(self.x, self.y), None, "segments")

    @cached_property
    def reduct(self):
        return cs.reduct(self.x, self.y).features

    def _saved(self, fitted, attribute, name):
        (getattr(fitted, attribute) if attribute else fitted).save(self.folder / f"{name}.json")
        return fitted


@dataclass(frozen=True)
class Job:
    """`needs` is what must be fitted before the clock starts."""

    python: Callable
    estimator: Callable | None = None
    command: str | None = None
    needs: str | None = None


def verb(name, estimator=None, options="--target y"):
    fit = estimator and (lambda case: estimator().fit(case.x, case.y))
    return Job(lambda case: FUNCTIONS[name](case.table), fit, f"{name} y.parquet {options}")


def applying(model):
    return f"apply {model}.json y.parquet --output out.parquet"


JOBS = {
    "`select`": Job(verb("select").python, verb("select", sklearn.Selector).estimator),
    "`select` and its report": Job(
        lambda case: cs.select(case.x, case.y).to_html(),
        command="select y.parquet --target y --report out.html",
    ),
    "`select` for a quantity": Job(
        lambda case: cs.select(case.x, case.amount),
        lambda case: sklearn.ProfileRegressor().fit(case.x, case.amount),
    ),
    "the same and its report": Job(
        lambda case: cs.select(case.x, case.amount).to_html(),
        command="select amount.parquet --target y --report out.html",
    ),
    "`scorecard` and its report": Job(
        lambda case: cs.scorecard(case.x, case.event, event=1).to_html(),
        command="scorecard event.parquet --target y --event 1 --report out.html",
    ),
    "`segments`": verb("segments"),
    "`discretize`": verb("discretize", sklearn.Discretizer),
    "`associate`": verb("associate", options="--target y --by x0,x1"),
    "`rank`": verb("rank"),
    "`rank` for a quantity": Job(
        lambda case: cs.rank(case.x, case.amount), command="rank amount.parquet --target y"
    ),
    "`pairwise`": verb("pairwise", options=""),
    "`equivalence`": verb("equivalence", options="--target y -a x0 -b x1"),
    "`redundancy`": verb("redundancy", options=""),
    "`reduct`": verb("reduct", sklearn.ReductSelector),
    "`reducts`, the first ten": Job(lambda case: list(cs.reducts(case.x, case.y, limit=10))),
    "`is_reduct`": Job(lambda case: cs.is_reduct(case.x, case.reduct, case.y), needs="reduct"),
    "`read`, from CSV": Job(lambda case: cs.read(case.folder / "y.csv")),
    "`predict_proba`": Job(
        lambda case: case.profile.predict_proba(case.x),
        lambda case: case.classifier.predict_proba(case.x),
        applying("profile"),
        "profile",
    ),
    "`predict`": Job(
        lambda case: case.profile.predict(case.x),
        lambda case: case.classifier.predict(case.x),
        needs="profile",
    ),
    "`predict` for a quantity": Job(
        lambda case: case.regressor.profile_.predict(case.x),
        lambda case: case.regressor.predict(case.x),
        applying("amount"),
        "regressor",
    ),
    "`explain`": Job(lambda case: case.profile.explain(case.x), needs="profile"),
    "`evaluate`": Job(
        lambda case: case.profile.evaluate(case.table, "y"),
        command="evaluate profile.json y.parquet --target y",
        needs="profile",
    ),
    "`score`": Job(lambda case: case.card.score(case.x), None, applying("card"), "card"),
    "`reasons`": Job(lambda case: case.card.reasons(case.x), needs="card"),
    "`assign`": Job(
        lambda case: case.segments.assign(case.x), None, applying("segments"), "segments"
    ),
    "`transform`": Job(
        lambda case: case.discretizer.binning_.transform(case.x),
        lambda case: case.discretizer.transform(case.x),
        applying("bins"),
        "discretizer",
    ),
    "`to_html`": Job(lambda case: case.profile.to_html(), needs="profile"),
    "`to_sql`": Job(
        lambda case: case.profile.to_sql("rows"), None, "sql profile.json --table rows", "profile"
    ),
    "`save`": Job(lambda case: case.profile.save(case.folder / "out.json"), needs="profile"),
    "`load`": Job(lambda case: cs.load(case.folder / "profile.json"), needs="profile"),
}


def interfaces(folder, rows=MILLION):
    """Each call is the best of three, since the first to touch new memory is far slower."""
    cases = [Case(folder, rows), Case(folder, 10 * rows)]

    def timed(call):
        if call is None:
            return ""
        usual, large = (seconds(call, case) for case in cases)
        growth = f"{large / usual:.1f}x"
        if large > MOST_GROWTH * usual:
            growth += f", {verdict(False)}"
        return f"{usual:.3f}, {large:.3f} ({growth})"

    def row(name, job):
        for case in cases if job.needs else ():
            getattr(case, job.needs)
        command = job.command and partial(Case.run, command=job.command)
        return name, *map(timed, (job.python, job.estimator, command))

    headers = [f"{rows:,} rows by 20, and ten times them", "Python", "estimator", "command"]
    print_table(headers, (row(*one) for one in JOBS.items()))
