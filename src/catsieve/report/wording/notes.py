"""The small print that several results share."""

from collections.abc import Hashable, Mapping

from catsieve.coding.columns.codes import Ordered
from catsieve.coding.schema import Design, Schema
from catsieve.coding.target import label_text
from catsieve.counting.counter import Counter
from catsieve.measures.gains.counting import has_wild_values
from catsieve.report.document import Section, Table
from catsieve.report.wording.words import counted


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


def target_notes(counter: Counter, has_order: bool) -> list[str]:
    """How the target was measured, where that is not as unrelated classes."""
    if (extent := counter.schema.extent) and has_wild_values(counter):
        return [
            "A few of the target's values lie far from the rest. Tests pull them in to the range "
            f"{extent.low:g} to {extent.high:g}; tau and means take them as they are."
        ]
    if has_order and counter.schema.kind == "ordered":
        return ["The target's classes are ordered, so tau counts a near miss as a smaller error."]
    return []
