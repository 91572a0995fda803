"""The ways to write that a value is missing."""

import re
from functools import lru_cache

# Missing among numbers, dates or truth values. Among labels they are labels: NA is North America.
MISSING_MARKERS = (
    *("", "?", ".", "..", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "\\n"),
    *("na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "none"),
    *("#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"),
)
NO_ANSWER = re.compile(
    r"refus|declin|missing|unknown|(don.?t|do not|not) know|no (answer|response)|inapplicable"
    r"|not (applicable|answered|asked|stated|ascertained)|prefer not|^(dk|na|n/a|iap)$",
    re.IGNORECASE,
)
_NO_OPINION = re.compile(r"not sure|unsure|no opinion|can.?t (say|choose)", re.IGNORECASE)


def is_no_answer(label: object) -> bool:
    """Whether a label, such as "Don't know", has no place on a scale of answers."""
    return isinstance(label, str) and _is_no_answer(label)


@lru_cache(maxsize=1024)  # the columns of a survey share their labels
def _is_no_answer(label: str) -> bool:
    text = label.strip().lower()
    is_marker = text in MISSING_MARKERS and text != "none"  # "none" starts many a scale
    return is_marker or bool(NO_ANSWER.search(text) or _NO_OPINION.search(text))
