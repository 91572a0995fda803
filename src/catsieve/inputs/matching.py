"""Finding the labels of new rows among those seen in fitting."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from catsieve.arrays import Codes, code_type
from catsieve.inputs.raw import Indexed
from catsieve.runtime.recoding import translate


def match_labels(column: Indexed, known: Mapping[Any, int], unseen: int) -> Codes:
    """The code in `known` of each row's label, or `unseen`, which is the largest code.

    A label is also found by its text, since a file types a column by the values it happens to
    hold: the code 250 may be a number in one file and a label beside V57 in another. Files
    also lose the spaces around their labels, and frames do not.
    """
    codes = [known.get(label, unseen) for label in column.values]
    if unseen in codes:
        spelled = {spelling(label): code for label, code in known.items()}
        codes = [
            spelled.get(spelling(label), unseen) if code == unseen else code
            for label, code in zip(column.values, codes, strict=True)
        ]
    return translate(column.codes, np.array(codes, code_type(unseen + 1)))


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
