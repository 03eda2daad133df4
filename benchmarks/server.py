"""python -m benchmarks.server: several clients of `serve` on loopback, beside `describe` on a folder."""

import re
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice, takewhile
from pathlib import Path
from typing import Annotated

import httpx
import psutil
import typer

from benchmarks.scoring import Data, Ids, photo_of, true_captions
from benchmarks.speed.commands import COMMAND


@contextmanager
def serving() -> Iterator[tuple[httpx.Client, psutil.Process]]:
    with psutil.Popen([*COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"http://[\d.:]+", line) for line in process.stderr)
            with httpx.Client(base_url=next(filter(None, found))[0], timeout=60, trust_env=False) as client:
                yield client, process
        finally:
            process.terminate()


def folder_rate(photos: Sequence[Path], warm_up: int) -> float:
    """Photos a second, once it has started."""
    command = [*COMMAND, "describe", *photos, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        times = [time.perf_counter() for _ in process.stdout][warm_up:]
    return (len(times) - 1) / (times[-1] - times[0])


def edit_times(client: httpx.Client, records: Sequence[dict]) -> list[float]:
    """Milliseconds until the new caption, for a known label and for new ones in turn."""
    times = []
    for number, record in enumerate(one for one in records if one["objects"]):
        record["objects"][0]["label"] = "horse" if number % 2 else f"gadget {number}"
        times.append(
            1000 * client.post("/api/caption", json=record).raise_for_status().elapsed.total_seconds()
        )
    return times


def main(
    data: Data,
    photos: Ids = "photos/val.txt",
    seconds: Annotated[int, typer.Option(min=1)] = 60,
    clients: Annotated[int, typer.Option(min=1)] = 8,
    warm_up: Annotated[int, typer.Option(min=1, help="Photos that are not timed.")] = 8,
) -> None:
    files = [photo_of(data, key) for key in true_captions(data, photos)]
    with serving() as (client, process):

        def describe(photo: Path) -> httpx.Response:
            return client.post("/api/describe", files={"photo": (photo.name, photo.read_bytes())})

        def ask(first: int) -> list[httpx.Response]:
            mine = islice(cycle(files), first, None, clients)
            return list(map(describe, takewhile(lambda _: time.perf_counter() < start + seconds, mine)))

        list(map(describe, files[-warm_up:]))
        start, memory = time.perf_counter(), []
        with ThreadPoolExecutor(clients) as pool:
            asked = pool.map(ask, range(clients))
            for _ in range(4):
                time.sleep(seconds / 4)
                memory.append(f"{process.memory_info().rss / 1e6:,.0f}")
            answers = [answer for own in asked for answer in own]
        rate = len(answers) / (time.perf_counter() - start)
        times = edit_times(client, [answer.json() for answer in answers if answer.is_success])
    folder = folder_rate(files[: max(len(answers), warm_up + 2)], warm_up)
    print(f"statuses: {dict(Counter(answer.status_code for answer in answers))}")
    print(f"{rate:.2f} photos a second, {100 * rate / folder:.0f} % of the command's {folder:.2f}")
    print(f"MB after each quarter: {'; '.join(memory)}")
    print(f"{len(times)} captions after an edit: {statistics.median(times):.0f} ms, at most {max(times):.0f}")


if __name__ == "__main__":
    typer.run(main)
