"""The command and the server of whichever scenecaps is importable, reached as a user reaches them."""

import io
import logging
import os
import re
import runpy
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import httpx
import pytest

HERE = Path(__file__).parent
RELEASES = ["c411caa", "e0ad189"]  # oldest first
COMMAND = [sys.executable, "-m", "scenecaps"]
TOKEN = "a-made-up-token"


def of(*releases):
    """Runs a test in the folders of these releases."""
    return pytest.mark.parametrize("release", releases, indirect=True)


class Result(NamedTuple):
    status: int
    out: str
    err: str


def command(*arguments):
    """`python -m scenecaps`, in this process."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    logger = logging.getLogger("scenecaps")
    handlers, level = list(logger.handlers), logger.level
    _forget_precision()
    argv = ["scenecaps", *map(str, arguments)]
    with patch.object(sys, "argv", argv), redirect_stdout(out), redirect_stderr(err):
        try:
            runpy.run_module("scenecaps", run_name="__main__")
        except SystemExit as stop:
            status = stop.code or 0
        finally:
            logger.handlers = handlers
            logger.setLevel(level)
    return Result(status, out.getvalue(), err.getvalue())


def succeed(*arguments):
    result = command(*arguments)
    assert result.status == 0, result.err
    return result


def _forget_precision():
    """Accelerate keeps the first run's precision for the life of a process."""
    if state := sys.modules.get("accelerate.state"):
        state.AcceleratorState._reset_state(reset_partial_state=True)


def recipe_refusal(recipe):
    """Why `train` refuses a recipe, or None if it goes on to look for the data."""
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "empty-data")
        data.mkdir()
        result = command("train", recipe, "--data", data, "--out", Path(scratch, "out"))
    return None if result.status == 1 and data.name in result.err else result.err or "no message"


@contextmanager
def serving(*options, token=TOKEN):
    """A client of `scenecaps serve`, on a free port of the loopback address."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        with log.open("wb") as file:
            server = subprocess.Popen(
                [*COMMAND, "serve", *options, "--host", "127.0.0.1", "--port", "0"],
                env=os.environ | ({"SCENECAPS_TOKEN": token} if token else {}),
                stdout=file,
                stderr=file,
            )
        try:
            deadline = time.monotonic() + 600  # a first run fetches and compiles the networks
            while not (address := re.search(rb"(http://127\.0\.0\.1:\d+)\D", log.read_bytes())):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            url = address[1].decode()
            with httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False) as client:
                yield client
        finally:
            server.kill()
            server.wait()
