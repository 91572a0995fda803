"""Find the few columns that explain a target, and learn whether that will hold on new data.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from catsieve.errors import (
    CatsieveError,
    ColumnError,
    DataError,
    FileError,
    LimitError,
    MissingExtraError,
    OptionError,
    UnseenLevelWarning,
)
from catsieve.table import forking as _forking  # noqa: F401 (it must see every fork)

if TYPE_CHECKING:
    from catsieve.api.association import Association, associate
    from catsieve.api.discretization import Discretization, discretize
    from catsieve.api.equivalence import Equivalence, equivalence
    from catsieve.api.evaluation import Evaluation
    from catsieve.api.loading import load
    from catsieve.api.pairwise import Pairwise, pairwise
    from catsieve.api.profile import Profile
    from catsieve.api.ranking import Ranking, rank
    from catsieve.api.reduction import Reduct, is_reduct, reduct, reducts
    from catsieve.api.selection import select
    from catsieve.table.files import read

_MODULES = {
    "api.association": ["Association", "associate"],
    "api.discretization": ["Discretization", "discretize"],
    "api.equivalence": ["Equivalence", "equivalence"],
    "api.evaluation": ["Evaluation"],
    "api.loading": ["load"],
    "api.pairwise": ["Pairwise", "pairwise"],
    "api.profile": ["Profile"],
    "api.ranking": ["Ranking", "rank"],
    "api.reduction": ["Reduct", "is_reduct", "reduct", "reducts"],
    "api.selection": ["select"],
    "table.files": ["read"],
}

__all__ = [
    "Association",
    "CatsieveError",
    "ColumnError",
    "DataError",
    "Discretization",
    "Equivalence",
    "Evaluation",
    "FileError",
    "LimitError",
    "MissingExtraError",
    "OptionError",
    "Pairwise",
    "Profile",
    "Ranking",
    "Reduct",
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
    "select",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"catsieve.{module}"), name)
    raise AttributeError(f"module 'catsieve' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
