"""Messages for a person, on standard error."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from typer.core import TyperGroup

from scenecaps.core.errors import printable

logger = logging.getLogger("scenecaps")


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        # sys.stderr is looked up each time, because a progress bar takes its place while it shows.
        print(prefix + printable(record.getMessage()), file=sys.stderr)


class Commands(TyperGroup):
    """Typer prints its usage errors itself. They quote arguments, which a shell's * may have filled in."""

    def make_context(self, *arguments: Any, **options: Any) -> Any:
        with _printable_usage_errors():
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: Any) -> Any:
        with _printable_usage_errors():
            return super().invoke(ctx)


@contextmanager
def _printable_usage_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # their base class is Click's or a private copy, by Typer's release
        if hasattr(error, "format_message") and hasattr(error, "message"):
            error.message = "\n".join(map(printable, error.message.split("\n")))
        raise


def set_up() -> None:
    logger.handlers = [_Handler()]
    logger.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # records are UTF-8 wherever they are piped


def error(message: str) -> None:
    logger.error("%s", message)
