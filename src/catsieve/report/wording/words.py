"""Lists, counts and p-values as text, for reports and for error messages."""

from collections.abc import Sequence
from typing import Any

from catsieve.coding.target import label_text


def listed(names: Sequence[Any], most: int = 12, joiner: str = "and") -> str:
    """Names as a phrase: "a, b and c"."""
    texts = [label_text(name) for name in names[:most]]
    if len(names) > most:
        texts.append(f"{len(names) - most:,} more")
    return f" {joiner} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def class_names(classes: Sequence[Any]) -> list[str]:
    """The classes as text that tells them apart, for the names of a table's columns."""
    texts = list(map(label_text, classes))
    return texts if len(set(texts)) == len(texts) else list(map(repr, classes))


def counted(count: int, noun: str) -> str:
    """A number with its noun: "1 column", "2 columns"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def p_value_text(p_value: float) -> str:
    """A p-value to the precision that matters."""
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"
