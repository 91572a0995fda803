"""Checks on the arguments of public functions."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

from catsieve.errors import OptionError


def check_count(name: str, value: int | None, least: int = 1) -> None:
    """Refuse anything but None or a whole number of at least `least`."""
    if value is not None and not (isinstance(value, Integral) and value >= least):
        raise OptionError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    """Refuse anything but one of the choices."""
    if value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_target(target: Any) -> None:
    """Refuse None, which the table layer would take as a table without a target."""
    if target is None:
        raise OptionError("There is no target. Pass a column's name, or a value for each row.")


def measure_name(measure: Any, known: Collection[str]) -> str:
    """The measure as its attribute is spelled: "lambda" is `lambda_`."""
    name = "lambda_" if measure == "lambda" else measure
    if not isinstance(name, str) or name not in known:
        choices = ", ".join(one.rstrip("_") for one in known)
        raise OptionError(f"measure must be one of {choices}; not {measure!r}.")
    return name
