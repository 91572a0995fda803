"""`load`: any saved model."""

from os import PathLike

from catsieve.api.modelling.discretization import Discretization
from catsieve.api.modelling.profile import Profile
from catsieve.api.modelling.scorecard import Scorecard
from catsieve.api.modelling.segmentation import Segments
from catsieve.model.bins import Bins
from catsieve.model.segments import CheckedSegments


def load(path: str | PathLike[str]) -> Profile | Discretization | Segments:
    """Open a model or a binning that this or any earlier release saved.

    The file is plain JSON, and nothing in it is run.
    """
    from catsieve.model.saved.file import read_model

    model = read_model(path)
    if isinstance(model, CheckedSegments):
        return Segments(model)
    if isinstance(model, Bins):
        return Discretization(**vars(model))
    return Scorecard(model) if model.findings.scaling else Profile(model)
