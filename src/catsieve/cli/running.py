"""What surrounds every command: progress, errors and exits."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from catsieve.errors import CatsieveError, FileError

_SECONDS_OF_SILENCE = 2
_INTERRUPTED = 130
_TERMINATED = 143


def run(app: Callable[[], object]) -> None:
    """Run the app with progress on standard error, and turn our errors into one line."""
    progress = logging.StreamHandler(sys.stderr)
    progress.addFilter(_Paced())
    progress.setFormatter(_OneLine())
    logger = logging.getLogger("catsieve")
    logger.addHandler(progress)
    logger.setLevel(logging.INFO)
    # An exit lets drafts and temporary files be removed, which the default handler would not.
    earlier = signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TERMINATED))
    try:
        try:
            app()
        finally:
            with printing():
                pass  # what is still buffered must not fail as Python exits
    except CatsieveError as error:
        sys.exit(_one_line(f"catsieve: {error}"))
    except MemoryError:
        sys.exit("catsieve: Memory ran out. Use fewer columns, or a cluster with --scheduler.")
    except OSError as error:
        place = f": {error.filename!r}" if error.filename else ""
        sys.exit(_one_line(f"catsieve: {error.strerror or error}{place}."))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        logger.removeHandler(progress)
        signal.signal(signal.SIGTERM, earlier)


@contextmanager
def printing() -> Iterator[None]:
    """Carry on if the reader of standard output has left, as `head` does: files are yet to save."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise FileError(f"Cannot write to standard output: {error.strerror}.") from error
    except SystemExit as leaving:  # Rich has silenced the output already
        if not isinstance(leaving.__context__, BrokenPipeError):
            raise


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _one_line(record.getMessage())


def _one_line(text: str) -> str:
    from catsieve.report.formatting import visible

    return visible(text)


class _Paced(logging.Filter):
    """Lets through warnings, and other news only after a silence."""

    _last_shown = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        seconds = record.relativeCreated / 1000
        if record.levelno <= logging.INFO and seconds < self._last_shown + _SECONDS_OF_SILENCE:
            return False
        self._last_shown = seconds
        return True
