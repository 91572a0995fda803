"""The shared records, from and to the things that they stand for."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np

from catsieve.arrays import Codes, code_type
from catsieve.binning.rules import Cuts, Groups, Rule
from catsieve.coding.schema import Design
from catsieve.counting.counts import Cells, States
from catsieve.measures.class_weights import class_alphas
from catsieve.measures.design.means import Means
from catsieve.model.bins import Bins, ColumnBins, ForwardStep
from catsieve.model.record import CrossTable, Findings
from catsieve.model.saved import records


def saved_bins(bins: Bins) -> records.Binning:
    return records.Binning(
        target=list(bins.target),
        kind=bins.kind,
        event=bins.event,
        classes=list(bins.classes),
        columns=[
            records.Column(
                name=name,
                rule=_saved_rule(one.rule),
                counts=one.counts.tolist(),
                convention=cast(Any, one.convention),
                means=_saved_means(one.means) if one.means else None,
                optimism=one.optimism,
                rows=None if one.rows is None else one.rows.tolist(),
            )
            for name, one in bins.columns.items()
        ],
        set_aside=saved_texts(bins.set_aside),
        notes=list(bins.notes),
        titles=saved_texts(bins.titles),
        assumed=list(bins.assumed),
        steps=[records.ForwardStep(**vars(step)) for step in bins.steps],
    )


def restored_bins(saved: records.Binning) -> Bins:
    columns = {
        one.name: ColumnBins(
            _rule(one.rule),
            np.array(one.counts),
            one.convention,
            _means(one.means),
            one.optimism,
            None if one.rows is None else np.array(one.rows),
        )
        for one in saved.columns
    }
    return Bins(
        target=saved.target,
        classes=saved.classes,
        columns=columns,
        set_aside=restored_texts(saved.set_aside),
        notes=saved.notes,
        kind=saved.kind,
        event=saved.event,
        titles=restored_texts(saved.titles),
        assumed=saved.assumed,
        steps=[ForwardStep(**dict(step)) for step in saved.steps],
    )


def saved_findings(findings: Findings) -> dict[str, Any]:
    """The fields of `records.Findings`."""
    return {
        "stop_reason": findings.stop_reason,
        "roles": saved_texts(findings.roles),
        "set_aside": saved_texts(findings.set_aside),
        "alternatives": [
            records.Alternatives(column=name, others=saved_figures(others))
            for name, others in findings.alternatives.items()
        ],
        "leaks": saved_figures(findings.leaks),
        "unpaired": list(findings.unpaired),
        "titles": saved_texts(findings.titles),
        "notes": list(findings.notes),
        "class_shares": findings.class_shares.tolist(),
        "class_scales": findings.class_scales.tolist(),
    }


def restored_findings(saved: records.Findings, bins: Bins) -> Findings:
    return Findings(
        features=list(bins.columns),
        stop_reason=saved.stop_reason,
        roles=restored_texts(saved.roles),
        set_aside=restored_texts(saved.set_aside),
        alternatives={one.column: restored_figures(one.others) for one in saved.alternatives},
        leaks=restored_figures(saved.leaks),
        unpaired=saved.unpaired,
        titles=restored_texts(saved.titles),
        notes=saved.notes,
        class_shares=np.array(saved.class_shares),
        class_scales=np.array(saved.class_scales),
    )


def saved_design(design: Design) -> records.Design:
    return records.Design(groups=design.groups, strata=design.strata, assumed=[*design.assumed])


def restored_design(saved: records.Design) -> Design:
    return Design(saved.groups, saved.strata, tuple(saved.assumed))


def saved_cross_table(table: CrossTable) -> records.Association:
    cells, weights = table.counts, table.class_weights
    spans = [slice(*ends) for ends in pairwise(cells.states.starts.tolist())]
    return records.Association(
        columns=cells.keys.shape[1],
        class_weights=weights
        if isinstance(weights, str)
        else [records.ClassWeight(label=key, weight=float(one)) for key, one in weights.items()],
        weighted=table.weighted,
        no_inference=table.no_inference,
        notes=list(table.notes),
        cells=[
            records.WeightedCell(
                bins=bins,
                classes=cells.states.klass[span].tolist(),
                counts=cells.weight[span].tolist(),
                squares=cells.square[span].tolist(),
            )
            for bins, span in zip(cells.keys.tolist(), spans, strict=True)
        ],
    )


def restored_cross_table(saved: records.Association, binning: records.Binning) -> CrossTable:
    cells, classes = saved.cells, len(binning.classes)
    counts = Cells(
        views=(),
        keys=keys_of(cells, binning.sizes[: saved.columns]),
        states=States(
            cell=np.repeat(np.arange(len(cells)), [len(cell.classes) for cell in cells]),
            klass=np.concatenate([cell.classes for cell in cells]),
        ),
        weight=np.concatenate([cell.counts for cell in cells]),
        square=np.concatenate([cell.squares for cell in cells]),
        classes=classes,
        rows=None,
    )
    written = saved.class_weights
    weights = written if isinstance(written, str) else {one.label: one.weight for one in written}
    class_alphas(weights, binning.classes, np.ones(classes))  # refuses those of other classes
    return CrossTable(counts, weights, saved.weighted, saved.no_inference, saved.notes)


def keys_of(cells: Sequence[records.Cell], sizes: list[int]) -> Codes:
    keys = np.array([cell.bins for cell in cells], code_type(max(sizes, default=1)))
    return keys.reshape(len(cells), len(sizes))


def _saved_rule(rule: Rule) -> records.CutsRule | records.GroupsRule:
    if isinstance(rule, Cuts):
        cuts, special = list(rule.edges), list(rule.special)
        return records.CutsRule(
            kind="cuts",
            unit=rule.unit,
            cuts=cuts,
            special=special,
            words=list(rule.words),
            missing=rule.missing,
        )
    return records.GroupsRule(
        kind="groups", groups=list(map(list, rule.groups)), missing=rule.missing
    )


def _rule(saved: records.CutsRule | records.GroupsRule) -> Rule:
    if isinstance(saved, records.CutsRule):
        return Cuts(
            tuple(saved.cuts), saved.unit, tuple(saved.special), tuple(saved.words), saved.missing
        )
    return Groups(tuple(map(tuple, saved.groups)), saved.missing)


def _saved_means(means: Means) -> records.Means:
    return records.Means(
        values=means.values.tolist(),
        errors=means.errors.tolist(),
        variance=means.variance,
        correlation=means.correlation,
    )


def _means(saved: records.Means | None) -> Means | None:
    if saved is None:
        return None
    return Means(np.array(saved.values), np.array(saved.errors), saved.variance, saved.correlation)


def saved_texts(texts: Mapping[Hashable, str]) -> list[records.ColumnText]:
    return [records.ColumnText(column=name, text=text) for name, text in texts.items()]


def restored_texts(saved: list[records.ColumnText]) -> dict[Hashable, str]:
    return {one.column: one.text for one in saved}


def saved_figures(figures: Mapping[Hashable, float]) -> list[records.ColumnFigure]:
    return [records.ColumnFigure(column=name, value=value) for name, value in figures.items()]


def restored_figures(saved: list[records.ColumnFigure]) -> dict[Hashable, float]:
    return {one.column: one.value for one in saved}
