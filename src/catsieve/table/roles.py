"""Which columns are of no use as predictors, and which labels look like slips."""

import re
from collections.abc import Hashable
from unicodedata import normalize

from catsieve.arrays import Array
from catsieve.table.census import Census, LabelCensus, NumberCensus

# Fewer rows than this can all differ by chance.
FEWEST_ROWS_TO_TELL = 30

_LONE_SHARE = 0.9
_CONVINCING_REPEATS = 12
_NAMED_AS_KEY = re.compile(r"(?i:(^|[\W_])(id|key|nbr|no))$|[a-z](Id|ID)$")


def reason_to_set_aside(name: Hashable, census: Census, keep_identifiers: bool) -> str | None:
    """Why a column cannot help, starting with "empty", "constant" or "identifier"."""
    if census.distinct == 0:
        return "empty: no row has a value"
    if census.distinct == 1 and not census.missing:
        return "constant: every row has the same value"
    rows = census.counts.sum()
    if keep_identifiers or rows < FEWEST_ROWS_TO_TELL:
        return None
    tally = f"{census.distinct:,} values in {rows:,.0f} rows"
    if isinstance(census, LabelCensus):
        if stands_alone(census):
            return f"identifier: {tally}"
    elif not census.whole:
        return None
    elif _numbers_rows(census):
        return "identifier: whole numbers that do not repeat, like a row number"
    if census.distinct > rows / 2 and _NAMED_AS_KEY.search(str(name)):
        return f"identifier: named like one, with {tally}"
    return None


def stands_alone(census: LabelCensus) -> bool:
    """Whether nearly every row has a label of its own."""
    rows = census.counts.sum()
    return bool(rows >= FEWEST_ROWS_TO_TELL and (census.counts == 1).sum() >= _LONE_SHARE * rows)


def _numbers_rows(census: NumberCensus) -> bool:
    """Whether integers repeat far less than any measurement on their range would."""
    rows = census.counts.sum()
    # The birthday problem. Even spread repeats least, so this understates a measurement's repeats.
    expected = rows**2 / (2 * (census.high[-1] - census.low[0] + 1))
    repeats = rows - census.distinct
    convincing = expected >= min(_CONVINCING_REPEATS, rows / 4)
    return bool(convincing and repeats <= min(expected, rows / 2) / 10)


def lookalike_note(name: Hashable, levels: Array) -> str | None:
    """A sentence on labels that differ only by case, spaces or a last dot, if there are any."""
    texts = [level for level in levels.tolist() if isinstance(level, str)]
    plain = ["".join(normalize("NFKC", text).casefold().split()).rstrip(".") for text in texts]
    if len(set(plain)) == len(plain):
        return None
    ordered = sorted(zip(plain, texts, strict=True))
    at = next(at for at in range(1, len(ordered)) if ordered[at][0] == ordered[at - 1][0])
    return (
        f"Column {name!r} has labels that differ only by case, spaces or a dot, such as "
        f"{ordered[at - 1][1]!r} and {ordered[at][1]!r}. They were kept apart."
    )
