"""From a command's signature to its flags, and from what was typed to its arguments."""

from collections.abc import Callable, Iterator
from functools import update_wrapper
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, get_origin, get_type_hints

import typer

from catsieve.api.options import Option, taken_by
from catsieve.cli.forms import FORMS, NAMES_HINT
from catsieve.cli.tables import Input, Output, Table, refuse_to_overwrite
from catsieve.errors import OptionError


def names_option(purpose: str, *flags: str) -> Any:
    """An option that takes column names."""
    return typer.Option(*flags, metavar="NAMES", help=f"{purpose} {NAMES_HINT}", show_default=False)


Target = Annotated[list[str], names_option("The column to explain.", "--target", "-t")]
Save = Annotated[Path | None, typer.Option(help="Save the result here, as JSON.")]


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each of its `**options`, and for each field of its groups.

    A group is a parameter of type `Input`, `Table` or `Output`. The command gets those as objects,
    and its options as a public function takes them.
    """
    hints, options = get_type_hints(command), taken_by(command)
    groups = {name: hint for name, hint in hints.items() if hint in (Input, Table, Output)}
    fields = {name: _own_parameters(group) for name, group in groups.items()}
    flags = [flag for name, entry in options.items() for flag in _flags(name, *entry)]

    def expanded(**values: Any) -> None:
        outputs = [values.get(name) for name in ("report", "save", "output")]
        typed = {flag.name: values.pop(flag.name) for flag in flags}
        for name, group in groups.items():
            own = {one.name: values.pop(one.name) for one in fields[name]}
            values[name] = Table(**own, typed=typed) if group is Table else group(**own)
        table = values["table"]
        table.refuse_to_overwrite(*outputs)
        for source in (one for one in typed.values() if isinstance(one, Path)):
            for output in filter(None, outputs):
                refuse_to_overwrite(source, output)
        with table.resources:
            read = {name: _read(name, option, table) for name, (_, option) in options.items()}
            command(**values, **read)

    parameters = [*_own_parameters(command), *flags]
    parameters += [one for own in fields.values() for one in own]
    update_wrapper(expanded, command)
    expanded.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {one.name: one.annotation for one in parameters}
    return expanded


def _own_parameters(owner: Callable[..., Any]) -> list[Parameter]:
    """Those of a command, or of a group, that are annotated for Typer."""
    hints = get_type_hints(owner, include_extras=True)
    return [
        one.replace(annotation=hints[name], kind=one.KEYWORD_ONLY)
        for name, one in signature(owner).parameters.items()
        if get_origin(hints[name]) is Annotated
    ]


def _flags(name: str, kind: Any, option: Option) -> Iterator[Parameter]:
    """An option as Typer takes it, and then its `--no-NAME` if it has one."""
    flag, default = name.replace("_", "-"), option.default
    spellings = [f"--{flag}", f"-{flag}"] if len(flag) == 1 else [f"--{flag}"]
    if default is True:
        spellings = [f"--{flag}/--no-{flag}"]
    if option.form:
        form = FORMS[option.form]
        text = ",".join(map(str, default)) if isinstance(default, tuple) else default
        kind, default = form.kind | None, text or None
        explained = f"{option.help} {form.hint}".rstrip()
        info = typer.Option(*spellings, metavar=form.metavar, help=explained)
    else:
        info = typer.Option(*spellings, help=option.help)
    yield _parameter(name, Annotated[kind, info], default)
    if option.if_false:
        info = typer.Option(f"--no-{flag}", help=option.if_false)
        yield _parameter(f"no_{name}", Annotated[bool, info], False)


def _parameter(name: str, annotation: Any, default: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _read(name: str, option: Option, table: Table) -> Any:
    """An option's value for the public function, from what was typed."""
    typed = table.typed[name]
    if table.typed.get(f"no_{name}"):
        if typed is not None:
            raise OptionError(f"Give --{name} or --no-{name}, not both.")
        return False
    if typed is None:
        return option.default
    return FORMS[option.form].read(table, typed) if option.form else typed
