"""A real cluster of two worker processes gives what one process gives."""

import json
import logging
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, wait

import catsieve as cs
from catsieve import budgets
from catsieve.coding.request import Request
from catsieve.counting.distributed import DistributedCounter
from catsieve.counting.opening import open_counter
from catsieve.reduction.counting import distributed as reduct_counting
from catsieve.runtime.dask_workers import DaskWorkers
from tests.scale.tables import answers, assert_same, awkward_table

TABLE = awkward_table()


@contextmanager
def local_client(**shape):
    with (
        LocalCluster(
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
            **shape,
        ) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def shared_client():
    with local_client(n_workers=2, threads_per_worker=1) as client:
        yield client


@pytest.fixture
def client(shared_client):
    shared_client.wait_for_workers(2, timeout=60)
    with shared_client.as_current():
        yield shared_client


def partitioned(table, *borders):
    """Partitions between these rows. A border given twice makes an empty one."""
    edges = [0, *borders, len(table)]
    parts = [dask.delayed(table.iloc[a:b]) for a, b in pairwise(edges)]
    return dd.from_delayed(parts, meta=table.iloc[:0])


@pytest.mark.parametrize("units", [{"subject": np.arange(1500) // 3}, {}])
def test_a_quantity_an_order_and_a_design_are_found_in_partitions(client, units):
    rng = np.random.default_rng(0)
    y, levels = rng.integers(50, size=1500), ["low", "mid", "high"]
    grade = pd.Categorical.from_codes(rng.integers(3, size=1500), levels, ordered=True)
    table = pd.DataFrame({"x": y + rng.normal(size=1500) * 9, "grade": grade, "y": y, **units})
    table = pd.concat([table, table], ignore_index=True)
    request = Request(target="y", quantities=True, finds_groups=True)
    whole, parts = (open_counter(one, request) for one in (table, partitioned(table, 9, 9, 1700)))
    assert (parts.schema.kind, parts.schema.roles()["grade"]) == ("quantity", "ordered")
    assert parts.schema.design.has_groups
    assert parts.schema.design == whole.schema.design
    assert np.array_equal(parts.units.keys, whole.units.keys)
    assert parts.moments(parts.root) == pytest.approx(whole.moments(whole.root))


@pytest.mark.parametrize(
    ("borders", "keywords"),
    [((0, 50, 50, 1500, 2970, 3000), {"weights": "w"}), ((2960,), {"missing": "drop"})],
)
def test_answers_do_not_depend_on_partitions(client, borders, keywords):
    assert_same(answers(partitioned(TABLE, *borders), **keywords), answers(TABLE, **keywords))


@pytest.mark.parametrize(
    ("target", "design"),
    [("y", {"strata": "kids"}), ("amount", {"groups": "home", "strata": "kids"})],
)
def test_designs_and_quantities_do_not_depend_on_partitions(client, design, target):
    table = TABLE.assign(amount=np.exp(3 * TABLE.noise + TABLE.age / 4))

    def measured(data):
        keywords = {"columns": ["job", "age"], "weights": "w", "missing": "drop", **design}
        return [
            verb(data, target, **keywords).to_dict()
            for verb in (cs.associate, cs.rank, cs.discretize)
        ]

    assert_same(measured(partitioned(table, 50, 50, 1500)), measured(table))


def test_dates_that_dask_has_made_text_are_dates(client):
    table = TABLE[["y"]].assign(day=TABLE.day.dt.date)
    found, expected = (cs.rank(one, "y").to_dict() for one in (dd.from_pandas(table, 3), table))
    assert_same(found, expected)


def test_counts_add_up_through_a_deep_tree():
    table = partitioned(TABLE, *range(150, 3000, 150))
    # Each thread gets a piece, and so many pieces are not merged in one step.
    with local_client(n_workers=1, threads_per_worker=20) as client, client.as_current():
        for ask in (
            lambda data: cs.associate(data, data["y"], by=["home", "name"], counts="n"),
            lambda data: cs.pairwise(data, columns=["name", "home", "job"], weights="w"),
        ):
            assert_same(ask(table).to_dict(), ask(TABLE).to_dict())


def test_the_same_groups_are_held_out(client):
    keywords = {"columns": ["age"], "groups": "home"}
    spread, whole = (cs.select(one, "y", **keywords) for one in (partitioned(TABLE, 999), TABLE))
    assert spread.held_out_tau == pytest.approx(whole.held_out_tau)


def test_a_quantity_is_fitted_checked_and_scored_alike(client, monkeypatch):
    for name, value in {"MANY_CELLS": 100, "FEWEST_KEPT": 1000, "CLEAR_NATS": 0.01}.items():
        monkeypatch.setattr(budgets, name, value)
    table = TABLE.assign(amount=3 * TABLE.noise + TABLE.age.fillna(0) / 4 + TABLE.index % 7)
    keywords = {"columns": ["noise", "age"], "groups": "home", "weights": "w", "time": "day"}
    parts = partitioned(table, 50, 1700)
    spread, whole = (cs.select(one, "amount", **keywords) for one in (parts, table))
    assert len(whole.features) == 2
    assert spread.held_out_tau == pytest.approx(whole.held_out_tau, abs=1e-4)
    assert spread.predict(parts).compute().to_numpy() == pytest.approx(
        whole.predict(table), abs=1e-3
    )
    assert whole.evaluate(parts).tau == pytest.approx(whole.evaluate(table).tau)


def reduct_table(kind, levels):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.integers(0, levels, (600, 6)), columns=list("abcdef"))
    table["twin"] = 2 - table.a
    table["sum"] = (table.b + table.c) % 3
    table["y"] = np.where(table.a == 0, 0, (table.a + table.b + table.c) % 3)
    table["w"] = 1 + table.d / 3
    if kind == "mixed":  # patterns with one mix of classes settle their cell, in whichever shard
        table = pd.concat([table, table.assign(y=table.y + table.e.clip(0, 1))], ignore_index=True)
    return table.sort_values("y", ignore_index=True)


@pytest.fixture
def shuffles(monkeypatch):
    """The shards of each shuffle. The first groups whole patterns, and later ones cells."""
    shuffled, shuffle = [], reduct_counting.shuffle_by_cell

    def record(counter, columns):
        shuffled.append(shuffle(counter, columns))
        return shuffled[-1]

    monkeypatch.setattr(reduct_counting, "shuffle_by_cell", record)
    return shuffled


@pytest.mark.parametrize(
    ("kind", "levels", "keywords"),
    [
        ("pure", 12, {"target": "y", "exclude": "w", "criterion": "tau", "keep": 0.9}),
        ("mixed", 2, {"target": "y", "weights": "w"}),
        ("pure", 12, {"exclude": ["y", "w"]}),
    ],
)
def test_reducts_by_counts_and_by_shuffle(client, shuffles, kind, levels, keywords):
    table = reduct_table(kind, levels)
    expected = cs.reduct(table, **keywords).to_dict()
    assert expected["twins"] == [["a", "twin"]]
    assert_same(cs.reduct(partitioned(table, 0, 100, 400), **keywords).to_dict(), expected)
    assert (len(shuffles) > 2) == (levels > 2)  # one more brings each rule's rows together


def test_a_measurement_is_cut_where_it_lies(client):
    table = TABLE[["age", "noise", "job"]].assign(y=TABLE.noise > 0.37)
    found = cs.reduct(partitioned(table, 1000), "y")
    assert found.features == ["noise"]
    assert_same(found.to_dict(), cs.reduct(table, "y").to_dict())
    with pytest.raises(cs.DataError, match="one machine"):
        cs.redundancy(partitioned(table, 1000))


def test_models_return_dask_collections(client):
    profile, table = cs.select(TABLE, "y"), partitioned(TABLE, 0, 1000)
    bins, classes = profile.binning.transform(table), profile.predict(table)
    probabilities = profile.predict_proba(table)
    assert [type(one) for one in (bins, classes, probabilities)] == [
        dd.DataFrame,
        dd.Series,
        da.Array,
    ]
    pd.testing.assert_frame_equal(bins.compute(), profile.binning.transform(TABLE))
    assert classes.compute().to_dict() == dict(enumerate(profile.predict(TABLE)))
    assert (probabilities.compute() == profile.predict_proba(TABLE)).all()


def test_what_cannot_run_distributed_names_the_way_out(client):
    table = partitioned(TABLE, 1000)
    with pytest.raises(cs.DataError, match="pass its name"):
        cs.rank(table, TABLE.y)
    with pytest.raises(cs.DataError, match="pass its name"):
        cs.rank(table, table.kids > 2)
    with pytest.raises(cs.DataError, match=r"row 6 .* of partition 1"):
        cs.rank(partitioned(TABLE.assign(w=1 - 2 * (TABLE.index == 1005)), 1000), "y", weights="w")


def test_a_dask_table_needs_a_client():
    with pytest.raises(cs.OptionError, match="needs a client"):
        cs.rank(partitioned(TABLE, 1000), "y")


def test_a_closed_client_and_an_absent_scheduler_are_named(client):
    with Client(client.scheduler.address, set_as_default=False) as other, other.as_current():
        profile = cs.select(partitioned(TABLE), "y", columns="kids")
    with pytest.raises(cs.DataError, match="is closed"):
        profile.predict(TABLE)
    with (
        pytest.raises(cs.OptionError, match="No Dask scheduler"),
        DaskWorkers.at("no://where"),
    ):
        pass


def test_the_command_line_reads_a_file_on_the_workers(client, tmp_path):
    (path := tmp_path / "table.csv").write_text("A title\n\n" + TABLE.to_csv(index=False))
    command = [sys.executable, "-c", "from catsieve.cli import main; main()", "rank", str(path)]
    options = ["-t", "Y", "--json", "--scheduler", client.scheduler.address]
    before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    printed = subprocess.run([*command, *options], capture_output=True, check=True).stdout
    assert_same(json.loads(printed), cs.rank(path, "y").to_dict())
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before


def kill_holder_of(client, future):
    wait(future)
    [worker, *_] = client.who_has([future])[future.key]
    os.kill(client.run(os.getpid, workers=[worker])[worker], signal.SIGKILL)
    return worker


def test_a_worker_killed_in_a_reduct_changes_nothing(client, monkeypatch, shuffles):
    table, killed, reduce = reduct_table("pure", 12), [], DaskWorkers.reduce

    def kill_once_shuffled(workers, *arguments):
        if len(shuffles) > 1 and not killed:
            killed.append(kill_holder_of(client, shuffles[-1][0]))
        return reduce(workers, *arguments)

    monkeypatch.setattr(DaskWorkers, "reduce", kill_once_shuffled)
    found = cs.reduct(partitioned(table, 300), "y", exclude="w")
    assert killed[0] not in client.nthreads()
    assert_same(found.to_dict(), cs.reduct(table, "y", exclude="w").to_dict())


def test_a_worker_killed_in_a_search_changes_nothing(client, monkeypatch):
    killed, refine = [], DistributedCounter.refine

    def kill_at_the_second_column(counter, cells, view):
        if cells.views and not killed:
            killed.append(kill_holder_of(client, cells.rows.futures[0]))
        return refine(counter, cells, view)

    monkeypatch.setattr(DistributedCounter, "refine", kill_at_the_second_column)
    profile = cs.select(partitioned(TABLE, 700, 1500, 2200), "y", weights="w")
    expected = cs.select(TABLE, "y", weights="w")
    assert killed[0] not in client.nthreads()
    assert len(profile.steps) > 1
    assert_same(profile.binning.to_dict(), expected.binning.to_dict())
    assert_same(profile.association.to_dict(), expected.association.to_dict())


def test_segments_are_those_of_one_process(client):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(20, 80, 900), "job": rng.choice(list("abc"), 900)})
    table["y"] = rng.random(900) < 0.1 + 0.4 * (table["age"] > 50) + 0.3 * (table["job"] == "a")
    table["w"] = rng.lognormal(0, 0.3, 900)
    lazy = partitioned(table, 300, 300, 500)
    here, there = (cs.segments(one, "y", max_segments=3, weights="w") for one in (table, lazy))
    assert there.rules == here.rules
    figures = [one.to_frame().drop("rule", "condition").to_numpy() for one in (here, there)]
    assert figures[1] == pytest.approx(figures[0])
    assert there.assign(lazy).compute().tolist() == here.assign(table).tolist()
    assert there.predict_proba(lazy).compute() == pytest.approx(here.predict_proba(table))
