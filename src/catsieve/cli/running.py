"""What surrounds every command: progress, errors and exits."""

import logging
import sys
from collections.abc import Callable

from catsieve.errors import CatsieveError

# Quick commands stay silent.
_SECONDS_BEFORE_PROGRESS = 2


def run(app: Callable[[], object]) -> None:
    """Run the app with progress on standard error, and turn our errors into one line."""
    progress = logging.StreamHandler(sys.stderr)
    progress.addFilter(_is_worth_showing)
    logger = logging.getLogger("catsieve")
    logger.addHandler(progress)
    logger.setLevel(logging.INFO)
    try:
        app()
    except CatsieveError as error:
        sys.exit(f"catsieve: {error}")
    finally:
        logger.removeHandler(progress)


def _is_worth_showing(record: logging.LogRecord) -> bool:
    is_late = record.relativeCreated > 1000 * _SECONDS_BEFORE_PROGRESS
    return is_late or record.levelno > logging.INFO
