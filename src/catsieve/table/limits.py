"""The largest inputs that catsieve takes."""

from catsieve.errors import LimitError

MOST_ROWS_IN_MEMORY = 2**31 - 1
MOST_COLUMNS = 1_000_000
MOST_CLASSES = 1_000


def check_limit(count: int, limit: int, what: str, advice: str) -> None:
    """Refuse an input that is past a limit."""
    if count > limit:
        raise LimitError(f"There are {count:,} {what}, and the limit is {limit:,}. {advice}")
