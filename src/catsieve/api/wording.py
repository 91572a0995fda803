"""Phrases and small print that several results share."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from catsieve.coding.columns.codes import Ordered
from catsieve.coding.schema import Design, Schema
from catsieve.coding.target import label_text as label_text
from catsieve.report.document import Section, Table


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


def table_notes(schema: Schema) -> list[str]:
    """Which rows were used, and whatever came up while the table was read."""
    rows = schema.rows
    sentences = [f"Used {counted(rows.used, 'row')}{', weighted' if schema.weighted else ''}."]
    if rows.without_target:
        sentences.append(f"Left out {counted(rows.without_target, 'row')} without a target.")
    if rows.with_missing:
        sentences.append(f"Left out {counted(rows.with_missing, 'row')} with missing values.")
    if any(isinstance(one, Ordered) and one.unit == "datetime" for one in schema.codings):
        sentences.append("Any time that had a zone is in UTC.")
    return [" ".join(sentences), *schema.notes]


def design_note(design: Design) -> str:
    """What the inference assumed. `design.assumed` belongs among a result's first lines."""
    figures = "P-values, intervals and held-out figures"
    if design.is_independent:
        return f"{figures} assume that rows are independent."
    units = f"the groups of {label_text(design.groups)}" if design.has_groups else "rows"
    if design.strata is None:
        return f"{figures} assume that {units} are independent, but not the rows of a group."
    return (
        f"{figures} assume that {units} were drawn independently within the strata of "
        f"{label_text(design.strata)}. One that is alone in its stratum is compared with the "
        "overall mean."
    )


def set_aside_sections(set_aside: Mapping[Hashable, str]) -> list[Section]:
    """A section on the columns that were set aside, if any were."""
    rows = [[label_text(name), reason] for name, reason in set_aside.items()]
    caption = "These columns were not tried. To try one anyway, name it among the columns to use."
    return (
        [Section("Set aside", caption, Table(["column", "why"], rows), len(rows) > 3)]
        if rows
        else []
    )
