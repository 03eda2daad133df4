import ctypes
import gc
import hashlib
import logging
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
import typer.main

import scenecaps
from scenecaps.cli.app import main
from scenecaps.pretrained import networks, sessions, text_reader

pytest_plugins = ["quick_set"]

REPOSITORY = Path(__file__).parents[1]

# The narrator takes seconds a photo, so only the tests that are about it ask for it.
os.environ["SCENECAPS_NARRATOR"] = "none"

# Imports and data sets make millions of lasting objects, which the collector would walk again and again.
gc.set_threshold(100_000)

# Typer builds every command anew for each call, which takes longer than most commands of the tests.
typer.main.get_command = cache(typer.main.get_command)


def pytest_runtest_setup():
    gc.collect()
    gc.freeze()
    # glibc keeps the memory of the networks that a test has let go, some 300 MB for each describer.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def failed_if_skipped_in_ci(report):
    """CI installs all that the tests need, so a skip there is a check that was lost."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"{report.longrepr[2]}; CI allows no skip"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return failed_if_skipped_in_ci((yield))


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, laid out as docs/data.md says."""
    folder = Path(os.environ.get("SCENECAPS_DATA") or REPOSITORY.parent / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("needs the public data sets; set SCENECAPS_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def describer():
    return scenecaps.load()


@pytest.fixture(scope="session")
def program():
    def find(name):
        return shutil.which(name) or pytest.skip(f"needs {name}")

    return find


@pytest.fixture
def isolated(program):
    """What to put before a command, for it to reach only loopback and its own processes."""
    prefix = [program("unshare"), "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
    if subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("cannot make network and process namespaces")
    # The shell stays as process 1, which collects the orphans.
    return [*prefix, "sh", "-c", f'{program("ip")} link set lo up && "$@"; exit', "sh"]


@pytest.fixture(scope="session")
def sgbench():
    return pytest.importorskip("sgbench", reason="needs pip install --no-deps sgbench tifffile")


@pytest.fixture(autouse=True)
def fresh_accelerator():
    """Accelerate keeps the first run's precision for the life of a process."""
    if module := sys.modules.get("accelerate.state"):
        module.AcceleratorState._reset_state(reset_partial_state=True)


@pytest.fixture(scope="session")
def export_part():
    """Exporting takes seconds a part, so only the tests that call this do. Other models run in PyTorch."""
    from scenecaps.training import export

    # Or pytest listens to this log, and the exporter then records a stack for each of its steps.
    logging.getLogger("torch.__trace").propagate = True
    with pytest.MonkeyPatch.context() as patch:
        real = export.export_part
        patch.setattr(export, "export_part", lambda folder, part: None)
        yield real


@pytest.fixture(scope="session", autouse=True)
def no_export(request):
    """The quick set trains nothing, and so is spared the import of PyTorch."""
    if any(item.get_closest_marker("models") for item in request.session.items):
        request.getfixturevalue("export_part")


@pytest.fixture(scope="session", autouse=True)
def remembered_outputs():
    """Most tests show the image networks the same few photos. A test of repeatability clears this."""
    outputs = {}

    @cache
    def shared_session(file, **options):
        session = sessions.open_session(file, **options)

        def run_once(inputs):
            key = session, *((one.shape, hashlib.sha1(one.tobytes()).digest()) for one in inputs.values())
            if key not in outputs:
                outputs[key] = session(inputs)
            return [one.copy() for one in outputs[key]]

        return run_once

    with pytest.MonkeyPatch.context() as patch:
        for module in (networks, text_reader):
            patch.setattr(module, "open_session", shared_session)
        yield outputs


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
