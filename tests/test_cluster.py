"""A real local Ray. It probes outside addresses, so it runs in a network namespace with loopback alone."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from PIL import Image

from scenecaps.example import EXAMPLE

PHOTOS = 32


@pytest.fixture
def isolated(program):
    prefix = [program("unshare"), "--net", "--map-root-user"]
    if subprocess.run([*prefix, "true"]).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("cannot make a network namespace")
    return [*prefix, "sh", "-c", f'{program("ip")} link set lo up && exec "$@"', "sh"]


def workers_of(process):
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            if child.cmdline()[:1] and child.cmdline()[0].startswith("ray::MapWorker"):
                yield child


def listening_addresses(process):
    tables = (file.read_text() for file in Path(f"/proc/{process.pid}/net").glob("tcp*"))
    rows = (row.split() for table in tables for row in table.splitlines())
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A"}


def test_a_killed_worker_loses_no_photo_and_the_records_are_the_same(run, describer, isolated):
    Path("photos").mkdir()
    Image.open(EXAMPLE).rotate(180).save("photos/00.jpg")
    Path("photos/01.jpg").touch()
    for number in range(2, PHOTOS):
        shutil.copy(EXAMPLE, f"photos/{number:02}.jpg")
    expected = [graph.to_json() for graph in describer.describe_all(f"photos/0{n}.jpg" for n in range(3))]
    expected += [expected[2].replace("02.jpg", f"{number:02}.jpg") for number in range(3, PHOTOS)]

    command = [
        *isolated,
        sys.executable,
        "-m",
        "scenecaps",
        "describe",
        "--ray",
        "photos",
        "--out",
        "out.jsonl",
    ]
    variables = os.environ | {"RAY_OVERRIDE_RESOURCES": json.dumps({"CPU": 2, "GPU": 0})}
    out = Path("out.jsonl")
    with subprocess.Popen(
        [*command, "--device", "cpu"], stderr=subprocess.PIPE, text=True, env=variables
    ) as process:
        while not (out.exists() and out.read_text().count("\n") >= PHOTOS // 4):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        workers, addresses = list(workers_of(process)), listening_addresses(process)
        workers[0].kill()
        assert out.read_text().count("\n") < PHOTOS
        messages = process.communicate(timeout=300)[1]
    assert len(workers) == 2
    assert addresses <= {"0100007F", "0000000000000000FFFF00000100007F"}  # 127.0.0.1
    assert out.read_text().splitlines() == expected
    assert (process.returncode, messages.splitlines()[-1]) == (1, f"{PHOTOS - 1} done, 0 skipped, 1 failed")
