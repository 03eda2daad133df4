"""How far a long job has come: a bar in a terminal, or else a line each minute."""

import logging
import sys
from collections.abc import Generator, Iterable, Sequence
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
SECONDS_A_LINE = 60


def progress_bar(*, show: bool = True, transient: bool = False) -> Progress:
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=transient,
        speed_estimate_period=3600,  # Rich's 30 seconds may hold no whole photo
        # Results that go to the same terminal must be printed above the bar, and piped ones left alone.
        redirect_stdout=sys.stdout.isatty(),
        disable=not (show and console.is_terminal),
    )


def track(items: Sequence[Item], description: str) -> Iterable[Item]:
    with progress_bar(show=bool(items)) as bar:
        yield from bar.track(items, description=description)


def metered(items: Iterable[Item], total: int, noun: str = "photos") -> Generator[Item, None, None]:
    """Rich draws nothing into a log file, so there its figures are logged."""
    with progress_bar(show=total > 1, transient=True) as bar:
        bar.add_task(noun.capitalize(), total=total)
        (task,), reported = bar.tasks, bar.get_time()
        for item in items:
            yield item
            bar.advance(task.id)
            if bar.disable and bar.get_time() - reported >= SECONDS_A_LINE and (rate := task.speed):
                reported, left = bar.get_time(), timedelta(seconds=task.time_remaining or 0)
                logger.info(f"{task.completed:,} of {total:,} {noun}, {rate:.2f} a second, {left} left")
