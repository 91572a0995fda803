"""Checks on the arguments of public functions."""

from collections.abc import Callable, Collection
from difflib import get_close_matches
from functools import wraps
from inspect import Parameter, cleandoc, signature
from numbers import Integral
from textwrap import fill
from typing import Any, TypeVar, cast

from catsieve.api.options import Option, taken_by
from catsieve.coding.schema import Schema
from catsieve.errors import OptionError
from catsieve.inputs.files.options import File
from catsieve.measures.class_weights import ClassWeights
from catsieve.report.wording.words import listed

Verb = TypeVar("Verb", bound=Callable[..., Any])


class _UnknownKeywordError(OptionError, TypeError):
    """Also a TypeError, as Python's own is."""


def takes_options(verb: Verb) -> Verb:
    """Give a public function the options that its `**options` unpack, as keywords of its own.

    They join its signature and its docstring. A call is refused if it has any other keyword, or a
    count out of range; otherwise the function gets every option, with defaults filled in.
    """
    own = [one for one in signature(verb).parameters.values() if one.kind != one.VAR_KEYWORD]
    options = taken_by(verb)
    known = [*(one.name for one in own), *options]

    @wraps(verb)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords.keys() - known:
            advice = f"It takes {', '.join(known)}."
            if name in File.__annotations__:
                advice = "Pass that to catsieve.read, and its table to this."
            elif nearest := get_close_matches(name, known, n=1):
                advice = f"Did you mean {nearest[0]!r}?"
            raise _UnknownKeywordError(f"{verb.__name__} has no keyword {name!r}. {advice}")
        for name, (_, option) in options.items():
            value = keywords.setdefault(name, option.default)
            if option.least is not None:
                check_count(name, value, option.least)
        return verb(*arguments, **keywords)

    added = [_parameter(name, kind, option) for name, (kind, option) in options.items()]
    checked.__signature__ = signature(verb).replace(parameters=own + added)  # type: ignore[attr-defined]
    lines = [_help_line(name, option) for name, (_, option) in options.items()]
    checked.__doc__ = "\n".join([cleandoc(verb.__doc__ or ""), *lines])
    return cast(Verb, checked)


def _parameter(name: str, kind: Any, option: Option) -> Parameter:
    annotation = getattr(kind, "__forward_arg__", kind)  # a type in quotes is shown as written
    return Parameter(name, Parameter.KEYWORD_ONLY, default=option.default, annotation=annotation)


def _help_line(name: str, option: Option) -> str:
    """An entry to continue the Args at the end of a docstring."""
    text = f"{name}: {option.help}"
    if option.if_false:
        text += f" False: {option.if_false}"
    return fill(text, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)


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


def check_suits_target(schema: Schema, measure: str, class_weights: ClassWeights) -> None:
    """Refuse options that need classes, if the target is a quantity."""
    if schema.kind != "quantity" or (measure.startswith("tau") and class_weights == "gk"):
        return
    option = "class_weights" if class_weights != "gk" else f"The measure {measure.rstrip('_')!r}"
    raise OptionError(
        f"{option} needs classes, but the target {listed(schema.target)} is a quantity. "
        "Leave that option out or, if the values are classes, list the target in nominal."
    )
