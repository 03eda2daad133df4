import logging
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import scenecaps
from scenecaps.cli.app import main

REPOSITORY = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, laid out as docs/training.md says."""
    folder = Path(os.environ.get("SCENECAPS_DATA") or REPOSITORY.parent / "shared" / "data")
    if not folder.is_dir():
        reason = "needs the public data sets; set SCENECAPS_DATA to their folder"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return folder


@pytest.fixture(scope="session")
def describer():
    return scenecaps.load()


@pytest.fixture(scope="session")
def program():
    def find(name):
        return shutil.which(name) or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}")

    return find


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Compiling the networks takes a while, so a developer may name a cache that lasts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "SCENECAPS_CACHE", os.environ.get("SCENECAPS_TEST_CACHE") or str(tmp_path_factory.mktemp("cache"))
        )
        yield


@dataclass
class Result:
    status: int
    out: str
    err: str

    def assert_refused(self, *words):
        """One line that holds these words, and status 1."""
        assert self.status == 1
        (line,) = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert "Traceback" not in self.err
        for word in words:
            assert str(word) in line


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """The command, in this process, with an empty working directory."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["scenecaps", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capsys.readouterr())

    yield run_command
    logging.getLogger("scenecaps").handlers.clear()
