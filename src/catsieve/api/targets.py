"""What the verbs that measure say, and refuse, for each kind of target."""

from catsieve.api.wording import listed
from catsieve.coding.schema import Schema
from catsieve.counting.counter import Counter
from catsieve.errors import OptionError
from catsieve.measures.class_weights import ClassWeights
from catsieve.measures.gains.target import has_wild_values


def check_suits_target(schema: Schema, measure: str, class_weights: ClassWeights) -> None:
    """Refuse options that need classes, if the target is a quantity."""
    if schema.kind != "quantity" or (measure.startswith("tau") and class_weights == "gk"):
        return
    option = "class_weights" if class_weights != "gk" else f"The measure {measure.rstrip('_')!r}"
    raise OptionError(
        f"{option} needs classes, but the target {listed(schema.target)} is a quantity. "
        "Leave that option out or, if the values are classes, list the target in nominal."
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
