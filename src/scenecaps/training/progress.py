"""Progress bars on standard error."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

T = TypeVar("T")


def progress_bar(*, show: bool = True) -> Progress:
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        disable=not (show and console.is_terminal),
    )


def track(items: Sequence[T], description: str) -> Iterable[T]:
    with progress_bar(show=bool(items)) as bar:
        yield from bar.track(items, description=description)
