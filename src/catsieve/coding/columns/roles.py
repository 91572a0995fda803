"""Which columns are of no use as predictors, and which labels look like slips."""

import re
from collections.abc import Hashable
from unicodedata import normalize

from catsieve.arrays import Array
from catsieve.coding.columns.census import Census, LabelCensus, NumberCensus
from catsieve.coding.columns.sampling import Sample

# Fewer rows than this can all differ by chance.
FEWEST_ROWS_TO_TELL = 30

_LONE_SHARE = 0.9
_CONVINCING_REPEATS = 12
_FEWEST_NUMBERED_ROWS = 8
NAMED_AS_KEY = re.compile(r"(?i:(^|[\W_])(id|key|nbr)|[\W_]no)$|[a-z](Id|ID)$")
_NAMED_AS_CODE = re.compile(r"(?i)(code|class|label|type|category|zip)$")
_UNITS = (
    "person|people|individual|indiv|subject|subj|participant|respondent|resp|patient|pat|client|"
    "customer|cust|user|member|student|pupil|employee|account|borrower|household|hh|family|fam|"
    "couple|cluster|panel|case"
)
_NAMED_AS_UNIT = re.compile(
    rf"(?i)id|nr|[ph]id|({_UNITS})|(.*[\W_])?({_UNITS})[\W_]?(id|no|nr|nbr|num|number|key)"
    rf"|id[\W_]?({_UNITS})"
)
# Things that have fixed traits, as people do, but come again in new rows.
_NAMED_AS_PREDICTOR = re.compile(
    r"(?i)(^|[\W_])(shop|store|branch|outlet|product|item|brand|model|zip|post(al)?|city|town|county"
    r"|occupation|diagnosis|date|day|week)[\W_]?(id|no|nr|nbr|code|name)?$"
)
# What programs call a table's row labels when they save it.
_NAMED_AS_ROWS = re.compile(
    r"(?i)row[\W_]?(names?|id|num|number)?|_?index|idx|unnamed: 0|column_1|\.\.\.1|"
)
_ROW_NUMBER = "identifier: whole numbers that do not repeat, like a row number"


def reason_to_set_aside(name: Hashable, census: Census, keep_identifiers: bool) -> str | None:
    """Why a column cannot help, starting with "empty", "constant" or "identifier"."""
    if census.distinct == 0:
        return "empty: no row has a value"
    if census.distinct == 1 and not census.missing:
        return "constant: every row has the same value"
    rows = census.present
    if keep_identifiers or rows < FEWEST_ROWS_TO_TELL or not (sample := census.sample):
        return None
    if isinstance(census, LabelCensus):
        if stands_alone(census):
            return f"identifier: {values_in_rows(sample, rows)}"
    elif _numbers_rows(census, sample) or (
        _NAMED_AS_ROWS.fullmatch(str(name)) and sample.counts.max() == 1
    ):
        return _ROW_NUMBER
    if sample.distinct > rows / 2 and NAMED_AS_KEY.search(str(name)):
        return f"identifier: named like one, with {values_in_rows(sample, rows)}"
    return None


def is_named_as_code(name: Hashable) -> bool:
    """Whether a name says that a column's numbers only tell things apart."""
    return bool(NAMED_AS_KEY.search(str(name)) or _NAMED_AS_CODE.search(str(name)))


def is_named_as_unit(name: Hashable) -> bool:
    """Whether a name says that a column tells people or households apart."""
    return bool(_NAMED_AS_UNIT.fullmatch(str(name)))


def is_named_as_predictor(name: Hashable) -> bool:
    """Whether a name says that a column's many levels are real ones, such as shops."""
    return bool(_NAMED_AS_PREDICTOR.search(str(name)))


def numbers_listed_rows(name: Hashable, census: Census, used: int, listed: int) -> str | None:
    """A reason, if a column numbers the rows of a table of counts, where it seems to repeat."""
    if not isinstance(census, NumberCensus) or not (sample := census.sample):
        return None
    if sample.distinct < used * (_LONE_SHARE if sample.halvings else 1):
        return None
    is_named = _NAMED_AS_ROWS.fullmatch(str(name)) or NAMED_AS_KEY.search(str(name))
    counts_up = census.low[0] >= 0 and census.high[-1] <= listed and used >= _FEWEST_NUMBERED_ROWS
    return _ROW_NUMBER if is_named or counts_up else None


def values_in_rows(sample: Sample, rows: float) -> str:
    """How many values there are in how many rows, as a phrase."""
    about = "about " if sample.halvings else ""
    return f"{about}{min(sample.distinct, rows):,.0f} values in {rows:,.0f} rows"


def stands_alone(census: LabelCensus) -> bool:
    """Whether nearly every row has a label of its own."""
    rows, sample = census.present, census.sample
    lone = int((sample.counts == 1).sum()) << sample.halvings
    return rows >= FEWEST_ROWS_TO_TELL and lone >= _LONE_SHARE * rows


def _numbers_rows(census: NumberCensus, sample: Sample) -> bool:
    """Whether integers repeat far less than any measurement on their range would."""
    rows, scale = census.present, 2**sample.halvings
    if sample.distinct < _LONE_SHARE * rows:  # a sample may miss a value that fills many rows
        return False
    # The birthday problem. Even spread repeats least, so this understates a measurement's repeats.
    expected = rows**2 / (2 * (census.high[-1] - census.low[0] + 1))
    repeats = sample.counts.sum() * scale - sample.distinct
    convincing = expected / scale >= min(_CONVINCING_REPEATS, rows / 4)
    return bool(convincing and repeats <= min(expected, rows / 2) / 10)


def lookalike_note(name: Hashable, levels: Array) -> str | None:
    """A sentence on labels that differ only by case, spaces or a last dot, if there are any."""
    if set(map(type, levels)) <= {int, float}:  # numbers taken as labels may be millions
        return None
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
