"""What a reader should know about how a table was coded."""

from collections.abc import Hashable, Sequence

from catsieve.coding.columns.codes import Coding, Nominal
from catsieve.coding.columns.roles import lookalike_note
from catsieve.coding.reader import Reader
from catsieve.coding.request import Request


def no_class_notes(request: Request) -> list[str]:
    return [
        f"Rows whose target is {label!r} are taken to have none, and are left out. "
        "To keep it as a class, list the target in nominal."
        for label in request.no_class
    ]


def word_notes(reader: Reader) -> list[str]:
    return [
        f"Column {name!r} is a measurement, with {', '.join(map(repr, words))} beside its bins. "
        "If its numbers are codes, list it in nominal."
        for name, words in reader.words.items()
    ]


def lookalike_notes(
    target: Sequence[Hashable],
    classes: Coding,
    names: Sequence[Hashable],
    codings: Sequence[Coding],
) -> list[str]:
    every = [(name, classes) for name in target[:1]]
    if any(isinstance(one, Nominal) for one in set(codings)):  # a wide matrix shares a few codings
        every += zip(names, codings, strict=True)
    notes = (lookalike_note(name, one.levels) for name, one in every if isinstance(one, Nominal))
    return list(filter(None, notes))
