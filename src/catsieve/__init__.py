"""Find the few columns that explain a target, and learn whether that will hold on new data.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from catsieve.errors import (
    CatsieveError,
    ColumnError,
    DataError,
    DateRangeWarning,
    FileError,
    LimitError,
    MissingExtraError,
    OptionError,
    TimeLimitError,
    UnseenLevelWarning,
)
from catsieve.runtime import forking as _forking  # noqa: F401 (it must see every fork)

if TYPE_CHECKING:
    from catsieve.api.measuring.association import Association, associate
    from catsieve.api.measuring.equivalence import Equivalence, equivalence
    from catsieve.api.measuring.pairwise import Pairwise, pairwise
    from catsieve.api.measuring.quantity_association import QuantityAssociation
    from catsieve.api.measuring.ranking import Ranking, rank
    from catsieve.api.modelling.discretization import Discretization
    from catsieve.api.modelling.discretizing import discretize
    from catsieve.api.modelling.evaluation import Evaluation
    from catsieve.api.modelling.loading import load
    from catsieve.api.modelling.profile import Profile
    from catsieve.api.modelling.scorecard import Scorecard, scorecard
    from catsieve.api.modelling.segmentation import Segments, segments
    from catsieve.api.modelling.selection import select
    from catsieve.api.reading import read
    from catsieve.api.reducing.reducts import Reduct, is_reduct, reduct, reducts
    from catsieve.api.reducing.redundancy import Redundancy, redundancy

_MODULES = {
    "api.measuring.association": ["Association", "associate"],
    "api.modelling.discretization": ["Discretization"],
    "api.modelling.discretizing": ["discretize"],
    "api.measuring.equivalence": ["Equivalence", "equivalence"],
    "api.modelling.evaluation": ["Evaluation"],
    "api.measuring.pairwise": ["Pairwise", "pairwise"],
    "api.modelling.profile": ["Profile"],
    "api.modelling.loading": ["load"],
    "api.modelling.scorecard": ["Scorecard", "scorecard"],
    "api.measuring.quantity_association": ["QuantityAssociation"],
    "api.measuring.ranking": ["Ranking", "rank"],
    "api.reducing.reducts": ["Reduct", "is_reduct", "reduct", "reducts"],
    "api.reducing.redundancy": ["Redundancy", "redundancy"],
    "api.modelling.segmentation": ["Segments", "segments"],
    "api.modelling.selection": ["select"],
    "api.reading": ["read"],
}

__all__ = [
    "Association",
    "CatsieveError",
    "ColumnError",
    "DataError",
    "DateRangeWarning",
    "Discretization",
    "Equivalence",
    "Evaluation",
    "FileError",
    "LimitError",
    "MissingExtraError",
    "OptionError",
    "Pairwise",
    "Profile",
    "QuantityAssociation",
    "Ranking",
    "Reduct",
    "Redundancy",
    "Scorecard",
    "Segments",
    "TimeLimitError",
    "UnseenLevelWarning",
    "associate",
    "discretize",
    "equivalence",
    "is_reduct",
    "load",
    "pairwise",
    "rank",
    "read",
    "reduct",
    "reducts",
    "redundancy",
    "scorecard",
    "segments",
    "select",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"catsieve.{module}"), name)
    raise AttributeError(f"module 'catsieve' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
