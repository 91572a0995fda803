"""A profile or a binning, put into the saved form."""

from collections.abc import Hashable, Mapping
from itertools import pairwise
from os import PathLike

import numpy as np

from catsieve.api.measuring.association import Association
from catsieve.api.modelling.discretization import Discretization
from catsieve.api.modelling.profile import Profile
from catsieve.binning.rules import Cuts, Rule
from catsieve.model.predictor import Predictor
from catsieve.model.saved import layout
from catsieve.model.saved.file import write_model


def save(model: Profile | Discretization, path: str | PathLike[str]) -> None:
    """Write a profile or a binning as JSON, whole or not at all."""
    saved = layout.Model(
        format="catsieve",
        version=1,
        binning=_binning(model.binning if isinstance(model, Profile) else model),
        profile=_profile(model) if isinstance(model, Profile) else None,
    )
    write_model(saved, path)


def _binning(binning: Discretization) -> layout.Binning:
    return layout.Binning(
        target=list(binning.target),
        classes=list(binning.classes),
        columns=[
            layout.Column(name=name, rule=_rule(one.rule), counts=one.counts.tolist())
            for name, one in binning.columns.items()
        ],
        set_aside=_texts(binning.set_aside),
        notes=list(binning.notes),
    )


def _rule(rule: Rule) -> layout.CutsRule | layout.GroupsRule:
    if isinstance(rule, Cuts):
        cuts, special = list(rule.edges), list(rule.special)
        return layout.CutsRule(kind="cuts", unit=rule.unit, cuts=cuts, special=special)
    return layout.GroupsRule(kind="groups", groups=list(map(list, rule.groups)))


def _profile(profile: Profile) -> layout.Profile:
    known = profile._held_out  # reading `held_out_tau` would compute it
    return layout.Profile(
        steps=[
            layout.Step(
                column=step.column,
                gain=step.gain,
                tau=step.tau,
                cells=step.cells,
                p_value=step.p_value,
                passed_guard=bool(step.passed_guard),
                partner=step.partner,
            )
            for step in profile.steps
        ],
        stop_reason=profile.stop_reason,
        held_out=None if known is None else layout.HeldOut(tau=known[0], standard_error=known[1]),
        roles=_texts(profile.roles),
        set_aside=_texts(profile.set_aside),
        alternatives=[
            layout.Alternatives(column=name, others=_figures(others))
            for name, others in profile.alternatives.items()
        ],
        leaks=_figures(profile.leaks),
        unpaired=list(profile.unpaired),
        titles=_texts(profile.titles),
        notes=list(profile.notes),
        class_shares=profile.class_shares.tolist(),
        class_scales=profile.class_scales.tolist(),
        predictor=_predictor(profile.predictor),
        association=_association(profile.association),
    )


def _predictor(predictor: Predictor) -> layout.Predictor:
    classes = len(predictor.intercept)
    return layout.Predictor(
        strength=predictor.strength,
        intercept=predictor.intercept.tolist(),
        terms=[
            layout.Term(
                features=list(map(int, term.features)),
                effects=term.effects.reshape(-1, classes).tolist(),
            )
            for term in predictor.terms
        ],
        cells=[
            layout.Cell(
                bins=bins, classes=np.flatnonzero(row).tolist(), counts=row[row > 0].tolist()
            )
            for bins, row in zip(predictor.keys.tolist(), predictor.counts, strict=True)
            if row.any()
        ],
    )


def _association(association: Association) -> layout.Association:
    cells, weights = association.counts, association.class_weights
    spans = [slice(*ends) for ends in pairwise(cells.states.starts.tolist())]
    return layout.Association(
        columns=len(association.by),
        class_weights=weights
        if isinstance(weights, str)
        else [layout.ClassWeight(label=key, weight=float(one)) for key, one in weights.items()],
        weighted=association.weighted,
        no_inference=association.no_inference,
        notes=list(association.notes),
        cells=[
            layout.WeightedCell(
                bins=bins,
                classes=cells.states.klass[span].tolist(),
                counts=cells.weight[span].tolist(),
                squares=cells.square[span].tolist(),
            )
            for bins, span in zip(cells.keys.tolist(), spans, strict=True)
        ],
    )


def _texts(texts: Mapping[Hashable, str]) -> list[layout.ColumnText]:
    return [layout.ColumnText(column=name, text=text) for name, text in texts.items()]


def _figures(figures: Mapping[Hashable, float]) -> list[layout.ColumnFigure]:
    return [layout.ColumnFigure(column=name, value=value) for name, value in figures.items()]
