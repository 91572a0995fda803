"""Draw a document as HTML and CSS, with no scripts and nothing to fetch."""

from collections.abc import Iterable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from catsieve.report import formatting
from catsieve.report.document import Document
from catsieve.report.drawing import abridge, colours


def to_page(document: Document) -> str:
    """One self-contained page."""
    return _environment().get_template("page.html").render(document=document)


def to_fragment(document: Document) -> str:
    """The same for a notebook: its styles and those of the host page leave each other alone."""
    return _environment().get_template("fragment.html").render(document=document)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("catsieve.report.drawing"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(abridge=abridge, colours=colours, formatting=formatting, zip=zip)
    environment.filters.update(
        kind=lambda figure: type(figure).__name__,
        visible=formatting.visible,
        percent=formatting.percent,
        css_percent="{:.2%}".format,
        longest=_longest,
    )
    return environment


def _longest(texts: Iterable[str]) -> int:
    return max(map(formatting.text_width, texts), default=0)
