"""The command line: a thin face over the public functions.

Nothing heavy is imported until a command runs, so that `--help` is instant.
"""

import typer

from catsieve.cli import apply, associate, discretize, reduct, select, sql
from catsieve.cli.running import run

app = typer.Typer(
    help="Find the few columns that explain a target, in tables of categorical data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (select, associate, discretize, reduct, apply, sql):
    app.add_typer(group.commands)


def main() -> None:
    """Run the `catsieve` command."""
    run(app)
