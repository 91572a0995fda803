"""The time of a search that may be long: when it must stop, and when it should say how it goes."""

import logging
import math
import time

_FIRST_NEWS = 3.0
_LONGEST_SILENCE = 60.0


class Clock:
    """Runs from when it is made. News comes ever more rarely, so that a log stays short."""

    def __init__(self, limit: float = math.inf) -> None:
        self.limit = limit
        self._start = time.monotonic()
        self._next_news = _FIRST_NEWS

    @property
    def elapsed(self) -> float:
        """The seconds used."""
        return time.monotonic() - self._start

    @property
    def left(self) -> float:
        """The seconds until the limit."""
        return max(self.limit - self.elapsed, 0.0)

    @property
    def is_news_due(self) -> bool:
        """Whether the search has been silent for too long."""
        return self.elapsed >= self._next_news

    def tell(self, news: str) -> None:
        """Report progress. Python shows only warnings by default, and a silent wait is one."""
        elapsed = self.elapsed
        self._next_news = elapsed + min(elapsed, _LONGEST_SILENCE)
        advice = "" if self.limit < math.inf else " Set a time limit to stop sooner."
        logging.getLogger("catsieve").warning("After %.0f s, %s.%s", elapsed, news, advice)

    def skip(self, seconds: float) -> None:
        """Do not count some time that the search did not have."""
        self._start += seconds
