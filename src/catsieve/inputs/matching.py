"""Finding the labels of new rows among those seen in fitting."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from catsieve.arrays import Codes, code_type
from catsieve.inputs.raw import Indexed
from catsieve.inputs.text.markers import MISSING_MARKERS
from catsieve.runtime.recoding import translate

_WORDS = {False: ("no", "n", "f"), True: ("yes", "y", "t")}


def match_labels(column: Indexed, known: Mapping[Any, int], unseen: int) -> Codes:
    """The code in `known` of each row's label, or `unseen`, which is the largest code.

    A label is also found by its text, since a file types a column by the values it happens to
    hold: the code 250 may be a number in one file and a label beside V57 in another. Files
    also lose the spaces around their labels, and frames do not.
    """
    codes = [known.get(label, unseen) for label in column.values]
    if unseen in codes:
        spelled, truths, markers = spellings_of(known), truths_of(known), markers_among(known)

        def find(label: Any) -> int:
            if (text := spelling(label)) in spelled:
                return spelled[text]
            if isinstance(label, bool):
                return truths.get(label, unseen)
            is_marker = isinstance(label, str) and text.lower() in markers
            return known.get(None, unseen) if is_marker else unseen

        pairs = zip(column.values, codes, strict=True)
        codes = [find(label) if code == unseen else code for label, code in pairs]
    return translate(column.codes, np.array(codes, code_type(unseen + 1)))


def spellings_of(known: Mapping[Any, int]) -> dict[Any, int]:
    """The code for each text. A column of whole numbers with gaps is often written 1.0, 2.0."""
    whole = {f"{label}.0": code for label, code in known.items() if type(label) is int}
    return whole | {spelling(label): code for label, code in known.items()}


def truths_of(known: Mapping[Any, int]) -> dict[bool, int]:
    """The codes for a column such as yes and no, which a database has loaded as Boolean."""
    texts = [(label.lower(), code) for label, code in known.items() if isinstance(label, str)]
    codes = {truth: {code for text, code in texts if text in _WORDS[truth]} for truth in _WORDS}
    return {truth: found.pop() for truth, found in codes.items() if len(found) == 1}


def markers_among(known: Mapping[Any, int]) -> Sequence[str]:
    """The texts, in lower case, that mean missing if they are not known. NA may be a new label."""
    return ("",) if any(isinstance(label, str) for label in known) else MISSING_MARKERS


def spelling(label: Any) -> Any:
    """A label as text that does not depend on the type which held it."""
    if label is None:
        return None
    if isinstance(label, tuple):
        return tuple(map(spelling, label))
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    text = str(label).strip(" ").removesuffix(" 00:00:00")
    return text.lower() if text.lower() in ("true", "false") else text
