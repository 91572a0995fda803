"""`load`: a profile or a binning, rebuilt from its saved form."""

from collections.abc import Hashable, Sequence
from os import PathLike

import numpy as np

from catsieve.api.measuring.association import Association
from catsieve.api.modelling.discretization import Discretization
from catsieve.api.modelling.profile import Profile, Step
from catsieve.api.modelling.saving import save
from catsieve.arrays import Codes, code_type
from catsieve.binning.rules import Cuts, Groups, Rule
from catsieve.counting.counts import Cells, States
from catsieve.errors import OptionError
from catsieve.model.bins import ColumnBins
from catsieve.model.predictor import Predictor
from catsieve.model.saved import layout
from catsieve.model.saved.file import damaged, read_model
from catsieve.model.smoothing import Term

__all__ = ["load", "save"]


def load(path: str | PathLike[str]) -> Profile | Discretization:
    """Open a profile or a binning that this or any earlier release saved.

    The file is plain JSON, and nothing in it is run.
    """
    saved = read_model(path)
    binning = _binning(saved.binning)
    try:
        if saved.profile is None:
            return binning
        return _profile(saved.profile, binning, saved.binning.sizes)
    except OptionError as error:
        raise damaged(path, "its class weights do not match its classes") from error


def _binning(saved: layout.Binning) -> Discretization:
    columns = {one.name: ColumnBins(_rule(one.rule), np.array(one.counts)) for one in saved.columns}
    return Discretization(
        saved.target, saved.classes, columns, _texts(saved.set_aside), saved.notes
    )


def _rule(saved: layout.CutsRule | layout.GroupsRule) -> Rule:
    if isinstance(saved, layout.CutsRule):
        return Cuts(tuple(saved.cuts), saved.unit, tuple(saved.special))
    return Groups(tuple(map(tuple, saved.groups)))


def _profile(saved: layout.Profile, binning: Discretization, sizes: list[int]) -> Profile:
    known = saved.held_out
    return Profile(
        steps=[Step(**dict(step)) for step in saved.steps],
        stop_reason=saved.stop_reason,
        binning=binning,
        association=_association(saved.association, binning, sizes),
        roles=_texts(saved.roles),
        set_aside=_texts(saved.set_aside),
        alternatives={one.column: _figures(one.others) for one in saved.alternatives},
        leaks=_figures(saved.leaks),
        unpaired=saved.unpaired,
        titles=_texts(saved.titles),
        notes=saved.notes,
        class_shares=np.array(saved.class_shares),
        class_scales=np.array(saved.class_scales),
        _predictor=_predictor(saved.predictor, sizes),
        _held_out=None if known is None else (known.tau, known.standard_error),
    )


def _predictor(saved: layout.Predictor, sizes: list[int]) -> Predictor:
    terms = []
    for term in saved.terms:
        shape = [sizes[feature] for feature in term.features]
        terms.append(Term(tuple(term.features), np.array(term.effects).reshape(*shape, -1)))
    counts = np.zeros((len(saved.cells), len(saved.intercept)))
    for row, cell in zip(counts, saved.cells, strict=True):
        row[cell.classes] = cell.counts
    keys = _keys(saved.cells, sizes)
    return Predictor(np.array(saved.intercept), tuple(terms), keys, counts, saved.strength)


def _association(
    saved: layout.Association, binning: Discretization, sizes: list[int]
) -> Association:
    cells, weights = saved.cells, saved.class_weights
    states = States(
        cell=np.repeat(np.arange(len(cells)), [len(cell.classes) for cell in cells]),
        klass=np.concatenate([cell.classes for cell in cells]),
    )
    return Association(
        counts=Cells(
            views=(),
            keys=_keys(cells, sizes[: saved.columns]),
            states=states,
            weight=np.concatenate([cell.counts for cell in cells]),
            square=np.concatenate([cell.squares for cell in cells]),
            classes=len(binning.classes),
            rows=None,
        ),
        classes=binning.classes,
        class_weights=weights
        if isinstance(weights, str)
        else {one.label: one.weight for one in weights},
        weighted=saved.weighted,
        target=binning.target,
        by=list(binning.columns)[: saved.columns],
        no_inference=saved.no_inference,
        notes=saved.notes,
    )


def _keys(cells: Sequence[layout.Cell], sizes: list[int]) -> Codes:
    keys = np.array([cell.bins for cell in cells], code_type(max(sizes, default=1)))
    return keys.reshape(len(cells), len(sizes))


def _texts(saved: list[layout.ColumnText]) -> dict[Hashable, str]:
    return {one.column: one.text for one in saved}


def _figures(saved: list[layout.ColumnFigure]) -> dict[Hashable, float]:
    return {one.column: one.value for one in saved}
