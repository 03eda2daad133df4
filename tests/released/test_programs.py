"""Programs that use what the manual's prose and tables promise. test_examples.py runs its code."""

import os
import runpy
import shlex
import subprocess
from pathlib import Path

import pytest

from .running import COMMAND, RELEASES, of, succeed

pytestmark = of(RELEASES[-1])


@pytest.mark.parametrize("name", ["photos", "library", "other_libraries"])
def test_a_python_program(release, name):
    runpy.run_path(f"programs/{name}.py")


@pytest.mark.parametrize("name", ["commands", "benchmark"])
def test_a_program_that_calls_the_commands(release, name):
    runpy.run_path(f"programs/{name}.py")["main"](succeed)


def test_a_shell_script(release, monkeypatch):
    Path("bin").mkdir()
    Path("bin/scenecaps").write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    Path("bin/scenecaps").chmod(0o755)
    monkeypatch.setenv("PATH", str(release / "bin"), prepend=os.pathsep)
    finished = subprocess.run(["sh", "-x", "programs/commands.sh"], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


def test_a_client_of_the_api(release, client):
    runpy.run_path("programs/api.py")["main"](client)
