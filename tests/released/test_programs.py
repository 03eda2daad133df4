"""A program written against a release keeps working."""

import os
import runpy
import shlex
import subprocess
from pathlib import Path

import pytest

from .running import COMMAND, succeed


@pytest.mark.parametrize("name", ["photos", "benchmark", "other_libraries"])
def test_a_python_program(release, name):
    runpy.run_path(f"programs/{name}.py")


def test_a_program_that_calls_the_commands(release):
    runpy.run_path("programs/commands.py")["main"](succeed)


def test_a_shell_script(release, monkeypatch):
    Path("bin").mkdir()
    Path("bin/scenecaps").write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    Path("bin/scenecaps").chmod(0o755)
    monkeypatch.setenv("PATH", str(release / "bin"), prepend=os.pathsep)
    finished = subprocess.run(["sh", "-x", "programs/commands.sh"], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


def test_a_client_of_the_api(release, client):
    runpy.run_path("programs/api.py")["main"](client)
