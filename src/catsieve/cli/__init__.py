"""The command line: a thin face over the public functions.

Nothing heavy is imported until a command runs, so that `--help` is instant.
"""

import atexit
import gc

import typer

from catsieve.cli import apply, associate, evaluate, fit, reduct, sql
from catsieve.cli.running import run

app = typer.Typer(
    help="Find the few columns that explain a target, in tables of categorical data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (fit, associate, reduct, apply, evaluate, sql):
    app.add_typer(group.commands)


def main() -> None:
    """Run the `catsieve` command."""
    # The libraries' objects live to the end, and searching them for garbage takes a fifth of a
    # quick command: again and again as they are imported, and once more at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    run(app)
