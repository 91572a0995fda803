"""What changes how to read the rest of a model's report."""

from collections.abc import Hashable, Iterator, Mapping

from catsieve.model.bins import LeakKind
from catsieve.report.wording.phrases import names_words

_LEAKS = {
    "alone": ("determines the target almost alone", "each determine the target almost alone"),
    "pair": ("", "all but determine the target together"),
    "filled": ("is only filled in for one class", "are each only filled in for one class"),
}


def leak_sentences(
    leaks: Mapping[Hashable, LeakKind], titles: Mapping[Hashable, str]
) -> Iterator[str]:
    """A warning for each way in which some columns give the target away."""
    for kind, (one, several) in _LEAKS.items():
        if names := [name for name, own in leaks.items() if own == kind]:
            what, pronoun = (one, "it is") if len(names) == 1 else (several, "they are")
            yield (
                f"Possible leak: {names_words(names, titles, 4)} {what}. "
                f"Check that {pronoun} known before the target is."
            )
