"""The ways to write that a value is missing."""

# Missing among numbers, dates or truth values. Among labels they are labels: NA is North America.
MISSING_MARKERS = (
    *("", "?", ".", "..", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "\\n"),
    *("na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "none"),
    *("#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"),
)
