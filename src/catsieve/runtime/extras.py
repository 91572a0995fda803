"""Importing optional dependencies."""

from importlib import import_module
from types import ModuleType

from catsieve.errors import MissingExtraError


def import_extra(module: str, extra: str, purpose: str = "Reading this file") -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {module}. Install it with: pip install 'catsieve[{extra}]'"
        ) from error
