"""A real local Ray. It probes outside addresses and kills process groups, so it runs in namespaces."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
from libraries import add_photos
from PIL import Image

from scenecaps import read_records
from scenecaps.example import EXAMPLE

PHOTOS = 18  # three tasks, so the last can end before the second
APART = {"text": True, "start_new_session": True}  # a process group would reach out of the namespace
# Every Python process runs this as it starts. The first worker to open photo 8 stops there, half way
# through its task, and leaves its process id. The records come in bursts, so their count cannot time a kill.
STALL = """
import os, sys, time

def stall(event, arguments):
    is_it = event == "open" and str(arguments[0]).endswith("photos/08.jpg") and "worker" in sys.argv[0]
    if is_it and not os.path.lexists("stalled"):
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


def id_in_namespace(pid):
    return Path(f"/proc/{pid}/status").read_text().partition("NSpid:")[2].partition("\n")[0].split()[-1]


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
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, env=variables, **APART) as process,
        ExitStack() as end,
    ):
        end.callback(process.kill)
        workers, deadline = set(), time.monotonic() + 300
        while not (stalled.is_symlink() and out.read_text().count("\n")) and time.monotonic() < deadline:
            assert process.poll() is None, process.stderr.read()
            workers.update(workers_of(process))  # as they come, since Ray retires an idle one
            time.sleep(0.5)
        addresses, written = listening_addresses(process), out.read_text()
        [victim] = (pid for pid in workers_of(process) if id_in_namespace(pid) == stalled.readlink().name)
        assert len(workers) == 2
        psutil.Process(victim).kill()
        messages = process.communicate(timeout=300)[1]
    assert "00.jpg" in written and "08.jpg" not in written
    assert addresses and addresses <= {"0100007F", "0000000000000000FFFF00000100007F"}  # 127.0.0.1
    assert list(map(found_in, read_records(out))) == expected
    assert (process.returncode, messages.splitlines()[-1]) == (1, f"{PHOTOS - 1} done, 0 skipped, 1 failed")


TWO_NODES = """
import os, psutil, subprocess, sys, time
from ray.cluster_utils import Cluster

options = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 100_000_000}
head = options | {"include_dashboard": False, "ray_client_server_port": 10001}
cluster = Cluster(True, head_node_args=head)
try:
    node = cluster.add_node(**options, env_vars={"PYTHONPATH": os.path.abspath("startup")})
    with subprocess.Popen([sys.executable, "-m", "scenecaps", *sys.argv[1:]]) as command:
        while command.poll() is None and not os.path.lexists("stalled"):
            time.sleep(0.1)
        victim = psutil.Process(int(os.readlink("stalled")))
        cluster.remove_node(node, allow_graceful=False)
        victim.wait(60)
finally:
    cluster.shutdown()
sys.exit(command.returncode)
"""


def test_a_client_of_two_nodes_loses_no_photo_when_one_is_killed(run, isolated):
    """The second node stops at its first photo, and is killed there."""
    add_photos(*(f"{number:02}.jpg" for number in range(9)))
    Path("startup").mkdir()
    Path("startup/sitecustomize.py").write_text(STALL.replace("photos/08.jpg", ".jpg"))
    describe = [
        "describe",
        "photos",
        "--out",
        "out.jsonl",
        "--device",
        "cpu",
        "--ray",
        "ray://127.0.0.1:10001",
    ]
    variables = os.environ | {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "GRPC_ENABLE_FORK_SUPPORT": "0",  # with it, the process that Ray forks for a client may crash
        "RAY_worker_niceness": "0",
        "RAY_DATA_ACTOR_DEFAULT_MAX_TASKS_IN_FLIGHT_TO_MAX_CONCURRENCY_FACTOR": "1",
    }
    command = [*isolated, sys.executable, "-c", TWO_NODES, *describe]
    ended = subprocess.run(command, capture_output=True, env=variables, timeout=240, **APART)
    assert ended.returncode == 0, ended.stderr
    assert [graph.image.path for graph in read_records("out.jsonl")] == [f"photos/0{n}.jpg" for n in range(9)]
