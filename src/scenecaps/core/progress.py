"""How far a run over photos has come: a bar in a terminal, or else a line each minute."""

import logging
import sys
import time
from collections.abc import Generator, Iterable
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
SECONDS_A_LINE = 60


def metered(items: Iterable[Item], total: int, noun: str = "photos") -> Generator[Item, None, None]:
    console = Console(stderr=True)
    shown = console.is_terminal and total > 1
    # Results that go to the same terminal must be printed above the bar, and piped ones left alone.
    bar = Progress(
        BarColumn(),
        "{task.description}",
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not shown,
    )
    with bar:
        task = bar.add_task(f"0 of {total:,} {noun}", total=total)
        started = reported = time.monotonic()
        for done, item in enumerate(items, 1):
            yield item
            now = time.monotonic()
            rate = done / max(now - started, 1e-3)
            left = timedelta(seconds=round((total - done) / rate))
            words = f"{done:,} of {total:,} {noun}, {rate:.{1 if rate >= 1 else 2}f} a second, {left} left"
            bar.update(task, completed=done, description=words)
            if not shown and now - reported >= SECONDS_A_LINE:
                reported = now
                logger.info(words)
