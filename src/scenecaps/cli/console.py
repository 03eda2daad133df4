"""Messages for a person, on standard error."""

import io
import logging
import sys

from scenecaps.core.errors import printable

logger = logging.getLogger("scenecaps")


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        # sys.stderr is looked up each time, because a progress bar takes its place while it shows.
        print(prefix + printable(record.getMessage()), file=sys.stderr)


def set_up() -> None:
    logger.handlers = [_Handler()]
    logger.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # records are UTF-8 wherever they are piped


def error(message: str) -> None:
    logger.error("%s", message)
