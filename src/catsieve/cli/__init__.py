"""The command line: a thin face over the public functions.

Nothing heavy is imported until a command runs, so that `--help` is instant.
"""

import typer

from catsieve.cli import associate, discretize, models, reduct, select
from catsieve.cli.running import run

app = typer.Typer(
    help="Find the few columns that explain a target, in tables of categorical data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (select, associate, discretize, reduct, models):
    app.add_typer(group.commands)


def main() -> None:
    """Run the `catsieve` command."""
    run(app)
