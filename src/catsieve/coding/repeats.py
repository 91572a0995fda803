"""Finding a column that marks repeated units: many small sets of rows that belong together."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from catsieve.arrays import Array, Floats, Ints, code_type
from catsieve.coding.columns.census import Census, LabelCensus
from catsieve.coding.columns.codes import Coding, Ordered, encode
from catsieve.coding.columns.roles import NAMED_AS_KEY, is_named_as_predictor, is_named_as_unit
from catsieve.coding.encoder import Encoder
from catsieve.coding.inventory import take_inventory
from catsieve.coding.plan import Plan
from catsieve.coding.request import Source
from catsieve.coding.rows import row_hashes
from catsieve.inputs.batches import Frame
from catsieve.inputs.raw import as_floats, missing_rows

_FEWEST_SETS = 20
_LEAST_SHARE_REPEATED = 0.1
_SMALL_SET = 25
_MOST_CANDIDATES, _MOST_WITNESSES, _SAMPLED_ROWS = 4, 48, 4000
# A column is constant within sets if it changes this much less often than by chance.
_CHANGES_BY_CHANCE = 20


@dataclass(frozen=True)
class _Candidate:
    """A column whose values repeat, with the size of the set that a typical row is in."""

    name: Hashable
    census: Census
    size: float
    is_predictor: bool

    @property
    def is_label(self) -> bool:
        """Whether its values only tell sets apart. An amount may also be the same in each."""
        census = self.census
        if isinstance(census, LabelCensus) or not self.is_predictor:
            return True
        is_dense = bool(4 * census.distinct > census.high[-1] - census.low[0])
        return is_dense or is_named_as_unit(self.name) or bool(NAMED_AS_KEY.search(str(self.name)))

    @property
    def proofs_needed(self) -> int:
        """How many columns must be constant within its sets."""
        if is_named_as_unit(self.name):
            return int(self.size > _SMALL_SET)
        return 2 if self.is_predictor else 1


def with_repeated_units(plan: Plan) -> Plan:
    """The plan, with groups if a column marks them."""
    candidates, schema = _candidates(plan), plan.schema
    if not candidates:
        return plan
    columns = [] if plan.matrix is not None else np.flatnonzero(schema.sizes > 1).tolist()
    witnesses = columns[:: len(columns) // _MOST_WITNESSES + 1]
    doubtful = [one for one in candidates if one.proofs_needed]
    proofs = {}
    if doubtful:
        names = [*(one.name for one in doubtful), *(schema.names[at] for at in witnesses)]
        rate = _SAMPLED_ROWS / schema.rows.used
        step = partial(_sampled_sets, plan.encoder, names[: len(doubtful)], witnesses, rate)
        samples = plan.table.reduce(plan.encoder.reader.needs(names), step, _joined)
        codings = [plan.encoder.outcome.coding, *(schema.codings[at] for at in witnesses)]
        proofs = {
            one.name: _proofs(rows, codings) for one, rows in zip(doubtful, samples, strict=True)
        }
    found = [one for one in candidates if proofs.get(one.name, 0) >= one.proofs_needed]
    # Of nested units, such as people in households, the larger hold the smaller together.
    found.sort(key=lambda one: (one.proofs_needed > 1, not one.is_label, -one.size))
    return _grouped_by(found[0], plan) if found else plan


def _candidates(plan: Plan) -> list[_Candidate]:
    """The likeliest few, judged by their names and by how their values repeat."""
    reader, schema = plan.encoder.reader, plan.schema
    findings = plan.inventory.columns
    identifiers = [name for name, why in schema.set_aside.items() if why.startswith("identifier")]
    if unread := [name for name in (*plan.spare, *identifiers) if name not in findings]:
        findings = findings | take_inventory(plan.table, reader, unread).columns
    request, candidates = reader.request, []
    declared = {*request.named, *request.numeric_names, *request.orders}
    for name, found in findings.items():
        census = found.census
        if not census or census.distinct < _FEWEST_SETS or not (sample := census.sample):
            continue
        repeated = sample.counts[sample.counts > 1]
        if len(repeated) < _FEWEST_SETS or name in declared or is_named_as_predictor(name):
            continue
        size = (sample.counts**2).sum() / sample.counts.sum()
        is_common = repeated.sum() >= _LEAST_SHARE_REPEATED * sample.counts.sum()
        if is_common and size <= (
            census.present / _FEWEST_SETS if is_named_as_unit(name) else _SMALL_SET
        ):
            candidates.append(_Candidate(name, census, size, name in schema.positions))
    candidates.sort(key=lambda one: (one.proofs_needed, not one.is_label, one.size, str(one.name)))
    return candidates[:_MOST_CANDIDATES]


def _sampled_sets(
    encoder: Encoder, names: Sequence[Hashable], witnesses: Sequence[int], rate: float, frame: Frame
) -> list[Floats]:
    """For each candidate, all the rows of some of its sets: its value, the class, and codes."""
    reader = encoder.reader
    rows = reader.rows(frame)
    classes = encoder.target(rows, frame)["classes"]
    others = [
        (rows.of(reader.column(frame, encoder.names[at])), encoder.codings[at]) for at in witnesses
    ]
    samples = []
    for name in names:
        column = rows.of(reader.column(frame, name))
        hashed = row_hashes(column)
        is_sampled = hashed < rate * 2**32
        if (absent := missing_rows(column)) is not None:
            is_sampled &= ~absent
        places = np.flatnonzero(is_sampled)
        keys = as_floats(column.take(places)) if column.unit else hashed[places]
        codes = [encode(other.take(places), coding) for other, coding in others]
        samples.append(np.array([keys, classes[places], *codes], np.float64))
    return samples


def _joined(parts: Sequence[list[Floats]]) -> list[Floats]:
    return [np.hstack(alike) for alike in zip(*parts, strict=True)]


def _proofs(rows: Floats, codings: Sequence[Coding]) -> int:
    """How many columns are constant within its sets. A shared outcome is enough on its own."""
    # Narrow keys are sorted by radix, which is several times as fast.
    keys = [codes.astype(code_type(one.size)) for codes, one in zip(rows[1:], codings, strict=True)]
    rows = rows[:, np.lexsort((*keys[::-1], rows[0]))]
    changes = np.diff(rows) != 0
    is_next_in_set = ~changes[0] & changes.any(0)  # copies of a row agree under any column
    by_rows = zip(rows[1:].astype(np.int64), changes[1:, is_next_in_set], codings, strict=True)
    starts = np.flatnonzero(np.append(True, changes[0]))
    is_shared = [
        _is_constant(codes, changed) and not _is_recode(codes[starts], coding)
        for codes, changed, coding in by_rows
    ]
    return sum(is_shared) + is_shared[0]


def _is_constant(codes: Ints, changed: Array) -> bool:
    by_chance = len(changed) * (1 - ((np.bincount(codes) / max(len(codes), 1)) ** 2).sum())
    return bool(by_chance >= _CHANGES_BY_CHANCE * max(changed.sum(), 1))


def _is_recode(by_set: Ints, coding: Coding) -> bool:
    """Whether a column only renames the sets, or follows their numbers as age groups do age."""
    steps = np.diff(by_set)
    if isinstance(coding, Ordered):
        return bool(min((steps > 0).sum(), (steps < 0).sum()) <= 1 + len(steps) // 50)
    return bool(np.count_nonzero(steps) <= 2 * len(np.unique(by_set)))


def _grouped_by(units: _Candidate, plan: Plan) -> Plan:
    name, schema, encoder = units.name, plan.schema, plan.encoder
    sets, rows = units.census.distinct, units.census.present
    assumed = (
        f"Rows with the same {name!r} are taken to belong together (about {sets:,} groups of "
        f"{rows / sets:.1f} rows){', and it is no predictor' * units.is_label}. If the rows are "
        "independent, pass groups=False (--no-groups)."
    )
    schema = replace(schema, design=replace(schema.design, groups=name, assumed=(assumed,)))
    if units.is_predictor and units.is_label:
        kept = [at for at, one in enumerate(schema.names) if one != name]
        names, codings = [schema.names[at] for at in kept], [schema.codings[at] for at in kept]
        set_aside = schema.set_aside | {name: "identifier: it marks rows that belong together"}
        schema = replace(schema, names=names, codings=codings, set_aside=set_aside)
        encoder = replace(encoder, names=names, codings=codings)
    reader = encoder.reader.grouped_by(Source(name, None, in_table=True))
    return replace(plan, schema=schema, encoder=replace(encoder, reader=reader, finest=None))
