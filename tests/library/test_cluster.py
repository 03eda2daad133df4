"""A real local Ray. It probes outside addresses, so it runs in a network namespace with loopback alone."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from libraries import add_photos
from PIL import Image

from scenecaps import read_records
from scenecaps.example import EXAMPLE

PHOTOS = 18  # three tasks, so the last can end before the second
# Every Python process runs this as it starts. The first worker to open photo 8 stops there, half way
# through its task, and leaves its process id. The records come in bursts, so their count cannot time a kill.
STALL = """
import os, sys, time

def stall(event, arguments):
    if event == "open" and str(arguments[0]).endswith("photos/08.jpg") and not os.path.lexists("stalled"):
        os.symlink(str(os.getpid()), "stalled")
        time.sleep(600)

sys.addaudithook(stall)
"""


def found_in(graph):
    return graph.image.path, graph.model_dump(exclude={"image", "as_described"})


def workers_of(process):
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            if child.cmdline()[:1] and child.cmdline()[0].startswith("ray::MapWorker"):
                yield child.pid


def listening_addresses(process):
    tables = (file.read_text() for file in Path(f"/proc/{process.pid}/net").glob("tcp*"))
    rows = (row.split() for table in tables for row in table.splitlines())
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A"}


def test_a_killed_worker_loses_no_photo_and_the_records_are_the_same(run, describer, isolated):
    Path("photos").mkdir()
    Image.open(EXAMPLE).rotate(180).save("photos/00.jpg")
    Path("photos/01.jpg").touch()
    add_photos(*(f"{number:02}.jpg" for number in range(2, PHOTOS)))
    expected = list(map(found_in, describer.describe_all(f"photos/0{n}.jpg" for n in range(3))))
    expected += [(f"photos/{number:02}.jpg", *expected[2][1:]) for number in range(3, PHOTOS)]

    Path("startup").mkdir()
    Path("startup/sitecustomize.py").write_text(STALL)
    folders = [str(Path("startup").resolve()), os.environ.get("PYTHONPATH")]
    variables = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, folders)),
        "RAY_OVERRIDE_RESOURCES": json.dumps({"CPU": 2, "GPU": 0}),
        "RAY_worker_niceness": "0",  # or the workers crawl beside other tests
        # A worker may take its tasks in any order, so the first could wait behind the stalled one for good.
        "RAY_DATA_ACTOR_DEFAULT_MAX_TASKS_IN_FLIGHT_TO_MAX_CONCURRENCY_FACTOR": "1",
    }
    out, stalled = Path("out.jsonl"), Path("stalled")
    describe = ["describe", "--ray", "photos", "--out", out, "--device", "cpu"]
    command = [*isolated, sys.executable, "-m", "scenecaps", *describe]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=variables) as process:
        workers, deadline = set(), time.monotonic() + 300
        while not (stalled.is_symlink() and out.read_text().count("\n")) and time.monotonic() < deadline:
            assert process.poll() is None, process.stderr.read()
            workers.update(workers_of(process))  # as they come, since Ray retires an idle one
            time.sleep(0.5)
        addresses, written = listening_addresses(process), out.read_text()
        victim = int(stalled.readlink().name)
        psutil.Process(victim).kill()
        messages = process.communicate(timeout=300)[1]
    assert (len(workers), victim in workers) == (2, True)
    assert "00.jpg" in written and "08.jpg" not in written
    assert addresses and addresses <= {"0100007F", "0000000000000000FFFF00000100007F"}  # 127.0.0.1
    assert list(map(found_in, read_records(out))) == expected
    assert (process.returncode, messages.splitlines()[-1]) == (1, f"{PHOTOS - 1} done, 0 skipped, 1 failed")
