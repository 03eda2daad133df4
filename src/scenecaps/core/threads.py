"""Working ahead in threads, with bounded memory."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """The results in order. `Executor.map` would take in all the items at once.

    Work whose result nobody will take, as after Ctrl-C, ends at its next `stop_if_abandoned`.
    """
    pool, abandoned = ThreadPoolExecutor(threads), threading.Event()
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(run_until, abandoned, partial(work, item)))
            if len(waiting) >= 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


class HeadCount:
    """Entering it gives the number of threads that are inside, this one included."""

    def __init__(self) -> None:
        self._inside: set[int] = set()

    def __enter__(self) -> int:
        self._inside.add(threading.get_ident())
        return len(self._inside)

    def __exit__(self, *_: object) -> None:
        self._inside.discard(threading.get_ident())


_this_thread = threading.local()


def run_until(abandoned: threading.Event, work: Callable[[], Result]) -> Result:
    """Once the event is set, the work ends at its next `stop_if_abandoned`."""
    _this_thread.abandoned = abandoned
    try:
        return work()
    finally:
        del _this_thread.abandoned


def stop_if_abandoned() -> None:
    if hasattr(_this_thread, "abandoned") and _this_thread.abandoned.is_set():
        raise CancelledError
