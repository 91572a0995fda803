"""Checks on the arguments of public functions."""

from collections.abc import Collection
from numbers import Integral

from catsieve.errors import OptionError


def check_count(name: str, value: int | None, least: int = 1) -> None:
    """Refuse anything but None or a whole number of at least `least`."""
    if value is not None and not (isinstance(value, Integral) and value >= least):
        raise OptionError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    """Refuse anything but one of the choices."""
    if value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
