"""The commands as a user runs them: start-up, `caption`, and a whole library."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

COMMAND = [sys.executable, "-m", "scenecaps"]
SHARING = 50  # photos


def seconds_of(*arguments: object, runs: int, command: Sequence[str] = COMMAND) -> float:
    """The median."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run([*command, *map(str, arguments)], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return sorted(times)[runs // 2]


def command_figures(
    photos: Sequence[Path], library: int, graphs: int, runs: int, options: Sequence[object]
) -> Iterator[str]:
    yield f"--help: {seconds_of('--help', runs=runs):.2f} s"
    first = seconds_of("describe", "--example", *options, runs=runs)
    imports = seconds_of("-c", "import torch, transformers", runs=runs, command=[sys.executable])
    yield f"first caption: {first:.2f} s to exit; {first / imports:.2f} times `import torch, transformers`"
    yield from _sharing(photos[:library][:SHARING], options)
    with TemporaryDirectory() as name:
        folder, records = Path(name), Path(name, "records.jsonl")
        for number, photo in enumerate(islice(cycle(photos), library)):
            (folder / f"{number:06}.jpg").write_bytes(
                photo.read_bytes() + b"%d" % number
            )  # or it is a duplicate
        yield from _library(folder, records, library, options)
        lines = records.read_text(encoding="utf-8").splitlines(keepends=True)
        times = []
        for count in (1, graphs):
            records.write_text("".join(islice(cycle(lines), count)), encoding="utf-8")
            times.append(seconds_of("caption", records, "--json", *options, runs=1))
    yield f"caption: {graphs / (times[1] - times[0]):.0f} graphs a second, after {times[0]:.1f} s to start"


def _sharing(photos: Sequence[Path], options: Sequence[object]) -> Iterator[str]:
    """One command on each number of cores, and two at once on all of them."""
    run = partial(seconds_of, "describe", *photos, *options, runs=1)
    alone = run()
    cores = sorted(os.sched_getaffinity(0)) if shutil.which("taskset") else []
    for count in (2**power for power in range(8) if 2**power < len(cores)):
        seconds = run(command=["taskset", "--cpu-list", ",".join(map(str, cores[:count])), *COMMAND])
        yield f"{len(photos)} photos on {count} of {len(cores)} cores: {seconds / alone:.2f} times as long"
    with ThreadPoolExecutor(2) as pool:
        both = max(pool.map(lambda _: run(), range(2)))
    yield f"{len(photos)} photos: {alone:.1f} s; two such commands at once: {both / alone:.2f} times as long"


def _library(folder: Path, records: Path, photos: int, options: Sequence[object]) -> Iterator[str]:
    marks, peak, done, start = [photos // 10, photos // 2, photos], 0, 0, time.perf_counter()
    records.touch()
    command = [*COMMAND, "describe", folder, "--out", records, *options]
    with (
        psutil.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as process,
        records.open("rb") as lines,
    ):
        while marks:
            ended = process.poll() is not None
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            done += lines.read().count(b"\n")
            if done >= marks[0]:
                seconds = time.perf_counter() - start
                yield f"folder, {marks.pop(0):,} photos: {seconds:.0f} s, peak {peak / 1e6:,.0f} MB"
            elif ended:
                raise RuntimeError(f"describe ended after {done} photos")
            time.sleep(0.1)
